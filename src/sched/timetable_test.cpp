#include "sched/timetable.hpp"

#include <gtest/gtest.h>

#include "core/rng.hpp"

namespace ct {
namespace {

TEST(Timetable, PairsKindsForAsLongAsBothLast) {
  Timetable timetable;
  timetable.solve(std::vector{8.0, 20.0}, std::vector{1.0, 0.0, 0.0, 1.0, 0.8, 0.8});
  EXPECT_NEAR(timetable.makespan(), 22, 1e-9);
  EXPECT_NEAR(timetable.time(0), 0, 1e-9);
  EXPECT_NEAR(timetable.time(1), 12, 1e-9);
  EXPECT_NEAR(timetable.time(2), 10, 1e-9);
  EXPECT_NEAR(timetable.price(0), 0.25, 1e-9);
  EXPECT_NEAR(timetable.price(1), 1, 1e-9);
}

// A timetable and prices that are both feasible, and cost the same, are both optimal.
TEST(Timetable, ItsPricesProveItOptimal) {
  constexpr std::size_t kKinds = 11;
  constexpr std::size_t kMixes = 35;
  Rng rng(1);
  Timetable timetable;
  for (int trial = 0; trial < 100; ++trial) {
    std::vector<double> work(kKinds);
    std::vector<double> rates(kMixes * kKinds);
    for (std::size_t k = 0; k < kKinds; ++k) {
      work[k] = 1000 * rng.uniform();
      rates[k * kKinds + k] = 0.2 + rng.uniform();
    }
    for (std::size_t i = kKinds * kKinds; i < rates.size(); ++i) {
      if (rng.below(3) == 0) rates[i] = 0.5 * rng.uniform();
    }
    timetable.solve(work, rates);

    std::vector<double> done(kKinds);
    double time = 0;
    for (std::size_t mix = 0; mix < kMixes; ++mix) {
      double worth = 0;
      for (std::size_t k = 0; k < kKinds; ++k) {
        worth += rates[mix * kKinds + k] * timetable.price(k);
        done[k] += rates[mix * kKinds + k] * timetable.time(mix);
      }
      ASSERT_LE(worth, 1 + 1e-6);
      time += timetable.time(mix);
    }
    double cost = 0;
    for (std::size_t k = 0; k < kKinds; ++k) {
      ASSERT_GE(done[k], work[k] - 1e-6);
      cost += work[k] * timetable.price(k);
    }
    ASSERT_NEAR(time, cost, 1e-6);
  }
}

}  // namespace
}  // namespace ct
