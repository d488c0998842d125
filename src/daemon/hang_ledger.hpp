// Tells a slot that hangs from a kernel that does, on a device that resets a hung slot by itself.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "core/ids.hpp"

namespace ct::daemon {

// Of one job.
struct Resets {
  std::uint32_t total = 0;
  std::uint32_t in_a_row = 0;     // with no group done in between
  std::uint64_t groups_done = 0;  // at the latest
  std::vector<SlotIndex> common;  // the slots that took part in all of those in a row
};

// For one device.
class HangLedger {
 public:
  struct Finding {
    std::vector<SlotIndex> suspects;  // to be quarantined
    SlotIndex avoid = 0;              // when the lost groups run again
    bool gives_up = false;            // the job is to fail instead
  };

  // `slots` ran the chunk together, and it is not known which of them hung.
  Finding note_hang(KernelId kernel, std::span<const SlotIndex> slots, std::uint64_t groups_done,
                    Resets& job);

  void note_chunk(KernelId kernel, SlotIndex slot) {
    if (!records_.empty()) acquit(kernel, slot);
  }

 private:
  struct Record {
    std::vector<KernelId> hangs;   // since the slot last finished a chunk
    bool works_elsewhere = false;  // one of those kernels has since finished one on another
  };

  void acquit(KernelId kernel, SlotIndex slot);

  std::map<SlotIndex, Record> records_;
};

}  // namespace ct::daemon
