// The header that makes a .bit of a .bin.
#pragma once

#include <string>
#include <string_view>

#include "core/result.hpp"

namespace ct::fpga {

// Its texts are safe to print.
struct BitHeader {
  std::string design;  // with options, as in "top;PARTIAL=TRUE;Version=2020.1"
  std::string part;
  std::string date;
  std::string time;

  std::string_view design_name() const;

  // Empty if there is none by that name, which is in lower case.
  std::string option(std::string_view name) const;
};

// True also for a file that ends within the preamble.
bool begins_as_bit(std::string_view file);

// Leaves the payload in `file`, having checked its length.
Result<BitHeader> take_bit_header(std::string_view& file);

std::string to_bit(const BitHeader& header, std::string_view payload);

}  // namespace ct::fpga
