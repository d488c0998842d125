// What a device draws while none of our jobs runs.
#pragma once

#include <algorithm>
#include <array>
#include <optional>

#include "core/ids.hpp"

namespace ct::energy {

// It falls at once and rises slowly, so that another program's work does not pass for idleness.
class IdleGauge {
 public:
  std::optional<double> watts() const { return watts_; }

  // A sensor's first steps are roughly timed, so one alone is not enough.
  bool is_settled() const { return seen_ >= 2 && watched_ >= kSettlingTime; }

  // From an earlier run. It stands until the device is seen to idle.
  void restore(double watts) { watts_ = watts; }

  void record(double watts, Nanos length) {
    recent_[seen_++ % recent_.size()] = watts;
    watched_ += length;
    auto sorted = recent_;
    const std::size_t count = std::min(seen_, recent_.size());
    std::sort(sorted.begin(), sorted.begin() + count);
    const double median = sorted[(count - 1) / 2];
    if (seen_ <= recent_.size() || median < (1 - kNoise) * *watts_) {
      watts_ = median;
      return;
    }
    const double settling_s = median <= (1 + kNoise) * *watts_ ? kNoiseSettlingS : kRiseSettlingS;
    *watts_ += (median - *watts_) * std::min(to_seconds(length) / settling_s, 1.0);
  }

  // It cannot be more than the device drew while it worked.
  void lower_to(double watts) { watts_ = std::min(watts, watts_.value_or(watts)); }

  static constexpr double kNoise = 0.05;

 private:
  static constexpr Nanos kSettlingTime = std::chrono::milliseconds(450);
  static constexpr double kNoiseSettlingS = 1;
  static constexpr double kRiseSettlingS = 120;

  std::array<double, 5> recent_{};
  std::size_t seen_ = 0;
  Nanos watched_{};
  std::optional<double> watts_;
};

}  // namespace ct::energy
