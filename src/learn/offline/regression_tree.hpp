// A regression tree, grown on histograms of sparse inputs.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "learn/offline/regressor.hpp"

namespace ct::offline {

struct TreeLimits {
  std::uint32_t depth = 0;
  std::uint32_t leaf_rows = 1;  // at least
};

class RegressionTree final : public Regressor {
 public:
  double predict(const Features& input) const override;

 private:
  friend class TreeGrower;

  struct Node {
    std::uint32_t column = 0;
    std::uint32_t left = 0;  // 0 in a leaf; the right child follows the left
    float value = 0;         // a leaf's answer, else the largest input that goes left
  };

  std::vector<Node> nodes_;
};

// Sorts the inputs into bins once, for any number of trees. Splits reduce squared error, and leaves
// answer with the median, which heavy tails do not move.
class TreeGrower {
 public:
  // `inputs` outlives the grower.
  explicit TreeGrower(std::span<const Features> inputs);

  // `rows` is not empty, and may name a row several times.
  RegressionTree grow(std::span<const double> outputs, std::vector<std::uint32_t> rows,
                      const TreeLimits& limits);

 private:
  struct Total {
    double sum = 0;
    double count = 0;
  };
  struct Column {
    std::vector<float> cuts;  // between its bins
    std::uint32_t first_bin = 0;
    std::uint32_t zero_bin = 0;
    Total nonzero;  // of the node being split
  };
  struct Cell {
    std::uint32_t column = 0;
    std::uint32_t bin = 0;
  };
  struct Split {
    std::uint32_t column = 0;
    float cut = 0;
    double gain = 0;  // 0 if there is no split
  };

  Split best_split(std::span<const double> outputs, std::span<const std::uint32_t> rows,
                   double leaf_rows);

  std::span<const Features> inputs_;
  std::vector<Column> columns_;
  std::vector<std::vector<Cell>> cells_;  // by row
  std::vector<Total> bins_;               // all 0 between splits
};

}  // namespace ct::offline
