// Says how long to sleep, so that the host's time follows the simulated cycles.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/ids.hpp"

namespace ct::fpga {

class Pace {
 public:
  // A shorter lead is not worth a sleep.
  static constexpr Nanos kGrain = std::chrono::microseconds(250);
  // Sleeps overrun and the host has other work. So much of that is made up for.
  static constexpr Nanos kMostLag = std::chrono::milliseconds(5);

  explicit Pace(double hz) : cycle_ns_(1e9 / hz) {}

  std::uint64_t cycles_in_a_grain() const {
    return static_cast<std::uint64_t>(std::max(1.0, kGrain.count() / cycle_ns_));
  }

  // The clock stood from `since` until `now`. That pays off a lead, but is not to be made up for.
  void rested(Nanos since, Nanos now) {
    due_ = std::max(due_, now - std::clamp(since - due_, Nanos{}, kMostLag));
  }

  void ran(std::uint64_t cycles, Nanos now) {
    const Nanos length(static_cast<std::int64_t>(static_cast<double>(cycles) * cycle_ns_));
    due_ = std::max(due_ + length, now - kMostLag);
  }

  Nanos sleep_at(Nanos now) const { return due_ - now >= kGrain ? due_ - now : Nanos{}; }

 private:
  double cycle_ns_;
  Nanos due_{};  // when the cycles so far should have ended
};

}  // namespace ct::fpga
