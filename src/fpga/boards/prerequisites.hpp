// What a board needs of its host. All of this only reads sysfs and asks for rights: no device is
// opened.
#pragma once

#include <string>
#include <vector>

#include "core/result.hpp"
#include "fpga/boards/hardware/board.hpp"

namespace ct::fpga {

struct Prerequisite {
  std::string check;
  Result<std::string> result;  // an error says what to do
  bool required = true;
};

// For the calling user.
std::vector<Prerequisite> check_prerequisites(const Board& board, const std::string& sysfs);

// The FPGA managers and XDMA cards that are there.
Result<std::string> describe_fpga_hardware(const std::string& sysfs);

}  // namespace ct::fpga
