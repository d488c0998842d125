// Whether a kernel's calls are small enough for the lane.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/ids.hpp"

namespace ct::client {

// The lane has one slot and bypasses the model, so it only pays for calls that take less than a
// trip through the daemon. A call qualifies when one with at least as many bytes has been that
// quick.
class Pace {
 public:
  static constexpr Nanos kQuick = std::chrono::microseconds(20);

  bool is_quick(std::uint64_t bytes) const { return bytes < proven_below_ && excess_ < kMaxExcess; }

  void record(std::uint64_t bytes, Nanos busy) {
    if (bytes < proven_below_) {
      // One call that was interrupted proves little; several slow ones in a short run do.
      excess_ =
          std::clamp(excess_ + std::min(busy - kQuick, kMaxExcess / 4), Nanos{}, kMaxExcess * 2);
    } else if (busy <= kQuick) {
      proven_below_ = bytes + 1;
    }
  }

 private:
  static constexpr Nanos kMaxExcess = std::chrono::milliseconds(1);

  std::uint64_t proven_below_ = 0;
  Nanos excess_{};
};

}  // namespace ct::client
