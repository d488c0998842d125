// The thesis's two learners of one target.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "learn/online/example.hpp"
#include "learn/online/tree.hpp"

namespace ct::online {

class Learner {
 public:
  virtual ~Learner() = default;

  virtual void learn(const Example& example) = 0;
  virtual double predict(const Inputs& inputs) const = 0;

  // The trees whose median is the prediction.
  virtual std::vector<FrozenTree> freeze() = 0;
};

// A learner starts from its first measurement, which it predicts until it has learned more.
using MakeLearner = std::unique_ptr<Learner> (*)(std::uint64_t seed, double first_target);

std::unique_ptr<Learner> make_tree_learner(std::uint64_t seed, double first_target);
std::unique_ptr<Learner> make_forest_learner(std::uint64_t seed, double first_target);

// `trees` come from Learner::freeze.
double predict(std::span<const FrozenTree> trees, const Inputs& inputs);

}  // namespace ct::online
