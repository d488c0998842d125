// What the offline methods have in common: each is a grid of ways to fit a table.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace ct::offline {

struct Feature {
  std::uint32_t column = 0;
  float value = 0;
};

// In order of column. Those left out are 0, as most are when there are many kernels.
using Features = std::vector<Feature>;

struct Table {
  std::vector<Features> inputs;
  std::vector<double> outputs;
};

class Regressor {
 public:
  virtual ~Regressor() = default;

  // Finite, if the table and `input` are.
  virtual double predict(const Features& input) const = 0;
};

struct Candidate {
  std::string parameters;

  // The table has at least one row, and need not outlive the call.
  std::function<std::unique_ptr<Regressor>(const Table&, std::uint64_t seed)> fit;
};

// The limits on rows bound time and memory.
struct Method {
  std::string_view name;
  std::vector<Candidate> grid;
  std::size_t search_rows = 0;      // on which a Model compares the grid
  std::size_t model_rows = 0;       // on which a Model is fitted
  std::size_t validation_rows = 0;  // on which the experiment scores the grid's best
};

const Method& svr_method();
const Method& tree_method();
const Method& tree_ensemble_method();

}  // namespace ct::offline
