// Notices that the machine has slept, in which time counters may go on, stand still or be reset.
#pragma once

#include <algorithm>
#include <utility>

#include "os/clock.hpp"

namespace ct::sensors {

inline constexpr const char* kSuspended = "the machine was suspended";

class Suspension {
 public:
  // Since the last call.
  bool happened() {
    // A delay between the two clocks' readings can only make it seem less.
    const Nanos before = std::exchange(slept_, std::max(slept_, time_asleep()));
    return slept_ - before > std::chrono::milliseconds(500);
  }

 private:
  static Nanos time_asleep() {
    const Nanos since_boot = os::read_clock(CLOCK_BOOTTIME);
    return since_boot - os::now();
  }

  Nanos slept_ = std::max(time_asleep(), time_asleep());
};

}  // namespace ct::sensors
