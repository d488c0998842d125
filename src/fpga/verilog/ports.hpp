// The ports of a kernel's module, and the signals of the wrapper that they belong to.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "fpga/design.hpp"

namespace ct::fpga {

struct Port {
  enum class Direction : std::uint8_t { input, output, inout };

  std::string name;
  Direction direction = Direction::input;
  std::uint32_t bits = 0;  // 0 for a type whose width we do not work out
  std::string signal;      // its ARTICo³ name; empty for an output of the user's own
};

// Those of the top module, from what `verilator --xml-only` wrote.
std::vector<Port> ports_in(std::string_view xml);

// Gives each its signal, and refuses ports that do not fit the design.
Result<std::vector<Port>> match_ports(std::vector<Port> ports, const Design& design);

}  // namespace ct::fpga
