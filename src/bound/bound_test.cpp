#include "bound/bound.hpp"

#include <gmock/gmock.h>

#include "bound/mixes.hpp"
#include "core/rng.hpp"
#include "sim/testing/worlds.hpp"
#include "truth/board.hpp"
#include "truth/sources.hpp"

namespace ct::bound {
namespace {

using sim::Job;
using sim::testing::millis;
using sim::testing::Shares;
using sim::testing::slots_in;
using ::testing::HasSubstr;

constexpr double kExact = 1e-7;

Bounds bounds_of(const truth::Platform& platform, std::vector<Job> jobs,
                 std::optional<double> cap_w = {}) {
  std::ranges::stable_sort(jobs, {}, &Job::arrival);
  const Result<Bounds> bounds = lower_bounds(platform, {.jobs = std::move(jobs)}, cap_w);
  if (!bounds) throw std::runtime_error(bounds.error().message);
  return *bounds;
}

// A group takes 1 ms whatever else runs. The device draws 10 W, and n² W more for n busy slots.
truth::Platform calm(std::uint32_t slots, std::size_t kernels = 1) {
  return sim::testing::platform_of(
      slots, kernels, [](const Share&, Shares) { return 1; },
      [](Shares mix) { return 10 + slots_in(mix) * slots_in(mix); });
}

// Kernels 2i and 2i + 1 take 1 ms together, and otherwise any kernel takes 2 ms.
truth::Platform partners(std::uint32_t slots, std::size_t kernels) {
  return sim::testing::platform_of(slots, kernels, [](const Share& own, Shares mix) {
    return std::ranges::count(mix, own.kernel ^ 1U, &Share::kernel) > 0 ? 1 : 2;
  });
}

truth::Board random_board(Rng& rng, std::size_t kernels) {
  truth::Board board{.bus_contention = rng.uniform(),
                     .bus_watts = rng.uniform(),
                     .host_contention_ms = rng.below(2) == 0 ? 0 : 0.05 * rng.uniform(),
                     .idle_watts = 1};
  while (board.kernels.size() < kernels) {
    board.kernels.push_back(
        {0.05 + rng.uniform(), rng.uniform() * rng.uniform(), 3 * rng.uniform()});
  }
  return board;
}

std::vector<Job> batch(Rng& rng, std::size_t kernels) {
  std::vector<Job> jobs;
  for (std::uint32_t k = 0; k < kernels; ++k) {
    jobs.push_back({.groups = 10'000 + rng.below(30'000), .kernel = k});
  }
  return jobs;
}

TEST(Bound, PairsKernelsThatHelpEachOther) {
  // A second together, and then 2,000 groups on two slots at 2 ms.
  const Bounds bounds =
      bounds_of(partners(2, 2), {{.groups = 1000}, {.groups = 3000, .kernel = 1}});
  EXPECT_NEAR(bounds.makespan_s, 3, kExact);
  EXPECT_TRUE(bounds.proven);
  EXPECT_FALSE(bounds.energy_j);
}

TEST(Bound, LeavesSlotsIdleWhereThatPays) {
  const truth::Platform thrashing = sim::testing::platform_of(
      4, 1, [](const Share& own, Shares) { return own.slots <= 2 ? 1 : 10; });
  EXPECT_NEAR(bounds_of(thrashing, {{.groups = 1000}}).makespan_s, 0.5, kExact);
  // Three slots at 19 W take the least energy for a group.
  const Bounds bounds = bounds_of(calm(8), {{.groups = 24'000}});
  EXPECT_NEAR(bounds.makespan_s, 3, kExact);
  EXPECT_NEAR(bounds.energy_j.value(), 8 * 19, 1e-5);
}

TEST(Bound, KeepsTheMeanPowerUnderACap) {
  const Bounds capped = bounds_of(calm(8), {{.groups = 3000}}, 12.5);  // one slot and two by turns
  EXPECT_NEAR(capped.makespan_s, 2, kExact);
  EXPECT_NEAR(capped.energy_j.value(), 25, 1e-6);
  EXPECT_NEAR(bounds_of(calm(8), {{.groups = 1000}}, 10.25).makespan_s, 4, kExact);
  // Idling until the arrival saves 3 J, which is what a second on two slots takes beyond the cap.
  EXPECT_NEAR(bounds_of(calm(8), {{.arrival = millis(3000), .groups = 2000}}, 11).makespan_s, 4,
              kExact);
  const sim::Workload one{.jobs = {{}}};
  EXPECT_THAT(lower_bounds(calm(2), one, 10).error().message, HasSubstr("10 W when idle"));
  EXPECT_THAT(lower_bounds(partners(2, 2), one, 10).error().message, HasSubstr("unknown"));
}

TEST(Bound, CountsArrivals) {
  const Bounds bounds =
      bounds_of(calm(2, 2), {{.arrival = millis(1000), .groups = 200},
                             {.arrival = millis(5000), .groups = 2000},
                             {.arrival = millis(5000), .groups = 2000, .kernel = 1},
                             {.arrival = millis(6000), .groups = 200}});
  EXPECT_NEAR(bounds.makespan_s, 7.1, kExact);
  EXPECT_NEAR(bounds.energy_j.value(), 71 + 4.4, 1e-5);  // at best, one slot at a time
}

TEST(Bound, CountsCapsWholeGroupsAndCancellations) {
  EXPECT_NEAR(bounds_of(calm(8), {{.groups = 1000, .replicas = 2}, {.groups = 100}}).makespan_s,
              0.5, kExact);
  EXPECT_NEAR(bounds_of(calm(8), {{.groups = 9}}).makespan_s, 0.002, kExact);
  const Bounds cancelled = bounds_of(calm(1), {{.groups = 9000, .cancel = millis(300)}});
  EXPECT_NEAR(cancelled.makespan_s, 0.3, kExact);
  EXPECT_NEAR(cancelled.energy_j.value(), 3, 1e-6);
  EXPECT_EQ(bounds_of(calm(1), {{.cancel = millis(0)}}).makespan_s, 0);
  EXPECT_EQ(bounds_of(calm(1), {}).energy_j, 0);
}

TEST(Bound, CopesWithWorkOfVeryDifferentSizes) {
  const Bounds bounds = bounds_of(calm(4, 2), {{.groups = 100'000'000'000}, {.kernel = 1}});
  EXPECT_NEAR(bounds.makespan_s / 2.5e7, 1, kExact);
}

TEST(Bound, GainsNothingFromSlotsBeyondThoseMeasured) {
  constexpr std::string_view kCsv = "mix,kernel,n_a,group_ms\n0,a,1,1\n1,a,2,1.6\n";
  const auto platform = truth::measured_platform(formats::source_of(kCsv), {.slots = 64});
  EXPECT_NEAR(bounds_of(platform.value(), {{.groups = 1000}}).makespan_s, 0.8, kExact);
}

TEST(Bound, SearchesWhereMixesAreTooManyToList) {
  std::vector<Job> jobs;
  for (std::uint32_t k = 0; k < 14; ++k) jobs.push_back({.groups = 1000, .kernel = k});
  const Bounds bounds = bounds_of(partners(10, 14), jobs);
  EXPECT_FALSE(bounds.proven);
  EXPECT_NEAR(bounds.makespan_s, 1.4, 1e-6);
}

TEST(Bound, NoMixOfABoardBeatsItsCeiling) {
  Rng rng(1);
  for (int trial = 0; trial < 60; ++trial) {
    const auto board = truth::behaviour_of(random_board(rng, 5));
    Space space{.slots = static_cast<std::uint32_t>(1 + rng.below(8))};
    std::vector<truth::Price> prices;
    for (std::uint32_t k = 0; k < 5; ++k) {
      space.limits.push_back({k, space.slots});
      prices.push_back({k, 1 + rng.uniform()});
    }
    const double per_watt = rng.uniform();
    const auto mixes = all_mixes(board, space);
    ASSERT_EQ(mixes->size(), space.count_mixes() + 1);
    double best = -per_watt;
    for (std::uint32_t id = 0; id < mixes->size(); ++id) {
      double profit = -per_watt * mixes->watts(id);
      for (std::size_t i = 0; i < (*mixes)[id].size(); ++i) {
        const std::uint32_t k = (*mixes)[id][i].kernel;
        profit += prices[k].per_group * mixes->speeds(id)[i] / (1e3 * mixes->group_s(k));
      }
      best = std::max(best, profit);
    }
    const double ceiling = board->most_profit(prices, per_watt, space.slots).value();
    ASSERT_GE(ceiling, best - 1e-9) << "trial " << trial;
    ASSERT_LE(ceiling + per_watt, 1.1 * (best + per_watt) + 1e-9) << "trial " << trial;
  }
}

// 10 kernels on 10 slots are searched under a ceiling, and listed where there is none.
TEST(Bound, ACeilingProvesNearlyWhatTheWholeListDoes) {
  Rng rng(2);
  for (int trial = 0; trial < 3; ++trial) {
    const auto board = truth::behaviour_of(random_board(rng, 10));
    const truth::Platform listed = sim::testing::platform_of(
        10, 10,
        [&](const Share& own, Shares mix) {
          std::array<double, 10> times{};
          board->group_ms(mix, times);
          return times[&own - mix.data()];
        },
        [&](Shares mix) { return *board->watts(mix); });
    truth::Platform searched = listed;
    searched.behaviour = board;
    const std::vector<Job> jobs = batch(rng, 10);
    const auto cap_w = trial == 0 ? std::optional(4.0) : std::nullopt;
    const Bounds exact = bounds_of(listed, jobs, cap_w);
    const Bounds bounds = bounds_of(searched, jobs, cap_w);
    EXPECT_TRUE(exact.proven && bounds.proven);
    const auto just_under_one = ::testing::AllOf(::testing::Gt(0.99), ::testing::Lt(1 + kExact));
    EXPECT_THAT(bounds.makespan_s / exact.makespan_s, just_under_one);
    EXPECT_THAT(*bounds.energy_j / *exact.energy_j, just_under_one);
  }
}

TEST(Bound, NoSimulatedRunBeatsIt) {
  Rng rng(3);
  for (int trial = 0; trial < 60; ++trial) {
    // Times and powers with no pattern, so neighbours may also help.
    const auto draw = [seed = rng.next()](Shares mix, std::uint64_t what) {
      return Rng(seed + truth::hash_of(mix) + what).uniform();
    };
    const auto slots = static_cast<std::uint32_t>(1 + rng.below(5));
    const truth::Platform platform = sim::testing::platform_of(
        slots, 3, [=](const Share& own, Shares mix) { return 0.2 + draw(mix, own.kernel); },
        [=](Shares mix) { return 5 + 20 * draw(mix, 9); });
    std::vector<Job> jobs(1 + rng.below(8));
    for (Job& job : jobs) {
      job = {.arrival = millis(trial % 2 * 40 * rng.uniform()),
             .groups = 1 + rng.below(40),
             .kernel = static_cast<std::uint32_t>(rng.below(3)),
             .replicas = static_cast<std::uint32_t>(rng.below(slots + 1))};
      if (rng.below(5) == 0) job.cancel = millis(10 * rng.uniform());
    }
    const Bounds bounds = bounds_of(platform, jobs);
    for (const char* policy : {"serial", "one-slot", "fcfs-random"}) {
      const sim::Figures run = sim::testing::run(platform, jobs, policy).figures;
      // The simulator's clock rounds to nanoseconds.
      ASSERT_GE(run.makespan_s, bounds.makespan_s * (1 - 1e-5)) << policy << " " << trial;
      ASSERT_GE(run.energy_j.value(), *bounds.energy_j * (1 - 1e-5)) << policy << " " << trial;
    }
  }
}

}  // namespace
}  // namespace ct::bound
