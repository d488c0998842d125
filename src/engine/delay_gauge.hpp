// What a delay usually is, judged by its latest samples.
#pragma once

#include <algorithm>
#include <array>

#include "core/ids.hpp"

namespace ct {

class DelayGauge {
 public:
  void record(Nanos delay) {
    samples_[count_++ % samples_.size()] = std::max(delay, Nanos{});
    auto sorted = samples_;
    const std::size_t filled = std::min(count_, samples_.size());
    // Below the median, since first runs and waits for other loads only ever add to it.
    Nanos* const usual = sorted.data() + (filled - 1) / 3;
    std::nth_element(sorted.data(), usual, sorted.data() + filled);
    usual_ = *usual;
  }

  // 0 before the first sample.
  Nanos usual() const { return usual_; }

 private:
  std::array<Nanos, 16> samples_{};
  std::size_t count_ = 0;
  Nanos usual_{};
};

}  // namespace ct
