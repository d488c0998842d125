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

// A kernel for each file that declares one, which at least one must. The rest belong to them all.
Result<std::vector<DeclaredKernel>> read_declared(const std::vector<std::string>& files);

}  // namespace ct::fpga
