#include "experiment/estimate.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>
#include <utility>

#include "core/result.hpp"

namespace ct::experiment {
namespace {

// The probability of |t| < sqrt(degrees) × tan(angle), which is a finite series in the cosine.
double probability_within(double angle, std::size_t degrees) {
  const bool odd = degrees % 2 == 1;
  const double cosine = std::cos(angle);
  double term = odd ? cosine : 1;
  double sum = 0;
  for (std::size_t power = odd ? 1 : 0; power + 2 <= degrees; power += 2) {
    sum += term;
    term *= cosine * cosine * static_cast<double>(power + 1) / static_cast<double>(power + 2);
  }
  sum *= std::sin(angle);
  return odd ? (angle + sum) * 2 / std::numbers::pi : sum;
}

}  // namespace

double student_95(std::size_t degrees_of_freedom) {
  CT_ASSERT(degrees_of_freedom > 0);
  double low = 0;
  double high = std::numbers::pi / 2;
  while (high - low > 1e-12) {
    const double middle = (low + high) / 2;
    (probability_within(middle, degrees_of_freedom) < 0.95 ? low : high) = middle;
  }
  return std::sqrt(static_cast<double>(degrees_of_freedom)) * std::tan(low);
}

Estimate estimate(std::span<const double> values) {
  CT_ASSERT(!values.empty());
  // Welford's update gives equal values exactly their value, and no spread.
  double count = 0;
  double mean = 0;
  double squares = 0;
  for (const double value : values) {
    const double step = value - mean;
    mean += step / ++count;
    squares += step * (value - mean);
  }
  if (values.size() == 1) return {mean, std::nullopt};
  return {mean, student_95(values.size() - 1) * std::sqrt(squares / (count - 1) / count)};
}

std::optional<Estimate> paired_ratio(std::span<const double> values,
                                     std::span<const double> references) {
  CT_ASSERT(values.size() == references.size());
  std::vector<double> ratios;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (references[i] == 0) return std::nullopt;
    ratios.push_back(values[i] / references[i]);
  }
  return estimate(ratios);
}

std::vector<bool> pareto_front(std::span<const Costs> points) {
  // Equal schedules tie, although their sums may differ in the last digits.
  constexpr double kTie = 1 + 1e-6;
  std::vector<bool> front(points.size());
  for (std::size_t i = 0; i < points.size(); ++i) {
    const Costs& own = points[i];
    front[i] = std::ranges::none_of(points, [&](const Costs& other) {
      return other.time <= own.time * kTie && other.energy <= own.energy * kTie &&
             (other.time * kTie < own.time || other.energy * kTie < own.energy);
    });
  }
  return front;
}

}  // namespace ct::experiment
