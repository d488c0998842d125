// The comments in which a Verilog source declares its kernel, as docs/verilog-kernels.md has them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fpga/verilog/verilog.hpp"

namespace ct::fpga {

struct DeclaredKernel {
  VerilogKernel kernel;
  Design design;  // checked, and with no code yet
};

// As UTF-8 with plain line ends, however it was saved.
Result<std::string> read_verilog(const std::string& path);

// Empty if it declares nothing. The kernel has no files yet.
Result<std::optional<DeclaredKernel>> parse_declared(std::string_view source);

// Exactly one of the files must declare a kernel.
Result<DeclaredKernel> read_declared(const std::vector<std::string>& files);

}  // namespace ct::fpga
