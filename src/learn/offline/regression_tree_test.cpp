#include "learn/offline/regression_tree.hpp"

#include <gtest/gtest.h>

#include <array>
#include <map>
#include <numeric>

#include "core/rng.hpp"

namespace ct::offline {
namespace {

RegressionTree grow(const Table& table, const TreeLimits& limits) {
  std::vector<std::uint32_t> rows(table.inputs.size());
  std::iota(rows.begin(), rows.end(), 0);
  return TreeGrower(table.inputs).grow(table.outputs, rows, limits);
}

using Dense = std::array<float, 4>;

Features sparse(const Dense& dense) {
  Features features;
  for (std::uint32_t column = 0; column < dense.size(); ++column) {
    if (dense[column] != 0) features.push_back({column, dense[column]});
  }
  return features;
}

Table random_table(Rng& rng, std::vector<Dense>& dense) {
  Table table;
  dense.resize(60);
  for (Dense& input : dense) {
    for (float& value : input) value = static_cast<float>(rng.below(5)) - 2;
    table.inputs.push_back(sparse(input));
    table.outputs.push_back(rng.uniform());
  }
  return table;
}

// The squared error that is left when each part of the rows is given its mean.
template <typename PartOf>
double scatter(const Table& table, PartOf part_of) {
  std::map<double, std::vector<double>> parts;
  for (std::size_t row = 0; row < table.outputs.size(); ++row) {
    parts[part_of(row)].push_back(table.outputs[row]);
  }
  double squares = 0;
  for (const auto& [part, outputs] : parts) {
    const double mean = std::accumulate(outputs.begin(), outputs.end(), 0.0) / outputs.size();
    for (const double output : outputs) squares += (output - mean) * (output - mean);
  }
  return squares;
}

TEST(RegressionTree, SplitsAsWellAsAnExhaustiveSearch) {
  for (std::uint64_t seed = 0; seed < 50; ++seed) {
    Rng rng(seed);
    std::vector<Dense> dense;
    const Table table = random_table(rng, dense);
    double least = 1e9;
    for (std::size_t column = 0; column < 4; ++column) {
      for (int cut = -2; cut < 2; ++cut) {
        least = std::min(least, scatter(table, [&](auto row) { return dense[row][column] > cut; }));
      }
    }
    const RegressionTree stump = grow(table, {.depth = 1});
    EXPECT_NEAR(scatter(table, [&](auto row) { return stump.predict(table.inputs[row]); }), least,
                1e-9)
        << seed;
  }
}

TEST(RegressionTree, KeepsToItsLimits) {
  Rng rng(1);
  std::vector<Dense> dense;
  const Table table = random_table(rng, dense);
  const auto rows_by_leaf = [&](const TreeLimits& limits) {
    const RegressionTree tree = grow(table, limits);
    std::map<double, int> rows;
    for (const Features& input : table.inputs) ++rows[tree.predict(input)];
    return rows;
  };
  EXPECT_EQ(rows_by_leaf({.depth = 2, .leaf_rows = 5}).size(), 4U);
  EXPECT_GT(rows_by_leaf({.depth = 32}).size(), 50U);
  for (const auto& [answer, rows] : rows_by_leaf({.depth = 32, .leaf_rows = 7})) EXPECT_GE(rows, 7);
}

TEST(RegressionTree, FollowsACurveOfMoreValuesThanBins) {
  Table table;
  for (int step = -500; step <= 500; ++step) {
    table.inputs.push_back(sparse({0, static_cast<float>(step) / 500}));
    table.outputs.push_back(std::abs(step) / 500.0);
  }
  const RegressionTree tree = grow(table, {.depth = 32});
  for (std::size_t row = 0; row < table.inputs.size(); ++row) {
    ASSERT_NEAR(tree.predict(table.inputs[row]), table.outputs[row], 0.03);
  }
}

TEST(RegressionTree, ALeafAnswersWithItsMedian) {
  const Table table{.inputs = std::vector<Features>(4), .outputs = {1000, 3, 1, 2}};
  EXPECT_EQ(grow(table, {.depth = 4}).predict({{7, 1}}), 2.5);
}

}  // namespace
}  // namespace ct::offline
