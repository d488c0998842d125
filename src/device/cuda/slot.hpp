// Running chunks on one partition.
#pragma once

#include <cstdint>
#include <memory>

#include "device/cuda/partition.hpp"
#include "device/device.hpp"

namespace ct::cuda {

struct SlotOptions {
  SlotIndex index = 0;
  FunctionHandle mover = nullptr;
  std::uint64_t staging_bytes = 0;  // on the card, for one chunk's host-resident slices
};

// Makes the partition's context this thread's current one until the slot is destroyed.
Result<std::unique_ptr<Slot>> open_slot(const Card& card, const Partition& partition,
                                        const SlotOptions& options);

}  // namespace ct::cuda
