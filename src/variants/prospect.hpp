// What it is worth to the later jobs of a kernel that one of its variants stays loaded.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

namespace ct::variants {

class Prospect {
 public:
  // For each job: what the variant would save it if loaded, and what keeping that loaded since the
  // last job would have cost other kernels.
  void note(double gain_ms, double keeping_ms) {
    latest_[count_++ % latest_.size()] = static_cast<float>(gain_ms - keeping_ms);
    streak_ms_ = std::max(streak_ms_ - keeping_ms, 0.0) + gain_ms;
  }

  void note_load() { streak_ms_ = 0; }

  // The mean of what it would have been worth after each of the latest jobs, and at most the load.
  double worth_ms(double load_ms) const {
    // Gains too small for those jobs to show still add up.
    if (streak_ms_ >= kStreakLoads * load_ms) return load_ms;
    const std::uint64_t known = std::min<std::uint64_t>(count_, latest_.size());
    double worth_ms = 0;
    double sum_ms = 0;
    for (std::uint64_t back = 1; back < known; ++back) {
      worth_ms = std::clamp(worth_ms + latest_[(count_ - back) % latest_.size()], 0.0, load_ms);
      sum_ms += worth_ms;
    }
    return known == 0 ? 0 : sum_ms / static_cast<double>(known);
  }

 private:
  static constexpr double kStreakLoads = 2;

  std::array<float, 64> latest_{};
  std::uint64_t count_ = 0;
  double streak_ms_ = 0;
};

}  // namespace ct::variants
