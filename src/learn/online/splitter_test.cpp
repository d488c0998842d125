#include "learn/online/splitter.hpp"

#include <gtest/gtest.h>

#include "core/rng.hpp"

namespace ct::online {
namespace {

constexpr double kDelta = 1e-7;

TEST(Splitter, PartsWorksByTheirTargetsAndSendsStrangersWithTheMajority) {
  Splitter splitter;
  for (WorkNumber i = 0; i < 60; ++i) splitter.add({i % 3}, i % 3 == 1 ? 9 : 1, 1);
  const std::optional<Split> split = splitter.choose(kDelta);
  ASSERT_TRUE(split);
  EXPECT_TRUE(split->rule.sends_left({0}));
  EXPECT_FALSE(split->rule.sends_left({1}));
  EXPECT_TRUE(split->rule.sends_left({2}));
  EXPECT_TRUE(split->rule.sends_left({kUnknownWork}));
  EXPECT_DOUBLE_EQ(split->left.mean(), 1);
  EXPECT_DOUBLE_EQ(split->right.mean(), 9);
}

TEST(Splitter, CountsEarlierRowsAsZeroInALateFeature) {
  Splitter splitter;
  for (int i = 0; i < 40; ++i) splitter.add({0}, 1, 1);
  for (int i = 0; i < 20; ++i) splitter.add({0, {{7, 2}}}, 3, 1);
  const std::optional<Split> split = splitter.choose(kDelta);
  ASSERT_TRUE(split);
  EXPECT_EQ(split->rule.feature, 7U);
  EXPECT_DOUBLE_EQ(split->rule.threshold, 1);
  EXPECT_DOUBLE_EQ(split->left.weight, 40);
}

TEST(Splitter, WaitsForHoeffdingsBoundToBreakATie) {
  Splitter splitter;
  const auto add = [&](int rows) {
    for (int i = 0; i < rows; ++i) {
      const double value = 1 + i % 2;
      const double nearly = splitter.weight() == 0 ? 2 : value;
      splitter.add({0, {{1, value}, {2, nearly}}}, value, 1);
    }
  };
  // The bound, sqrt(ln(1 / delta) / 2n), falls below 0.05 at n = 3,224.
  add(3200);
  EXPECT_FALSE(splitter.choose(kDelta));
  add(50);
  EXPECT_TRUE(splitter.choose(kDelta));
}

TEST(Splitter, DoesNotWaitBetweenSplitsThatPartTheRowsAlike) {
  Splitter splitter;
  for (WorkNumber i = 0; i < 50; ++i) splitter.add({i % 2, {{1 + i % 2, 4}}}, 0.1 + i % 2, 1);
  const std::optional<Split> split = splitter.choose(kDelta);
  ASSERT_TRUE(split);
  EXPECT_FALSE(split->rule.feature);
}

TEST(Splitter, FindsAThresholdAmongManyValues) {
  Rng rng(1);
  Splitter splitter;
  for (int i = 0; i < 2000; ++i) {
    const double value = 2 * rng.uniform() - 1;
    splitter.add({0, {{1, value}}}, value < -0.4 ? 1 : 2, 1);
  }
  const std::optional<Split> split = splitter.choose(kDelta);
  ASSERT_TRUE(split);
  EXPECT_NEAR(split->rule.threshold, -0.4, 0.1);
}

TEST(Splitter, LeavesAConstantTargetAloneAndBoundsItsCandidates) {
  Rng rng(1);
  Splitter splitter;
  for (int i = 0; i < 20'000; ++i) {
    const auto work = static_cast<WorkNumber>(rng.below(kMaxWorks));
    splitter.add({work, {{work, rng.uniform()}}}, 0.1, 1);
  }
  EXPECT_FALSE(splitter.choose(kDelta));
  EXPECT_LE(splitter.candidates(), kMaxWorks + kMaxSplitFeatures * kMaxBins);
}

}  // namespace
}  // namespace ct::online
