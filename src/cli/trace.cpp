#include "cli/commands.hpp"

namespace ct::cli {

void declare_trace(Command /*root*/) {}

}  // namespace ct::cli
