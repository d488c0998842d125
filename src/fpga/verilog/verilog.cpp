#include "fpga/verilog/verilog.hpp"

namespace ct::fpga {

Result<Design> build_simulation(const VerilogKernel&, Design) {
  return fail(COTENANT_NOT_FOUND, "not written yet");
}

}  // namespace ct::fpga
