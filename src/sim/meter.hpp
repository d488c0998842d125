// Adds up a power that changes in steps.
#pragma once

#include <algorithm>
#include <array>

#include "core/ids.hpp"

namespace ct::sim {

class Meter {
 public:
  // The device drew `watts` since the last call, or since 0. Returns that energy.
  double run_until(Nanos now, double watts) {
    const double before = joules_;
    // Whole windows within a long stretch are all alike.
    for (std::size_t n = 0; n <= kSteps && next_step_ <= now; ++n, next_step_ += kStep) {
      advance(next_step_, watts);
      double& window_ago = readings_[++steps_ % kSteps];
      if (steps_ >= kSteps) peak_ = std::max(peak_, (joules_ - window_ago) / kWindowSeconds);
      window_ago = joules_;
    }
    if (next_step_ <= now) {
      const Nanos skipped = (now - next_step_) / kStep * kStep + kStep;
      for (double& reading : readings_) reading += watts * to_seconds(skipped);
      next_step_ += skipped;
    }
    advance(now, watts);
    return joules_ - before;
  }

  double joules() const { return joules_; }

  // The highest mean over 2 s, looked at every 0.1 s; that of the whole run if it is shorter.
  double peak_watts() const {
    if (steps_ >= kSteps) return peak_;
    return now_ > Nanos{} ? joules_ / to_seconds(now_) : 0;
  }

 private:
  static constexpr Nanos kStep = std::chrono::milliseconds(100);
  static constexpr std::size_t kSteps = 20;
  static constexpr double kWindowSeconds = to_seconds(kStep) * kSteps;

  void advance(Nanos now, double watts) {
    joules_ += watts * to_seconds(now - now_);
    now_ = now;
  }

  Nanos now_{};
  Nanos next_step_ = kStep;
  std::size_t steps_ = 0;
  double joules_ = 0;
  double peak_ = 0;
  std::array<double, kSteps> readings_{};  // of the energy at the latest steps, as a ring
};

}  // namespace ct::sim
