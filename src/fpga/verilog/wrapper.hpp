// The top module of a slot's design, which joins the parts in hw/slot to one kernel.
#pragma once

#include <string>
#include <vector>

#include "fpga/verilog/ports.hpp"
#include "fpga/verilog/verilog.hpp"

namespace ct::fpga {

// The text of module `cotenant_slot`. `ports` come from match_ports.
std::string wrapper_top(const VerilogKernel& kernel, const Design& design,
                        const std::vector<Port>& ports);

}  // namespace ct::fpga
