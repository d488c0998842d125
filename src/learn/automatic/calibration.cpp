#include "learn/automatic/calibration.hpp"

#include <algorithm>
#include <cmath>

namespace ct::automatic {
namespace {

constexpr float kTailShare = 0.05F;
constexpr float kQuantileRate = 0.06F;
constexpr float kShiftRate = 0.004F;

// Where little is known, a shift in sigmas would be a large guess.
constexpr float kMostShiftedSigma = 0.4F;

// With an upper tail, the values of least percentage error add up to too little. The cheapest
// remedy raises each in proportion to its spread and its size, so that is what the lift does. It
// grows until the total is short by no more than this, less a margin for chance...
constexpr float kAllowedShortfall = 0.042F;
constexpr float kChanceMargin = 1.0F;  // over the root of the rows
// ...or until it adds this share to the error.
constexpr float kMostErrorCost = 0.06F;

constexpr float kMostSize = 4;  // times the typical value
constexpr float kMostLift = 1.5F;
constexpr float kLiftGain = 4;
constexpr float kLiftRate = 0.02F;
constexpr float kMemoryShare = 0.3F;  // of the rows so far
constexpr float kMostMemory = 3000;

// An outcome this many times off is an accident, which totals should not be made to pay for.
constexpr float kWildRatio = 10;

}  // namespace

double Calibration::value(float centre, float sigma) const {
  const float spread = std::min(sigma, kMostShiftedSigma);
  const double plain = std::exp(centre + spread * shift_);
  return plain * (1 + spread * lift_ * std::min<double>(plain / typical_, kMostSize));
}

Estimate Calibration::estimate(float centre, float sigma) const {
  const double best = value(centre, sigma);
  return {best, std::min(best, std::exp(double{centre + sigma * low_})),
          std::max(best, std::exp(double{centre + sigma * high_}))};
}

void Calibration::learn(float centre, float sigma, float outcome) {
  const Estimate given = estimate(centre, sigma);
  const double actual = std::exp(double{outcome});
  const double plain = std::exp(centre + std::min(sigma, kMostShiftedSigma) * shift_);
  low_ -= kQuantileRate * ((actual < given.low ? 1.0F : 0.0F) - kTailShare) * 2;
  high_ += kQuantileRate * ((actual > given.high ? 1.0F : 0.0F) - kTailShare) * 2;
  low_ = std::clamp(low_, -8.0F, 0.0F);
  high_ = std::clamp(high_, 0.0F, 8.0F);

  const double ratio = plain / actual;
  if (ratio > kWildRatio || ratio < 1 / kWildRatio) return;
  shift_ -= kShiftRate * static_cast<float>(ratio > 1 ? std::min(ratio, 2.0) : -ratio);
  shift_ = std::clamp(shift_, -1.0F, 1.0F);
  learn_lift(plain, given.value, actual);
}

void Calibration::learn_lift(double plain, double lifted, double outcome) {
  const double rate = 1 / std::clamp<double>(kMemoryShare * ++rows_, 1, kMostMemory);
  typical_ += rate * (outcome - typical_);
  excess_ += rate * (lifted - outcome - excess_);
  plain_error_ += rate * (std::abs(plain / outcome - 1) - plain_error_);
  lifted_error_ += rate * (std::abs(lifted / outcome - 1) - lifted_error_);

  const double allowed = std::max(0.005, kAllowedShortfall - kChanceMargin / std::sqrt(rows_));
  const double need = std::clamp(-excess_ / typical_ - allowed, -0.03, 0.03);
  const double room = kMostErrorCost - (lifted_error_ - plain_error_) / (plain_error_ + 1e-6);
  const auto push = static_cast<float>(std::min(need, 0.5 * room));
  lift_integral_ = std::clamp(
      lift_integral_ + push * std::min(kLiftRate, static_cast<float>(20 * rate)), 0.0F, kMostLift);
  lift_ = std::clamp(lift_integral_ + kLiftGain * push, 0.0F, kMostLift);
}

}  // namespace ct::automatic
