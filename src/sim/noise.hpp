#pragma once

#include <cmath>
#include <numbers>

#include "core/rng.hpp"

namespace ct::sim {

// A log-normal factor with a mean of 1 and this standard deviation.
inline double noise_factor(double deviation, Rng& rng) {
  if (deviation <= 0) return 1;
  const double variance = std::log1p(deviation * deviation);
  const double radius = std::sqrt(-2 * variance * std::log(1 - rng.uniform()));
  return std::exp(radius * std::cos(2 * std::numbers::pi * rng.uniform()) - variance / 2);
}

}  // namespace ct::sim
