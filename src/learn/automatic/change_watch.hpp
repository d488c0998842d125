// Notices when a work's behaviour changes: its timings miss to one side, in mix after mix.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <span>

#include "learn/automatic/knowledge.hpp"

namespace ct::automatic {

class ChangeWatch {
 public:
  struct Miss {
    std::uint64_t cell_key = 0;
    float centre = 0;  // that the cell would have from this timing alone
    float residual = 0;
    Tick at = 0;
  };

  // Returns the size of a change, once it is sure of one. `misses` then holds the evidence.
  std::optional<float> add(const Miss& miss, float sigma, bool alone) {
    // More of the same mix may show only that a neighbour has changed.
    if (!alone && miss.cell_key == last_cell_) return std::nullopt;
    last_cell_ = miss.cell_key;
    if (count_ > 0 && miss.residual * misses_[0].residual < 0) count_ = 0;
    // A change also widens sigma, so the first miss sets the bar for the rest.
    if (count_ == 0) bar_ = std::max(kSigmas * sigma, kLeastChange);
    if (std::abs(miss.residual) < std::max(bar_, sigma)) {
      count_ = 0;
      return std::nullopt;
    }
    misses_[count_++] = miss;
    if (count_ < misses_.size()) return std::nullopt;
    count_ = 0;
    auto sorted = misses_;
    std::ranges::sort(sorted, {}, [](const Miss& other) { return std::abs(other.residual); });
    return sorted[(sorted.size() - 1) / 2].residual;
  }

  // The oldest first.
  std::span<const Miss> misses() const { return misses_; }

 private:
  static constexpr float kSigmas = 2.5F;
  static constexpr float kLeastChange = 0.05F;

  std::array<Miss, 5> misses_{};
  std::size_t count_ = 0;
  std::uint64_t last_cell_ = 0;
  float bar_ = 0;
};

}  // namespace ct::automatic
