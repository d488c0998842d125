#include "learn/online/leaf_model.hpp"

#include <algorithm>
#include <cmath>

namespace ct::online {
namespace {

constexpr double kErrorDecay = 0.95;

// The share of its error on a row that the linear model corrects. Being under 1, it cannot
// overshoot, and it falls as the leaf ages so that noise averages out.
constexpr double kFirstRate = 0.5;
constexpr double kLeastRate = 0.1;
constexpr double kRowsToHalveRate = 100;

// An output this many times the largest target comes from an input far outside its earlier range.
constexpr double kAbsurdFactor = 100;

// A lasting rise beyond this many times the mean is still followed, as the mean rises with it.
constexpr double kWildFactor = 10;

}  // namespace

LeafModel::LeafModel(double target)
    : tally_{1, target}, lowest_(target), highest_(target), intercept_(target) {}

LeafModel LeafModel::child(const Tally& share) const {
  LeafModel child = *this;
  // A share is found by subtraction, which can lose targets that are tiny beside the others.
  child.tally_ = {share.weight, share.weight * std::clamp(share.mean(), lowest_, highest_)};
  child.rows_ = child.mean_error_ = child.linear_error_ = 0;
  return child;
}

double LeafModel::linear(const Inputs& inputs) const {
  double output = intercept_;
  for (const Inputs::Term& term : inputs.terms) {
    if (term.feature < weights_.size()) output += weights_[term.feature] * term.value;
  }
  return output;
}

double LeafModel::predict(const Inputs& inputs) const {
  const double output = linear_error_ < mean_error_ ? linear(inputs) : tally_.mean();
  return std::clamp(output, lowest_, highest_);
}

double LeafModel::tame(double target) const {
  return std::min(target, kWildFactor * tally_.mean());
}

void LeafModel::learn(const Example& example, double weight) {
  const double target = example.target;
  double output = linear(example.inputs);
  const auto fade = [&](double& error, double predicted) {
    error = kErrorDecay * error + bounded_error(std::clamp(predicted, lowest_, highest_), target);
  };
  fade(mean_error_, tally_.mean());
  fade(linear_error_, output);

  tally_ = tally_ + Tally{weight, weight * target};
  lowest_ = std::min(lowest_, target);
  highest_ = std::max(highest_, target);

  if (std::abs(output) > kAbsurdFactor * highest_) {
    weights_.clear();
    output = intercept_ = tally_.mean();
  }
  const double rate = std::max(kLeastRate, kFirstRate / (1 + rows_++ / kRowsToHalveRate));
  const double correction = rate * (target - output);
  const Step& step = example.step;
  intercept_ += correction * step.intercept;
  weights_.resize(step.weights.size());
  for (std::size_t i = 0; i < weights_.size(); ++i) weights_[i] += correction * step.weights[i];
}

}  // namespace ct::online
