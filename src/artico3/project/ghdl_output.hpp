// The Verilog that GHDL 2 writes often means something else than its netlist, or nothing.
#pragma once

#include <string>
#include <string_view>

#include "core/result.hpp"

namespace ct::artico3 {

// `netlist` is the same design from --out=raw-vhdl, which has what the Verilog leaves out. What a
// later GHDL writes correctly stays as it is.
Result<std::string> mend_ghdl_output(std::string_view verilog, std::string_view netlist);

}  // namespace ct::artico3
