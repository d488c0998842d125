#include "learn/automatic/context.hpp"

#include <algorithm>
#include <cmath>

namespace ct::automatic {
namespace {

constexpr double kMostSigmas = 3.5;

// A reading moves the scale as if it were no further out than this, so one glitch cannot flatten
// all the others. A lasting change gets through within a few readings.
constexpr double kMostLearnedSigmas = 10;
constexpr double kReadingsToJudge = 10;

// False for NaN, and for what would overflow when squared.
bool is_reading(double value) { return std::abs(value) < 1e100; }

}  // namespace

ContextTerms ContextScale::terms(std::span<const double> readings) const {
  ContextTerms result{};
  for (std::size_t i = 0; i < std::min(contexts_, readings.size()); ++i) {
    const Column& column = columns_[i];
    if (!is_reading(readings[i]) || column.per_sigma == 0) continue;
    const double z =
        std::clamp((readings[i] - column.mean) * column.per_sigma, -kMostSigmas, kMostSigmas);
    result[kTermsPerContext * i] = static_cast<float>(z);
    result[kTermsPerContext * i + 1] = static_cast<float>(std::sqrt(1 + 2 * z * z) - 1.6);
  }
  return result;
}

void ContextScale::learn(std::span<const double> readings) {
  for (std::size_t i = 0; i < std::min(contexts_, readings.size()); ++i) {
    if (!is_reading(readings[i])) continue;
    Column& column = columns_[i];
    double deviation = readings[i] - column.mean;
    if (column.per_sigma > 0 && column.count >= kReadingsToJudge) {
      const double most = kMostLearnedSigmas / column.per_sigma;
      deviation = std::clamp(deviation, -most, most);
    }
    const double rate = 1 / ++column.count;
    column.mean += rate * deviation;
    column.variance = (1 - rate) * (column.variance + rate * deviation * deviation);
    column.per_sigma = column.variance > 0 ? 1 / std::sqrt(column.variance) : 0;
  }
}

}  // namespace ct::automatic
