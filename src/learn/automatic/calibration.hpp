// Turns a centre and a spread of log values into an estimate, and learns from outcomes how.
#pragma once

#include "learn/model.hpp"

namespace ct::automatic {

struct Spread {
  float centre = 0;
  float sigma = 0;
  float slow_accidents = 0;
};

class Calibration {
 public:
  // The value with the least percentage error, raised as far as totals need it.
  double value(const Spread& spread) const;
  Estimate estimate(const Spread& spread) const;

  void learn(const Spread& spread, float outcome);

 private:
  double plain_value(const Spread& spread) const;
  void learn_lift(double plain, double lifted, double outcome);

  // In sigmas: below the centre, above it, and from it to the plain value.
  float low_ = 1.7F;
  float high_ = 1.7F;
  float shift_ = 0;

  float lift_ = 0;  // in sigmas, for a value of typical size
  float lift_integral_ = 0;
  double rows_ = 0;
  // Running means.
  double typical_ = 1;
  double excess_ = 0;  // of the estimates over the outcomes
  double plain_error_ = 0;
  double lifted_error_ = 0;
};

}  // namespace ct::automatic
