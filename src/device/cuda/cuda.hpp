// NVIDIA GPUs, through libraries that are loaded at run time.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "device/device.hpp"

namespace ct::cuda {

// How many GPUs the driver offers. The error says why there are none, and what to try.
// COTENANT_CUDA_DRIVER names a library to load in place of libcuda.so.1.
Result<int> count_devices();

// Splits a GPU, once, into `slots` green contexts; with 0, into as many as suit it, up to 8.
Result<std::unique_ptr<Device>> open_device(int ordinal, std::uint32_t slots);

// The CUDA compiler that compile_to_ptx would use, such as "NVRTC 13.0". It needs no GPU.
Result<std::string> find_compiler();

// Compiles a source that includes <cotenant/kernel.h>. `path` names it in messages, and its folder
// is searched for includes. With `compute_capability` 0, the PTX runs on the oldest GPUs that the
// compiler knows. A compile error carries the compiler's log.
Result<std::string> compile_to_ptx(std::string_view source, const std::string& path,
                                   int compute_capability);

}  // namespace ct::cuda
