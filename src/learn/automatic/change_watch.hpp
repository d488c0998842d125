// Notices when a work's behaviour changes: its timings miss to one side, in mix after mix.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>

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
  std::optional<float> add(const Miss& miss, const Noise& noise, bool alone) {
    // More of the same mix may show only that a neighbour has changed.
    if (!alone && miss.cell_key == last_cell_) return std::nullopt;
    last_cell_ = miss.cell_key;
    if (count_ > 0 && miss.residual * misses_[0].residual < 0) count_ = 0;
    // A change also makes the work look noisy, so the first miss sets the terms for the rest.
    if (count_ == 0) {
      bar_ = std::max(kSigmas * noise.sigma, kLeastChange);
      chance_ = kCoreChance + (miss.residual > 0 ? noise.slow_accidents : noise.fast_accidents);
    }
    if (std::abs(miss.residual) < std::max(bar_, noise.sigma)) {
      count_ = 0;
      return std::nullopt;
    }
    misses_[count_++] = miss;
    if (count_ < misses_.size() && std::pow(chance_, count_) > kFalseAlarms) return std::nullopt;
    proof_ = std::exchange(count_, 0);
    std::array<float, kMostMisses> sizes{};
    sizes.fill(HUGE_VALF);
    std::ranges::transform(misses(), sizes.begin(),
                           [](const Miss& other) { return std::abs(other.residual); });
    std::ranges::sort(sizes);
    return std::copysign(sizes[(proof_ - 1) / 2], miss.residual);
  }

  // The oldest first.
  std::span<const Miss> misses() const { return {misses_.data(), proof_}; }

 private:
  static constexpr float kSigmas = 2.5F;
  static constexpr float kLeastChange = 0.05F;
  static constexpr float kCoreChance = 0.06F;  // of such a miss without an accident
  static constexpr float kFalseAlarms = 1e-5F;
  static constexpr std::size_t kMostMisses = 14;

  std::array<Miss, kMostMisses> misses_{};
  std::size_t proof_ = 0;
  std::size_t count_ = 0;
  std::uint64_t last_cell_ = 0;
  float bar_ = 0;
  float chance_ = 0;  // of one miss, if nothing has changed
};

}  // namespace ct::automatic
