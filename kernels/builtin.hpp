// The kernels that ship in the program.
#pragma once

#include <cotenant/kernel.h>

#include <span>
#include <string_view>

namespace ct {

struct BuiltinKernel {
  std::string_view name;
  std::string_view summary;
  std::string_view declaration;  // of the CPU variant, for find_declaration
  cotenant_entry entry;
  cotenant_entry setup;  // may be null
};

std::span<const BuiltinKernel> builtin_kernels();

// Null if there is none.
const BuiltinKernel* find_builtin(std::string_view name);

// The CUDA variants of them all, as one source that includes only <cotenant/kernel.h>.
std::string_view builtin_cuda_source();

// That source as PTX. Empty if the build had no nvcc.
std::string_view builtin_cuda_ptx();

// Empty for a kernel that has no OpenCL variant.
std::string_view builtin_opencl_source(std::string_view name);

// The text of <cotenant/kernel.h>, to compile users' kernels with.
std::string_view kernel_header();

}  // namespace ct
