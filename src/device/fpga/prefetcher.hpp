// Stages and loads designs ahead of their jobs, on a thread of its own.
#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "device/fpga/residency.hpp"

namespace ct::fpga {

class Prefetcher {
 public:
  explicit Prefetcher(Residency& residency) : residency_(residency) {}

  // Replaces any hint for that slot which still waits. If a job claims the slot first, the design
  // is only staged.
  void hint(std::shared_ptr<Program> program, SlotIndex slot, bool may_load);

 private:
  struct Hint {
    std::shared_ptr<Program> program;
    SlotIndex slot;
    bool may_load;
    std::uint64_t claims;  // of the slot, when it was given
  };

  void follow_hints(const std::stop_token& stop);

  Residency& residency_;
  std::mutex mutex_;
  std::condition_variable_any hinted_;
  std::deque<Hint> hints_;
  std::jthread thread_;  // from the first hint on
};

}  // namespace ct::fpga
