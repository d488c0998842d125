// How log measurements scatter: a narrow core, and accidents. Most accidents make work slower.
#pragma once

#include <cmath>

namespace ct::automatic {

struct Noise {
  float sigma = 0;  // of the core
  // Shares of all measurements.
  float slow_accidents = 0;
  float fast_accidents = 0;

  // Student's t with 9 degrees of freedom, which needs no exponential.
  float core_density(float residual) const {
    const float root = kDegrees / (kDegrees + residual * residual / (sigma * sigma));
    const float square = root * root;
    return (1 - slow_accidents - fast_accidents) * 0.388F / sigma * square * square * root;
  }

  // A Lomax distribution on each side.
  float accident_density(float residual) const {
    const float root = 1 / (1 + std::abs(residual) / (2 * kAccidentSize));
    return (residual > 0 ? slow_accidents : fast_accidents) / kAccidentSize * root * root * root;
  }

  float density(float residual) const {
    return core_density(residual) + accident_density(residual);
  }

  // The chance that it was no accident.
  float trust(float residual) const { return core_density(residual) / density(residual); }

  // Of a measurement of the core, in a mean.
  float weight(float residual) const {
    return (kDegrees + 1) / (kDegrees + residual * residual / (sigma * sigma));
  }

  Noise widened(float variance) const {
    return {std::sqrt(sigma * sigma + variance), slow_accidents, fast_accidents};
  }

  static constexpr float kDegrees = 9;
  static constexpr float kAccidentSize = 0.4F;
};

}  // namespace ct::automatic
