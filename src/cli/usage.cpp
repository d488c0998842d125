#include "cli/commands.hpp"

namespace ct::cli {

void declare_usage(Command /*root*/) {}

}  // namespace ct::cli
