// One regression tree, and ensembles of them.
#include <fmt/core.h>

#include <numeric>

#include "core/rng.hpp"
#include "learn/offline/regression_tree.hpp"

namespace ct::offline {
namespace {

constexpr std::uint32_t kDeep = 32;
constexpr std::uint32_t kBaggedTrees = 30;
constexpr std::uint32_t kBoostedLeafRows = 5;

class Ensemble final : public Regressor {
 public:
  Ensemble(std::vector<RegressionTree> trees, double weight)
      : trees_(std::move(trees)), weight_(weight) {}

  double predict(const Features& input) const override {
    double sum = 0;
    for (const RegressionTree& tree : trees_) sum += tree.predict(input);
    return weight_ * sum;
  }

 private:
  std::vector<RegressionTree> trees_;
  double weight_;
};

std::vector<std::uint32_t> draw_rows(const Table& table, std::size_t count, Rng& rng) {
  std::vector<std::uint32_t> rows(count);
  for (std::uint32_t& row : rows) row = static_cast<std::uint32_t>(rng.below(table.inputs.size()));
  return rows;
}

Candidate single(TreeLimits limits) {
  return {fmt::format("depth={} leaf={}", limits.depth, limits.leaf_rows),
          [limits](const Table& table, std::uint64_t /*seed*/) {
            std::vector<std::uint32_t> rows(table.inputs.size());
            std::iota(rows.begin(), rows.end(), 0);
            return std::make_unique<RegressionTree>(
                TreeGrower(table.inputs).grow(table.outputs, std::move(rows), limits));
          }};
}

Candidate bagged(std::uint32_t leaf_rows) {
  return {fmt::format("bagged trees={} leaf={}", kBaggedTrees, leaf_rows),
          [leaf_rows](const Table& table, std::uint64_t seed) {
            Rng rng(seed);
            TreeGrower grower(table.inputs);
            std::vector<RegressionTree> trees(kBaggedTrees);
            for (RegressionTree& tree : trees) {
              tree = grower.grow(table.outputs, draw_rows(table, table.inputs.size(), rng),
                                 {kDeep, leaf_rows});
            }
            return std::make_unique<Ensemble>(std::move(trees), 1.0 / kBaggedTrees);
          }};
}

// Each tree fits, on half as many rows as there are, what those before it left unexplained.
Candidate boosted(std::uint32_t count, std::uint32_t depth, double rate) {
  return {fmt::format("boosted trees={} depth={} rate={}", count, depth, rate),
          [=](const Table& table, std::uint64_t seed) {
            Rng rng(seed);
            TreeGrower grower(table.inputs);
            std::vector<double> residuals = table.outputs;
            std::vector<RegressionTree> trees(count);
            for (RegressionTree& tree : trees) {
              tree = grower.grow(residuals, draw_rows(table, (residuals.size() + 1) / 2, rng),
                                 {depth, kBoostedLeafRows});
              for (std::size_t row = 0; row < residuals.size(); ++row) {
                residuals[row] -= rate * tree.predict(table.inputs[row]);
              }
            }
            return std::make_unique<Ensemble>(std::move(trees), rate);
          }};
}

}  // namespace

const Method& tree_method() {
  static const Method method = [] {
    Method tree{
        .name = "tree", .search_rows = 10'000, .model_rows = 20'000, .validation_rows = 200'000};
    for (const std::uint32_t depth : {6U, 12U, kDeep}) {
      for (const std::uint32_t leaf_rows : {1, 3, 10, 30}) {
        tree.grid.push_back(single({depth, leaf_rows}));
      }
    }
    return tree;
  }();
  return method;
}

const Method& tree_ensemble_method() {
  static const Method method{.name = "tree-ensemble",
                             .grid = {bagged(2), bagged(10), boosted(50, 3, 0.1),
                                      boosted(150, 4, 0.15), boosted(150, 7, 0.08)},
                             .search_rows = 3000,
                             .model_rows = 10'000,
                             .validation_rows = 40'000};
  return method;
}

}  // namespace ct::offline
