#include "cli/commands.hpp"

namespace ct::cli {

void declare_sensors(Command /*root*/) {}

}  // namespace ct::cli
