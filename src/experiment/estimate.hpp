// What several seeds say together.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

namespace ct::experiment {

struct Estimate {
  double mean = 0;
  std::optional<double> margin;  // half of Student's 95% interval; empty for one value
};

// Student's t that holds 95% between -t and t.
double student_95(std::size_t degrees_of_freedom);

// `values` is not empty.
Estimate estimate(std::span<const double> values);

// Of values[i] / references[i], which share a seed. Empty if a reference is 0.
std::optional<Estimate> paired_ratio(std::span<const double> values,
                                     std::span<const double> references);

struct Costs {
  double time = 0;
  double energy = 0;
};

// For each, whether no other is lower in one cost and as low in the other.
std::vector<bool> pareto_front(std::span<const Costs> points);

}  // namespace ct::experiment
