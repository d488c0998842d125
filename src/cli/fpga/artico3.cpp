#include "cli/commands.hpp"

namespace ct::cli {

void declare_artico3(Command) {}

}  // namespace ct::cli
