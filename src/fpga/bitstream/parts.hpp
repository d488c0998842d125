// The names of Xilinx parts, and the IDCODEs that their bitstreams carry.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/result.hpp"

namespace ct::fpga {

struct Part {
  std::string device;                  // such as "xc7z020"; empty if only an IDCODE was given
  std::string package;                 // such as "clg400"; or empty
  std::vector<std::uint32_t> idcodes;  // without a revision; none for a device that we do not know

  // Whatever its revision.
  bool has_idcode(std::uint32_t idcode) const;

  // Two names may be one chip, as xczu9cg and xczu9eg are.
  bool is_same_chip(const Part& other) const;
};

// Such as "7z020clg400", "xc7z020clg400-1", "XCZU9EG-ffvb1156-2-e" or "0x03727093". It need not be
// a part that we know.
Result<Part> parse_part(std::string_view text);

// Those that we know to carry it.
std::vector<std::string> devices_with(std::uint32_t idcode);

std::vector<std::string> known_devices();

}  // namespace ct::fpga
