// What every model of a device's time and power offers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "core/predictor.hpp"

namespace ct {

inline constexpr std::size_t kMaxContexts = 16;
inline constexpr std::size_t kMaxRails = 8;

// A model ignores times and powers outside this range.
inline constexpr double kLeastMeasurement = 1e-9;
inline constexpr double kMostMeasurement = 1e12;

// False for NaN, which stands for "not measured".
constexpr bool is_usable(double measurement) {
  return measurement >= kLeastMeasurement && measurement <= kMostMeasurement;
}

struct ModelShape {
  std::size_t contexts = 0;
  std::size_t rails = 0;
  std::uint64_t seed = 1;
};

// Always finite and positive, even before anything was learned. A new measurement should fall
// between `low` and `high` nine times in ten.
struct Estimate {
  double value = 0;
  double low = 0;
  double high = 0;
};

// Learns one device. Used by one thread at a time. Its memory is bounded, and equal calls in equal
// order give equal answers.
class Model {
 public:
  virtual ~Model() = default;

  // The observations were measured together, so they share one reading of each rail.
  virtual void learn(std::span<const Observation> together) = 0;

  // These do not read the measurements of `row`, and change no later answer.
  virtual Estimate group_ms(const Observation& row) const = 0;
  virtual Estimate watts(const Observation& row, std::size_t rail) const = 0;

  // What it knows now, in the latest context, unaffected by later learning.
  virtual std::shared_ptr<const Predictor> snapshot() = 0;
};

}  // namespace ct
