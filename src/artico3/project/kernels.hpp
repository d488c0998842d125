// Each makes the image of one of a project's kernels, as parse_code reads it.
#pragma once

#include "artico3/project/workshop.hpp"

namespace ct::artico3 {

// For CPU slots, from HLS sources.
Result<std::string> build_for_cpu(const Project& project, const KernelConfig& kernel,
                                  Workshop& workshop);

// For the simulated FPGA, from Verilog or VHDL.
Result<std::string> build_for_simulation(const Project& project, const KernelConfig& kernel,
                                         const Workshop& workshop);

// For a board, from the partial bitstreams that the project has.
Result<std::string> build_for_board(const Project& project, const KernelConfig& kernel);
bool has_bitstreams(const Project& project, const KernelConfig& kernel);

}  // namespace ct::artico3
