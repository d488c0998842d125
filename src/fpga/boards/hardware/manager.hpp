// Linux's FPGA Manager, as sysfs shows it.
#pragma once

#include <string>

#include "fpga/boards/hardware/host.hpp"

namespace ct::fpga {

// Its folder.
Result<std::string> find_manager(const Host& host, const std::string& name);

// Only Xilinx's kernels let a process load a bitstream through it.
Result<void> check_manager_loads(const std::string& folder);

// The error gives its state, and any faults that it lists.
Result<void> check_operating(const std::string& folder);

}  // namespace ct::fpga
