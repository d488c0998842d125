// Standardises inputs for the linear models in the leaves. Splits do not depend on scale.
#pragma once

#include <vector>

#include "learn/online/inputs.hpp"

namespace ct::online {

// The gradient step on standardised inputs that raises a linear model's output for one row by 1.
// It is in the inputs' own units, so weights keep their meaning as the means and spreads move.
struct Step {
  double intercept = 1;
  std::vector<double> weights;  // by feature
};

class Standardiser {
 public:
  // Updates the means and variances. The result is valid until the next call.
  const Step& add(const Inputs& inputs);

 private:
  struct Moments {
    double mean = 0;
    double variance = 0;
  };

  std::vector<Moments> moments_;  // by feature
  double rows_ = 0;
  Step step_;
};

}  // namespace ct::online
