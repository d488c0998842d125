// What a worker needs from a device. tests/conformance holds every kind to this.
//
// An error with status COTENANT_DEVICE_LOST, from any call, means that the device is unusable until
// its process restarts. COTENANT_TIMEOUT from a Slot means that it hung and has been reset, leaving
// `inout` arguments as they were. Any other error fails only the job in hand.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "core/ids.hpp"
#include "core/job.hpp"
#include "core/kernel_image.hpp"
#include "core/layout.hpp"
#include "core/platform.hpp"
#include "core/result.hpp"

namespace ct {

// Code that is ready to run. It owns each slot's scratch memory.
class LoadedKernel {
 public:
  virtual ~LoadedKernel() = default;
  virtual const Declaration& declaration() const = 0;
};

enum class Residence : std::uint8_t {
  host,    // each chunk carries its own inputs in and its outputs back
  device,  // a copy stays on the device, which starts as the host's
};

// Host memory that a device can use. The memory must outlive it.
class Memory {
 public:
  virtual ~Memory() = default;

  // Block until the whole copy is done. They do nothing unless there is a copy on the device.
  virtual Result<void> upload() = 0;
  virtual Result<void> download() = 0;
};

struct Binding {
  Memory* memory;
  std::uint64_t offset;  // the caller has checked bounds, and alignment to the element
};

// A job, as one slot sees it. Kernel and memories come from the slot's device.
struct Work {
  LoadedKernel* kernel;
  Layout layout;
  std::array<Binding, kMaxArgs> args;
  // On a device that votes: the other slots that run every chunk with this one. Their own threads
  // leave them alone until the last chunk is reaped.
  std::span<const SlotIndex> followers;
  // Elsewhere, for one of the slots whose results the worker compares. `out` arguments then start
  // as the host's. While no chunk is outstanding, the offsets of written arguments may change, and
  // may wrap around so that only the next chunk's slices lie in the memory.
  bool is_replica = false;
};

struct ChunkLimits {
  std::uint64_t efficient_groups = 1;  // fewer leave the slot partly idle
  std::uint64_t max_groups = kMaxGroups;
  std::uint32_t depth = 1;  // how many chunks may be started and not yet reaped
  // Long enough to hide the cost of a chunk, and short enough that a revoked slot comes back soon.
  Nanos duration = std::chrono::microseconds(400);
};

struct Completion {
  GroupRange groups;
  // On CLOCK_MONOTONIC: when the slot worked on this chunk, transfers included and time spent
  // queued behind the previous one not.
  Nanos begin{};
  Nanos end{};
  std::int32_t status = 0;  // not 0: what the kernel gave to COTENANT_FAIL
  // The shares of that time that went on transfers, before and after the kernel. They are only
  // shown, and may be estimates.
  float inbound = 0;
  float outbound = 0;
  // With followers: the words in which this slot, then each of them, was outvoted or differed.
  std::array<std::uint32_t, kMaxRedundancy> mismatches{};
  bool disputed = false;  // some word had no majority; the outputs are written all the same
};

// One slot, used only by the thread that opened it.
// Destruction waits until the hardware has stopped touching buffers.
class Slot {
 public:
  virtual ~Slot() = default;

  // Readies the slot for chunks of `work`, which must live until they are reaped. None may be
  // outstanding. Once the last is reaped, the slot touches nothing of `work` again.
  virtual Result<ChunkLimits> bind(const Work& work) = 0;

  // Queues a chunk with its transfers, or runs it at once. On error it is not outstanding.
  virtual Result<void> start(GroupRange groups) = 0;

  // Waits for the oldest outstanding chunk, whose outputs are then in place. If the device is lost,
  // unreaped chunks may have written part of their `out` arguments, but have left `inout` arguments
  // in host memory as they were.
  virtual Result<Completion> reap() = 0;
};

// Any thread may call these, and destroy what they return; all of that must go before the device.
class Device {
 public:
  virtual ~Device() = default;

  virtual const DeviceInfo& info() const = 0;

  // May block, and on a CPU runs the code's constructors.
  virtual Result<std::unique_ptr<LoadedKernel>> load(const KernelImage& image) = 0;

  // `memory` is page-aligned and not empty.
  virtual Result<std::unique_ptr<Memory>> attach(std::span<std::byte> memory,
                                                 Residence residence) = 0;

  // Dedicates the calling thread to the slot.
  virtual Result<std::unique_ptr<Slot>> open(SlotIndex slot) = 0;

  // Whether it takes Work::followers. Elsewhere the worker compares replicas itself.
  virtual bool votes() const { return false; }

  // A hint, which does not block: `kernel` is likely to run next on `slot`. Only a slot that
  // `is_free` may lose what it holds.
  virtual void prefetch(LoadedKernel& /*kernel*/, SlotIndex /*slot*/, bool /*is_free*/) {}

  // What only this kind of device can be asked, such as to capture its monitor. The first word of
  // `request` is the subject.
  virtual Result<std::string> answer(std::string_view /*request*/,
                                     std::span<LoadedKernel* const> /*kernels*/) {
    return fail(COTENANT_INVALID, "only an FPGA takes such a request");
  }
};

}  // namespace ct
