// A small linear programme that grows by columns. COIN-OR CLP solves it.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace ct::bound {

// Minimises cost · x over x ≥ 0, such that each row sums to at least its demand.
class Master {
 public:
  explicit Master(std::span<const double> demands);

  void add_column(double cost, std::span<const int> rows, std::span<const double> entries);

  struct Solution {
    double cost = 0;
    std::vector<double> prices;   // by row, none negative
    std::vector<double> amounts;  // by column
  };

  // Starts from the last solution. Empty if the solver finds no optimum.
  std::optional<Solution> solve();

 private:
  std::unique_ptr<void, void (*)(void*)> model_;
  std::vector<int> starts_{0};  // of the columns that the solver does not have yet
  std::vector<int> rows_;
  std::vector<double> entries_;
  std::vector<double> costs_;
};

}  // namespace ct::bound
