// Makes a slot's design for simulation out of a kernel in Verilog.
#pragma once

#include <string>
#include <vector>

#include "fpga/design.hpp"

namespace ct::fpga {

// A module with the ports of an ARTICo³ HDL kernel.
struct VerilogKernel {
  std::vector<std::string> files;
  std::vector<std::string> include_folders;
  std::string top;
  bool resets_high = false;
  bool traces = false;  // so that it can write a waveform, at some cost in speed
};

// Puts our wrapper around it, with the banks and registers of `design`, and runs Verilator and the
// compiler. Returns `design` with its simulation.
Result<Design> build_simulation(const VerilogKernel& kernel, Design design);

}  // namespace ct::fpga
