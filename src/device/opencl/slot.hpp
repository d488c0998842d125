// One queue, which runs a chunk at a time: inputs in, the kernel, outputs back.
#pragma once

#include "device/device.hpp"
#include "device/opencl/context.hpp"

namespace ct::opencl {

Result<std::unique_ptr<Slot>> open_slot(const Context& context, SlotIndex index);

}  // namespace ct::opencl
