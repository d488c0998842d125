// What a leaf predicts: its mean or a linear model, whichever has lately been closer.
#pragma once

#include <vector>

#include "learn/online/example.hpp"

namespace ct::online {

// A weighted sum of targets.
struct Tally {
  double weight = 0;
  double sum = 0;

  double mean() const { return sum / weight; }
  Tally operator+(const Tally& other) const { return {weight + other.weight, sum + other.sum}; }
  Tally operator-(const Tally& other) const { return {weight - other.weight, sum - other.sum}; }
};

class LeafModel {
 public:
  // Starts by predicting `target`.
  explicit LeafModel(double target);

  // For a new leaf that takes over the part `share` of this one's rows.
  LeafModel child(const Tally& share) const;

  // Always within the range of the targets that it, or its ancestors, learned.
  double predict(const Inputs& inputs) const;

  // `target`, or less if one row of that size would swamp all the others.
  double tame(double target) const;

  void learn(const Example& example, double weight);

 private:
  double linear(const Inputs& inputs) const;

  Tally tally_;
  double lowest_;
  double highest_;

  double intercept_;
  std::vector<double> weights_;  // by feature
  double rows_ = 0;

  double mean_error_ = 0;
  double linear_error_ = 0;
};

}  // namespace ct::online
