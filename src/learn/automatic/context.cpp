#include "learn/automatic/context.hpp"

#include <algorithm>
#include <cmath>

namespace ct::automatic {
namespace {

constexpr double kMostSigmas = 3.5;
constexpr float kStepHeight = 0.5F;
constexpr float kStepWidth = 0.3F;

// A glitch must not flatten all other readings. The few most extreme count as the next one in, and
// once there is a scale, none moves it as if it were further out than this.
constexpr double kMostLearnedSigmas = 5;
constexpr double kReadingsToJudge = 10;

// False for NaN, and for what would overflow when squared.
bool is_reading(double value) { return std::abs(value) < 1e100; }

}  // namespace

ContextTerms ContextScale::terms(std::span<const double> readings) const {
  ContextTerms result{};
  for (std::size_t i = 0; i < std::min(contexts_, readings.size()); ++i) {
    const Column& column = columns_[i];
    if (!is_reading(readings[i]) || column.per_sigma == 0) continue;
    const auto z = static_cast<float>(
        std::clamp((readings[i] - column.mean) * column.per_sigma, -kMostSigmas, kMostSigmas));
    // The constants bring each term's mean near 0.
    result[kSmoothTerms * i] = z;
    result[kSmoothTerms * i + 1] = std::sqrt(1 + 2 * z * z) - 1.6F;
    for (std::size_t step = 0; step < kStepTerms; ++step) {
      const float at = static_cast<float>(step) - 1;
      const float side = (z - at) / std::sqrt(kStepWidth * kStepWidth + (z - at) * (z - at));
      result[kSmoothTerms * contexts_ + kStepTerms * i + step] = kStepHeight * (side + 0.6F * at);
    }
  }
  return result;
}

void ContextScale::learn(std::span<const double> readings) {
  for (std::size_t i = 0; i < std::min(contexts_, readings.size()); ++i) {
    if (!is_reading(readings[i])) continue;
    Column& column = columns_[i];
    double low = readings[i];
    double high = readings[i];
    for (std::size_t rank = 0; rank <= kGlitches; ++rank) {
      if (low < column.lowest[rank]) std::swap(low, column.lowest[rank]);
      if (high > column.highest[rank]) std::swap(high, column.highest[rank]);
    }
    if (column.lowest.back() > column.highest.back()) continue;
    double deviation =
        std::clamp(readings[i], column.lowest.back(), column.highest.back()) - column.mean;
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
