#include "learn/online/tree.hpp"

#include <gtest/gtest.h>

#include "core/rng.hpp"

namespace ct::online {
namespace {

constexpr WorkNumber kWorks = 64;

// Targets depend on the work alone, which only splits can tell. Returns the last errors' mean.
template <typename Target>
double teach(Tree& tree, int rows, Target target) {
  constexpr int kScored = 500;
  Rng rng(1);
  double error = 0;
  for (int i = 0; i < rows; ++i) {
    const Inputs inputs{static_cast<WorkNumber>(rng.below(kWorks))};
    const double latest = tree.learn({inputs, {}, target(inputs.work)}, 1);
    if (i >= rows - kScored) error += latest / kScored;
  }
  return error;
}

double by_residue(WorkNumber work) { return 1 + work % 4; }
double by_range(WorkNumber work) { return 1 << (work / 16); }

TEST(Tree, StopsAtItsLimits) {
  const auto distinct = [](WorkNumber work) { return 1.0 + work; };
  Tree few({.delta = 0.01, .max_leaves = 10}, 1);
  teach(few, 5000, distinct);
  EXPECT_EQ(few.size().leaves, 10U);

  Tree shallow({.delta = 0.01, .max_depth = 2}, 1);
  teach(shallow, 5000, distinct);
  EXPECT_EQ(shallow.size().depth, 2U);
}

TEST(Tree, WaitsForTheGracePeriod) {
  Tree tree({.delta = 0.01}, 1);
  teach(tree, 49, by_residue);
  EXPECT_EQ(tree.size().leaves, 1U);
  teach(tree, 1, by_residue);
  EXPECT_EQ(tree.size().leaves, 2U);
}

TEST(Tree, RecoversWhenFullOnlyThroughAlternates) {
  const auto error_after_drift = [](bool adaptive) {
    Tree tree({.delta = 0.01, .adaptive = adaptive, .max_leaves = 24}, 1);
    teach(tree, 5000, [](WorkNumber work) { return 1.0 + work % 32; });
    EXPECT_EQ(tree.size().leaves, 24U);
    return teach(tree, 20'000, [](WorkNumber work) { return work < 32 ? 1.0 : 4.0; });
  };
  EXPECT_GT(error_after_drift(false), 0.3);
  EXPECT_LT(error_after_drift(true), 0.05);
}

TEST(Tree, KeepsItsBoundsThroughManyDrifts) {
  Tree tree({.delta = 0.01, .adaptive = true, .max_leaves = 16}, 1);
  std::size_t most_alternates = 0;
  for (std::uint64_t step = 0; step < 1000; ++step) {
    teach(tree, 100, [&](WorkNumber work) {
      return static_cast<double>(1 + scramble(step / 20 * kWorks + work) % 8);
    });
    ASSERT_LE(tree.size().leaves, 16U);
    most_alternates = std::max(most_alternates, tree.size().alternate_leaves);
  }
  EXPECT_GT(most_alternates, 8U);
  EXPECT_LE(most_alternates, 16U);
  // Leaves that were counted and never given back would stop it from learning this.
  EXPECT_LT(teach(tree, 30'000, by_range), 0.1);
}

TEST(Tree, FreezesWhatItPredictsNow) {
  Tree tree({.delta = 0.01, .adaptive = true}, 1);
  for (int step = 0; step < 100; ++step) {
    teach(tree, 70, step < 50 ? by_residue : by_range);
    const FrozenTree frozen = tree.freeze();
    for (WorkNumber work = 0; work < kWorks; ++work) {
      ASSERT_EQ(frozen.predict({work}), tree.predict({work}));
    }
  }
}

}  // namespace
}  // namespace ct::online
