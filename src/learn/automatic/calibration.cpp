#include "learn/automatic/calibration.hpp"

#include <algorithm>
#include <cmath>

namespace ct::automatic {
namespace {

constexpr float kTailShare = 0.05F;
constexpr float kShiftRate = 0.004F;

// Intervals adapt faster over the first rows, while errors are still shrinking fast.
constexpr float kLeastReachRate = 0.05F;
constexpr float kMostReachRate = 0.25F;
constexpr float kReachRows = 150;

// Rarer accidents than this fit in the tail that the interval leaves out.
constexpr float kRareAccidents = 0.02F;

// Where little is known, a shift in sigmas would be a large guess.
constexpr float kMostShiftedSigma = 0.4F;

// With an upper tail, the values of least percentage error add up to too little. The cheapest
// remedy raises each in proportion to its spread and its size, so that is what the lift does. It
// grows until the total is short by no more than this, less a margin for chance...
constexpr float kAllowedShortfall = 0.04F;
// ...or until it adds this share to the error.
constexpr float kMostErrorCost = 0.07F;
// It cannot make up for this much, and does not try.
constexpr float kHopelessShortfall = 0.2F;

constexpr float kMostSize = 4;  // times the typical value
constexpr float kMostLift = 2;
constexpr float kLiftGain = 4;
constexpr float kLiftRate = 0.02F;
constexpr float kMemoryShare = 0.3F;  // of the rows so far
constexpr float kMostMemory = 3000;

// An outcome this many times off says nothing about shifts or totals.
constexpr float kWildRatio = 20;

}  // namespace

double Calibration::plain_value(const Spread& spread) const {
  return std::exp(spread.centre + std::min(spread.sigma, kMostShiftedSigma) * shift_);
}

double Calibration::value(const Spread& spread) const {
  const double plain = plain_value(spread);
  const float width = std::min(spread.sigma + spread.slow_accidents / 2, kMostShiftedSigma);
  return plain * (1 + width * lift_ * std::min<double>(plain / typical_, kMostSize));
}

Estimate Calibration::estimate(const Spread& spread) const {
  const double best = value(spread);
  const float above = spread.sigma + std::max(spread.slow_accidents - kRareAccidents, 0.0F);
  return {best, std::min(best, std::exp(double{spread.centre - spread.sigma * low_})),
          std::max(best, std::exp(double{spread.centre + above * high_}))};
}

void Calibration::learn(const Spread& spread, float outcome) {
  const Estimate given = estimate(spread);
  const double actual = std::exp(double{outcome});
  const float rate =
      std::clamp(kReachRows / static_cast<float>(rows_ + 1), kLeastReachRate, kMostReachRate);
  const auto adapt = [rate](float& reach, bool missed) {
    reach = std::clamp(reach * std::exp(rate * ((missed ? 1.0F : 0.0F) - kTailShare)), 0.2F, 20.0F);
  };
  adapt(low_, actual < given.low);
  adapt(high_, actual > given.high);

  const double plain = plain_value(spread);
  const double ratio = plain / actual;
  if (ratio > kWildRatio || ratio < 1 / kWildRatio) return;
  // The slope of the percentage error in the shift.
  const auto slope = static_cast<float>(ratio > 1 ? std::min(ratio, 2.0) : -ratio);
  shift_ = std::clamp(shift_ - kShiftRate * slope, -1.0F, 1.0F);
  learn_lift(plain, given.value, actual);
}

void Calibration::learn_lift(double plain, double lifted, double outcome) {
  const double rate = 1 / std::clamp<double>(kMemoryShare * ++rows_, 1, kMostMemory);
  typical_ += rate * (outcome - typical_);
  excess_ += rate * (lifted - outcome - excess_);
  plain_error_ += rate * (std::abs(plain / outcome - 1) - plain_error_);
  lifted_error_ += rate * (std::abs(lifted / outcome - 1) - lifted_error_);

  const double shortfall = -excess_ / typical_;
  const double allowed = std::max(0.005, kAllowedShortfall - 1 / std::sqrt(rows_));
  const double need = shortfall > kHopelessShortfall ? -1 : shortfall - allowed;
  const double room = kMostErrorCost - (lifted_error_ - plain_error_) / (plain_error_ + 1e-6);
  // A proportional and integral controller, whose integral is no faster than the means it watches.
  const auto push = static_cast<float>(std::clamp(std::min(need, room / 2), -0.03, 0.03));
  const float integral_rate = std::min(kLiftRate, static_cast<float>(20 * rate));
  lift_integral_ = std::clamp(lift_integral_ + integral_rate * push, 0.0F, kMostLift);
  lift_ = std::clamp(lift_integral_ + kLiftGain * push, 0.0F, kMostLift);
}

}  // namespace ct::automatic
