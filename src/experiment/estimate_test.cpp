#include "experiment/estimate.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "core/rng.hpp"
#include "experiment/study.hpp"

namespace ct::experiment {
namespace {

using Values = std::vector<double>;

TEST(Estimate, StudentsTIsThatOfTheTables) {
  for (const auto& [degrees, t] : {std::pair{1, 12.706},
                                   {2, 4.303},
                                   {3, 3.182},
                                   {4, 2.776},
                                   {9, 2.262},
                                   {30, 2.042},
                                   {10'000, 1.960}}) {
    EXPECT_NEAR(student_95(degrees), t, 5e-4) << degrees;
  }
}

TEST(Estimate, IntervalsHoldTheTrueMean95TimesIn100) {
  Rng rng(1);
  int held = 0;
  for (int trial = 0; trial < 4000; ++trial) {
    Values values(3, -6);
    for (double& value : values) {
      for (int i = 0; i < 12; ++i) value += rng.uniform();
    }
    const auto [mean, margin] = estimate(values);
    held += std::abs(mean) <= margin;
  }
  EXPECT_NEAR(held / 4000.0, 0.95, 0.01);
}

TEST(Estimate, OneValueHasNoIntervalAndEqualValuesNoSpread) {
  EXPECT_FALSE(estimate(Values{3}).margin);
  EXPECT_EQ(estimate(Values{0.1, 0.1, 0.1}).mean, 0.1);
  EXPECT_EQ(estimate(Values{0.1, 0.1, 0.1}).margin, 0);
}

TEST(Estimate, PairingCancelsWhatASeedDoesToBoth) {
  const auto ratio = paired_ratio(Values{1, 10, 100}, Values{2, 20, 200});
  EXPECT_EQ(ratio.value().mean, 0.5);
  EXPECT_EQ(ratio.value().margin, 0);
  EXPECT_FALSE(paired_ratio(Values{1, 2}, Values{1, 0}));
}

TEST(Estimate, TheFrontIsWhatNothingDominates) {
  Rng rng(2);
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<Costs> points(rng.below(12));
    for (Costs& point : points) point = {1.0 * rng.below(5), 1.0 * rng.below(5)};
    const std::vector<bool> front = pareto_front(points);
    for (std::size_t i = 0; i < points.size(); ++i) {
      const Costs own = points[i];
      const bool dominated = std::ranges::any_of(points, [&](Costs other) {
        return other.time <= own.time && other.energy <= own.energy &&
               other.time + other.energy < own.time + own.energy;
      });
      EXPECT_EQ(front[i], !dominated) << "trial " << trial;
    }
  }
}

TEST(Estimate, RoundingDoesNotDecideTheFront) {
  const std::vector<Costs> points{{2.574381005, 397.1}, {2.574381182, 397.1}, {2.575, 397.1}};
  EXPECT_EQ(pareto_front(points), (std::vector{true, true, false}));
}

TEST(DecisionTimes, AreRanksOfThePlans) {
  std::vector<float> plan_us;
  for (int i = 200; i > 0; --i) plan_us.push_back(i == 200 ? 2200 : i);
  const DecisionTimes times = decision_times(plan_us).value();
  EXPECT_EQ(times.count, 200);
  EXPECT_EQ(times.median_us, 100.5);
  EXPECT_EQ(times.mean_us, 110.5);
  EXPECT_EQ(times.p99_us, 198);
  EXPECT_FALSE(decision_times({}));
}

}  // namespace
}  // namespace ct::experiment
