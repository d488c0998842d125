// A 90% interval from the latest ratios of measurement to prediction.
#pragma once

#include <cstddef>
#include <vector>

#include "learn/model.hpp"

namespace ct::online {

// For a value that no errors vouch for.
constexpr Estimate vague(double value) { return {value, value / 10, value * 10}; }

class RecentErrors {
 public:
  void add(double predicted, double measured);

  // The interval includes `value`.
  Estimate around(double value) const;

 private:
  std::vector<double> ring_;
  std::size_t oldest_ = 0;
  std::vector<double> sorted_;
};

}  // namespace ct::online
