// The designs that ship in the program, for the simulated FPGA.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "fpga/design.hpp"

namespace ct::fpga {

// None in a build without Verilator.
std::vector<std::string> builtin_design_names();

// One that is also a built-in kernel has its signature, and gives its results.
Result<Design> builtin_design(std::string_view name);

}  // namespace ct::fpga
