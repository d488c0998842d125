// Makes a slot's design for simulation out of a kernel in Verilog.
#pragma once

#include <string>
#include <vector>

#include "fpga/design.hpp"

namespace ct::fpga {

// A module with the ports of an ARTICo³ HDL kernel.
struct VerilogKernel {
  std::vector<std::string> files;
  std::vector<std::string> include_folders;  // also searched for modules, by their names
  std::string top;
  bool resets_high = false;
  bool traces = false;  // so that it can write a waveform, at some cost in speed
};

// Puts our wrapper around it, with the banks and registers of `design`, and runs Verilator and the
// compiler. Returns `design` with its simulation.
Result<Design> build_simulation(const VerilogKernel& kernel, Design design);

// Writes that wrapper to `folder`, for synthesis with the kernel's own files. Its top module is
// `cotenant_slot`. Returns the paths.
Result<std::vector<std::string>> write_wrapper(const VerilogKernel& kernel, const Design& design,
                                               const std::string& folder);

}  // namespace ct::fpga
