#include "cli/commands.hpp"

namespace ct::cli {

void declare_stream(Command) {}

}  // namespace ct::cli
