// An OpenCL device's kernels and memories.
#pragma once

#include <optional>
#include <vector>

#include "device/device.hpp"
#include "device/opencl/context.hpp"

namespace ct::opencl {

// A kernel's arguments cannot be set from two threads, so each slot has its own objects.
struct SlotKernel {
  struct Scratch {
    Owned<cl_mem> memory;
    std::vector<std::byte> twin;  // for scratch_up and scratch_down
  };

  Owned<cl_kernel> entry;
  std::vector<Scratch> scratch;
};

struct Program final : LoadedKernel {
  const Declaration& declaration() const override { return declared; }

  Declaration declared;
  Owned<cl_program> program;
  std::vector<std::optional<SlotKernel>> by_slot;  // once set up
};

struct DeviceMemory final : Memory {
  Result<void> upload() override {
    if (!copy) return {};
    return check(api().clEnqueueWriteBuffer(queue, copy.get(), CL_TRUE, 0, host.size(), host.data(),
                                            0, nullptr, nullptr),
                 "copy a buffer to the device");
  }

  Result<void> download() override {
    if (!copy) return {};
    return check(api().clEnqueueReadBuffer(queue, copy.get(), CL_TRUE, 0, host.size(), host.data(),
                                           0, nullptr, nullptr),
                 "copy a buffer from the device");
  }

  std::span<std::byte> host;
  Owned<cl_mem> copy;  // null unless it stays on the device
  cl_command_queue queue = nullptr;
};

}  // namespace ct::opencl
