// A job that is bound to a slot, in one of the calling conventions of fpga/design.hpp.
#pragma once

#include <memory>

#include "device/fpga/accelerator.hpp"

namespace ct::fpga {

// Transfers go through the fabric's own buffers, so any host memory will do.
struct AttachedMemory final : Memory {
  explicit AttachedMemory(std::byte* start) : base(start) {}
  Result<void> upload() override { return {}; }
  Result<void> download() override { return {}; }

  std::byte* base;
};

inline std::byte* address_of(const Binding& binding) {
  return static_cast<AttachedMemory*>(binding.memory)->base + binding.offset;
}

// Between any two calls here, the slots may have served others or been loaded again.
class Call {
 public:
  virtual ~Call() = default;

  virtual ChunkLimits limits() const = 0;

  // Does what must be done once, before any chunk.
  virtual Result<void> prepare(Accelerator& /*accelerator*/) { return {}; }

  // Returns the kernel's status. An error leaves `inout` arguments as they were.
  virtual Result<std::int32_t> run(Accelerator& accelerator, GroupRange groups) = 0;
};

// These refuse work that does not fit the design, and do not touch the fabric.
Result<std::unique_ptr<Call>> native_call(const Work& work, std::uint64_t binding);
Result<std::unique_ptr<Call>> artico3_call(const Work& work);

}  // namespace ct::fpga
