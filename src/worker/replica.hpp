// One slot's part in a redundant job, on a device that does not vote: it runs each chunk into
// private copies of the written arguments.
#pragma once

#include <memory>
#include <vector>

#include "device/device.hpp"
#include "os/memory.hpp"

namespace ct::worker {

class Replica {
 public:
  // A written argument, and the copy of the slices of the chunk in hand.
  struct Output {
    std::size_t position = 0;
    std::span<std::byte> original;
    std::uint64_t stride = 0;
    std::uint64_t window_offset = 0;

    std::span<std::byte> slices(GroupRange groups) const;
  };

  // `hosts` has where each argument begins in host memory.
  Result<ChunkLimits> bind(Device& device, Slot& slot, const Work& work,
                           std::span<std::byte* const> hosts);

  // Leaves the job's own arguments as they are.
  Result<Completion> run(GroupRange groups);

  std::span<const Output> outputs() const { return outputs_; }
  const std::byte* copy_of(const Output& output) const {
    return window_.bytes().data() + output.window_offset;
  }

  // Frees the copies if a large group made them larger than usual.
  void trim();

 private:
  Result<void> make_room(Device& device, std::uint64_t bytes);

  os::Mapping window_;
  std::unique_ptr<Memory> memory_;  // of the window
  Slot* slot_ = nullptr;
  Work work_{};
  std::vector<Output> outputs_;
};

}  // namespace ct::worker
