// A logarithmic axis that spans every MAPE of a timeline.
#pragma once

#include <vector>

#include "scoring/scores.hpp"

namespace ct::scoring {

class ErrorAxis {
 public:
  explicit ErrorAxis(const Timeline& timeline);

  // Round values, rising; the first and the last are its ends.
  const std::vector<double>& ticks() const { return ticks_; }

  // From 0 at the bottom to 1 at the top. What lies beyond an end is drawn at it.
  double height_of(double mape) const;

  // The inverse.
  double mape_at(double height) const;

 private:
  std::vector<double> ticks_;
};

}  // namespace ct::scoring
