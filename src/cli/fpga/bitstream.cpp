#include "cli/commands.hpp"

namespace ct::cli {

void declare_bitstream(Command) {}

}  // namespace ct::cli
