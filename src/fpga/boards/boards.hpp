// From what --fpga is given to a fabric.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "fpga/fabric.hpp"

namespace ct::fpga {

// `board` is "sim" with any settings, such as "sim:slots=8", or a preset's name, or a board file.
// `sysfs` is the root that --sysfs gives.
Result<std::unique_ptr<Fabric>> open_fabric(std::string_view board, const std::string& sysfs);

// Reads it as open_fabric would, and touches no device.
Result<void> check_board(std::string_view board);

}  // namespace ct::fpga
