// The linear programme behind the planner: how long to run each mix, to finish all work soonest.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace ct {

// Minimises the sum of the mixes' times, such that every kind of work gets done. Its dual prices
// each kind by what one more unit of it would add to the makespan: at those prices, a mix in the
// timetable is worth exactly 1, and no other mix on offer is worth more.
class Timetable {
 public:
  // `rates` has a row for each mix, with the rate of each kind, and every kind has a positive rate
  // somewhere. Rates should be scaled to the order of 1.
  void solve(std::span<const double> work, std::span<const double> rates);

  double makespan() const { return makespan_; }
  double time(std::size_t mix) const { return times_[mix]; }
  double price(std::size_t kind) const { return prices_[kind]; }

 private:
  double& at(std::size_t row, std::size_t column) { return tableau_[row * (kinds_ + 1) + column]; }
  bool improve();
  void pivot(std::size_t row, std::size_t column);

  std::size_t kinds_ = 0;
  std::size_t mixes_ = 0;
  // The dual's condensed simplex tableau: bounds in the last column, the objective in the last row.
  std::vector<double> tableau_;
  // The variable of each row and column: a kind's price, or `kinds_` + a mix for its slack.
  std::vector<std::size_t> row_variable_;
  std::vector<std::size_t> column_variable_;

  double makespan_ = 0;
  std::vector<double> times_;
  std::vector<double> prices_;
};

}  // namespace ct
