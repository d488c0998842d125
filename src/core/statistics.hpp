#pragma once

#include <algorithm>
#include <span>
#include <vector>

namespace ct {

struct Spread {
  double lowest = 0;
  double median = 0;
  double highest = 0;
};

// All zero for no values.
inline Spread spread_of(std::vector<double> values) {
  if (values.empty()) return {};
  std::sort(values.begin(), values.end());
  const double median = (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
  return {values.front(), median, values.back()};
}

inline double median(std::span<const double> values) {
  return spread_of({values.begin(), values.end()}).median;
}

}  // namespace ct
