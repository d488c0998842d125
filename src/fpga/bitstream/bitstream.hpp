// Xilinx bitstreams, as .bit and as .bin in either byte order.
#pragma once

#include <string>
#include <string_view>

#include "core/result.hpp"

namespace ct::fpga {

// The words that a loader takes, in the swapped order. Refuses a file that is cut or damaged, and
// one for another part, unless `part` is empty.
Result<std::string> to_loadable(std::string_view file, std::string_view part);

}  // namespace ct::fpga
