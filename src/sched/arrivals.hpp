// Tells a stream of jobs from a batch, by the gaps between their arrivals.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "core/ids.hpp"

namespace ct {

class Arrivals {
 public:
  void note(Nanos now, std::uint64_t total) {
    if (total == total_) return;
    const std::uint64_t fresh = std::min<std::uint64_t>(total - total_, gaps_.size());
    for (std::uint64_t i = 0; i < fresh; ++i) {
      gaps_[count_++ % gaps_.size()] = i == 0 && total_ > 0 ? now - latest_ : Nanos{};
    }
    total_ = total;
    latest_ = now;
    auto sorted = gaps_;
    const std::size_t filled = std::min(count_, gaps_.size());
    Nanos* const usual = sorted.data() + filled * 3 / 4;
    std::nth_element(sorted.data(), usual, sorted.data() + filled);
    usual_gap_ = *usual;
  }

  // Jobs a millisecond; 0 once they have stopped coming, or if they come all together.
  double rate(Nanos now) const {
    const bool flowing = usual_gap_ > Nanos{} && (now - latest_) / kGapsToStop < usual_gap_;
    return flowing ? kUsualOverMean / to_millis(usual_gap_) : 0;
  }

 private:
  // The usual gap is the upper quartile, which for random arrivals is ln 4 times the mean.
  static constexpr double kUsualOverMean = 1.39;
  static constexpr int kGapsToStop = 8;

  std::array<Nanos, 16> gaps_{};
  std::size_t count_ = 0;
  std::uint64_t total_ = 0;
  Nanos latest_{};
  Nanos usual_gap_{};
};

}  // namespace ct
