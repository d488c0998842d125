#include "learn/online/standardiser.hpp"

#include <algorithm>

namespace ct::online {
namespace {

constexpr double kMemoryRows = 10'000;

// A variance below these is rounding, or what remains of a work that left long ago.
constexpr double kLeastRelativeVariance = 1e-16;
constexpr double kLeastVariance = 1e-60;

}  // namespace

const Step& Standardiser::add(const Inputs& inputs) {
  // A new feature starts at a mean and a variance of 0, as it was 0 in all earlier rows.
  for (const Inputs::Term& term : inputs.terms) {
    if (term.feature >= moments_.size()) moments_.resize(term.feature + 1);
  }
  std::vector<double>& weights = step_.weights;
  weights.assign(moments_.size(), 0);
  for (const Inputs::Term& term : inputs.terms) weights[term.feature] = term.value;

  rows_ = std::min(rows_ + 1, kMemoryRows);
  const double share = 1 / rows_;
  double intercept = 1;
  double squared_length = 1;
  for (std::size_t i = 0; i < weights.size(); ++i) {
    auto& [mean, variance] = moments_[i];
    const double value = weights[i];
    variance = (1 - share) * (variance + share * (value - mean) * (value - mean));
    mean += share * (value - mean);
    if (variance < kLeastVariance) moments_[i] = {value, 0};

    weights[i] = variance > kLeastRelativeVariance * mean * mean ? (value - mean) / variance : 0;
    intercept -= weights[i] * mean;
    squared_length += weights[i] * (value - mean);
  }

  const double scale = 1 / squared_length;
  step_.intercept = intercept * scale;
  for (double& weight : weights) weight *= scale;
  return step_;
}

}  // namespace ct::online
