#pragma once

#include <algorithm>
#include <cmath>

#include "learn/online/inputs.hpp"
#include "learn/online/standardiser.hpp"

namespace ct::online {

// One row, for the learner of one target.
struct Example {
  const Inputs& inputs;
  const Step& step;
  double target = 0;  // positive
};

// A relative error in [0, 1), which is the range that ADWIN needs.
inline double bounded_error(double predicted, double measured) {
  return std::abs(predicted - measured) / std::max(predicted, measured);
}

}  // namespace ct::online
