// Turns context readings, in whatever units, into terms of about unit size.
#pragma once

#include <array>
#include <span>

#include "learn/model.hpp"

namespace ct::automatic {

// For each reading, a straight and a curved term. Both are 0 where it is missing.
inline constexpr std::size_t kTermsPerContext = 2;
using ContextTerms = std::array<float, kTermsPerContext * kMaxContexts>;

class ContextScale {
 public:
  explicit ContextScale(std::size_t contexts) : contexts_(std::min(contexts, kMaxContexts)) {}

  std::size_t term_count() const { return kTermsPerContext * contexts_; }
  ContextTerms terms(std::span<const double> readings) const;
  void learn(std::span<const double> readings);

 private:
  struct Column {
    double count = 0;
    double mean = 0;
    double variance = 0;
    double per_sigma = 0;
  };

  std::size_t contexts_;
  std::array<Column, kMaxContexts> columns_{};
};

}  // namespace ct::automatic
