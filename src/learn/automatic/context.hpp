// Turns context readings, in whatever units, into terms of about unit size.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "learn/model.hpp"

namespace ct::automatic {

// First a line and a bend for each reading, then three soft steps for each, which can follow a
// threshold. All are 0 where the reading is missing.
inline constexpr std::size_t kSmoothTerms = 2;
inline constexpr std::size_t kStepTerms = 3;
using ContextTerms = std::array<float, (kSmoothTerms + kStepTerms) * kMaxContexts>;
using SmoothTerms = std::array<float, kSmoothTerms * kMaxContexts>;

constexpr std::size_t smooth_among(std::size_t terms) {
  return terms / (kSmoothTerms + kStepTerms) * kSmoothTerms;
}

class ContextScale {
 public:
  explicit ContextScale(std::size_t contexts) : contexts_(std::min(contexts, kMaxContexts)) {}

  std::size_t term_count() const { return (kSmoothTerms + kStepTerms) * contexts_; }
  ContextTerms terms(std::span<const double> readings) const;
  void learn(std::span<const double> readings);

 private:
  static constexpr std::size_t kGlitches = 2;

  struct Column {
    // The most extreme readings so far, the outermost first.
    std::array<double, kGlitches + 1> lowest{HUGE_VAL, HUGE_VAL, HUGE_VAL};
    std::array<double, kGlitches + 1> highest{-HUGE_VAL, -HUGE_VAL, -HUGE_VAL};
    double count = 0;
    double mean = 0;
    double variance = 0;
    double per_sigma = 0;
  };

  std::size_t contexts_;
  std::array<Column, kMaxContexts> columns_{};
};

}  // namespace ct::automatic
