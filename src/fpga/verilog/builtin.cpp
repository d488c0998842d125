#include "fpga/verilog/builtin.hpp"

namespace ct::fpga {

std::vector<std::string> builtin_design_names() { return {}; }
Result<Design> builtin_design(std::string_view) {
  return fail(COTENANT_NOT_FOUND, "not written yet");
}

}  // namespace ct::fpga
