// Whether a kernel's calls are small enough for the lane.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/ids.hpp"

namespace ct::client {

struct CallSize {
  std::uint64_t groups = 0;
  std::uint64_t bytes = 0;

  bool within(const CallSize& other) const {
    return groups <= other.groups && bytes <= other.bytes;
  }
};

// The lane has one slot and bypasses the model, so it only pays for calls that take less than a
// trip through the daemon. A call qualifies when one at least as large has been that quick.
class Pace {
 public:
  static constexpr Nanos kQuick = std::chrono::microseconds(20);

  bool is_quick(const CallSize& size) const { return size.within(proven_) && excess_ < kMaxExcess; }

  void record(const CallSize& size, Nanos busy) {
    if (size.within(proven_)) {
      // One call that was interrupted proves little; several slow ones in a short run do.
      excess_ =
          std::clamp(excess_ + std::min(busy - kQuick, kMaxExcess / 4), Nanos{}, kMaxExcess * 2);
    } else if (busy <= kQuick) {
      proven_ = size;
    }
  }

 private:
  static constexpr Nanos kMaxExcess = std::chrono::milliseconds(1);

  CallSize proven_;
  Nanos excess_{};
};

}  // namespace ct::client
