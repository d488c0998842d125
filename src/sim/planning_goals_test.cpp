// The planner's objectives, power cap, priorities and deadlines, from a cold start.
#include <gmock/gmock.h>

#include "sched/registry.hpp"
#include "sim/testing/worlds.hpp"

namespace ct::sim::testing {
namespace {

using ::testing::HasSubstr;

// 4 slots that do not disturb each other, on which a group takes 1 ms.
truth::Platform plain(PowerRule power = {}) {
  return contended(4, std::vector<Appetite>(3, {.group_ms = 1}), std::move(power));
}

TEST(Objective, ResponseRunsTheShortestFirst) {
  // In that order they end after 0.1, 0.3, 0.7 and 1.5 s.
  const std::vector<Job> jobs{{.groups = 3200},
                              {.groups = 1600, .kernel = 1},
                              {.groups = 800, .kernel = 2},
                              {.groups = 400, .kernel = 1}};
  EXPECT_LT(run(plain(), jobs, "planner:objective=response").figures.mean_response_s, 0.65 * 1.03);
}

TEST(Objective, MakespanAndResponseEachWinTheirOwnFigure) {
  const std::vector<Job> jobs = batch(60, 2000);
  const Figures soonest = run(six_kinds(), jobs, "planner:objective=makespan").figures;
  const Figures promptest = run(six_kinds(), jobs, "planner:objective=response").figures;
  EXPECT_LT(soonest.makespan_s, promptest.makespan_s);
  EXPECT_LT(*promptest.mean_response_s, 0.9 * *soonest.mean_response_s);
}

TEST(Objective, EnergyLeavesSlotsIdleThatCostMoreThanTheyDo) {
  // A group takes 50, 40, 43 and 50 mJ on 1 to 4 slots.
  const auto platform = plain([](Shares mix) { return 40 + 10 * std::pow(slots_in(mix), 2); });
  const std::vector<Job> jobs(10, {.groups = 1000});
  EXPECT_LT(run(platform, jobs, "planner:objective=energy").figures.energy_j, 400 * 1.03);
  EXPECT_GT(run(platform, jobs, "planner").figures.energy_j, 490);
}

TEST(Objective, EnergyIsMakespanWherePowerIsUnknown) {
  const auto result = run(plain(), {{.groups = 4000}}, "planner:objective=energy:power_cap=1");
  EXPECT_LT(result.figures.makespan_s, 1.02);
}

TEST(Objective, MistakenSettingsAreNamed) {
  EXPECT_THAT(make_policy("planner:objective=speed").error().message, HasSubstr("makespan"));
  EXPECT_THAT(make_policy("planner:power_cap=0").error().message, HasSubstr("power_cap"));
  EXPECT_THAT(make_policy("planner:cap=300").error().message, HasSubstr("'cap'"));
}

TEST(PowerCap, IsUsedUpButNotExceeded) {
  const auto platform = plain([](Shares mix) { return 50 + 50 * slots_in(mix); });
  // The last two are below what one slot draws, so the device must rest in between.
  for (const double cap : {200, 175, 90, 53}) {
    for (std::uint64_t seed = 1; seed <= 6; ++seed) {
      SCOPED_TRACE(::testing::Message() << cap << " W, seed " << seed);
      const Figures figures = run(platform, {{.groups = 10'000}},
                                  "planner:power_cap=" + std::to_string(cap), {.seed = seed})
                                  .figures;
      EXPECT_LT(figures.peak_watts, cap * 1.021);
      EXPECT_LT(figures.makespan_s, 10 / ((cap - 50) / 50) * 1.03);
    }
  }
}

TEST(PowerCap, HoldsOnAverageWhereGroupsAreLong) {
  const auto platform =
      contended(8, {{.group_ms = 300}}, [](Shares mix) { return 100 + 30 * slots_in(mix); });
  const Figures figures = run(platform, {{.groups = 200}}, "planner:power_cap=175").figures;
  EXPECT_LT(*figures.energy_j / figures.makespan_s, 175 * 1.01);
  EXPECT_LT(figures.makespan_s, 24 * 1.1);
}

TEST(PowerCap, ThatIsNeverReachedLeavesLowerPrioritiesTheirSlots) {
  const auto result =
      run(plain([](Shares mix) { return 50 + 50 * slots_in(mix); }),
          {{.groups = 1000, .replicas = 1, .priority = 1}, {.groups = 3000, .kernel = 1}},
          "planner:power_cap=1000");
  EXPECT_LT(result.figures.makespan_s, 1.02);
}

TEST(PowerCap, HoldsAcrossPriorities) {
  const auto platform = plain([](Shares mix) { return 50 + 50 * slots_in(mix); });
  std::vector<Job> jobs;
  for (std::uint32_t i = 0; i < 12; ++i) {
    jobs.push_back({.groups = 1000,
                    .kernel = i % 3,
                    .replicas = 1,
                    .priority = static_cast<std::int32_t>(i / 2)});
  }
  const Figures figures = run(platform, jobs, "planner:power_cap=200").figures;
  EXPECT_LT(figures.peak_watts, 200 * 1.021);
  EXPECT_LT(figures.makespan_s, 5)
      << "three slots take 4 s, but the last two jobs can use only two";
}

TEST(Priority, AHigherOneTakesTheDevice) {
  const auto result =
      run(plain(),
          {{.groups = 8000}, {.arrival = millis(500), .groups = 400, .kernel = 1, .priority = 1}},
          "planner");
  EXPECT_LT(result.jobs[1].finished, millis(610));
  EXPECT_LT(result.figures.makespan_s, 2.1 * 1.02);
  EXPECT_NEAR(to_millis(result.jobs[0].paused), 100, 10);
  EXPECT_EQ(result.jobs[1].paused, Nanos{});
}

TEST(Priority, ALowerOneGetsTheSlotsLeftOver) {
  const auto result =
      run(plain(), {{.groups = 1000, .replicas = 1, .priority = 1}, {.groups = 3000, .kernel = 1}},
          "planner");
  EXPECT_LT(result.figures.makespan_s, 1.02);
}

TEST(Priority, TheLowestStillStartsWithinTheBoundOnWaiting) {
  std::vector<Job> jobs(20, {.groups = 1000, .priority = 1});
  jobs.push_back({.groups = 10, .tenant = 1});
  const auto result = run(plain(), jobs, "planner", {.wait_bound = millis(1000)});
  EXPECT_GT(result.jobs.back().started, millis(990));
  EXPECT_LT(result.jobs.back().started, millis(1010));
}

TEST(Priority, AnOverdueJobKeepsItsSlotThroughASlowLoad) {
  truth::Platform platform = plain();
  platform.overheads.load_ms = 150;
  const auto result =
      run(platform, {{.groups = 40'000, .priority = 1}, {.groups = 10, .kernel = 1, .tenant = 1}},
          "planner", {.wait_bound = millis(1000)});
  EXPECT_LT(result.jobs[1].finished, millis(1200));
}

TEST(Deadline, PullsALongJobAheadAtLittleCost) {
  std::vector<Job> jobs = batch(60, 1000);
  jobs.push_back({.groups = 3000, .kernel = 2});
  const auto without = run(six_kinds(), jobs, "planner");
  ASSERT_GT(without.jobs.back().finished, millis(800));
  jobs.back().deadline = millis(400);
  const auto with = run(six_kinds(), jobs, "planner");
  EXPECT_EQ(with.figures.deadlines_missed, 0);
  EXPECT_LT(with.figures.makespan_s, 1.1 * without.figures.makespan_s);
}

TEST(Deadline, AllAreMetWhereTheEarliestFirstHasSlack) {
  for (const double slack : {1.15, 1.5, 3.0}) {
    Rng rng(9);
    std::vector<Job> jobs;
    for (double due_ms = 20; jobs.size() < 300;) {
      const std::uint64_t groups = 4 * (5 + rng.below(50));
      due_ms += slack * static_cast<double>(groups) / 4;
      jobs.push_back({.groups = groups,
                      .kernel = static_cast<std::uint32_t>(rng.below(3)),
                      .deadline = millis(due_ms)});
    }
    std::ranges::reverse(jobs);
    jobs.resize(400, {.groups = 20});
    EXPECT_EQ(run(plain(), jobs, "planner").figures.deadlines_missed, 0) << slack;
  }
}

TEST(Deadline, ManyThatFallDueTogetherAreStartedInTime) {
  std::vector<Job> jobs(400, {.groups = 20, .kernel = 1});
  jobs.resize(600, {.groups = 40, .deadline = millis(2500)});
  EXPECT_EQ(run(plain(), jobs, "planner:objective=response").figures.deadlines_missed, 0);
}

TEST(Deadline, OneThatCannotBeMetDoesNotSinkTheOthers) {
  const auto result = run(plain(),
                          {{.groups = 8000, .deadline = millis(500)},
                           {.groups = 2000, .kernel = 1, .deadline = millis(600)},
                           {.groups = 100, .kernel = 2}},
                          "planner");
  EXPECT_EQ(result.figures.deadlines_missed, 1);
  EXPECT_LT(result.jobs[1].finished, millis(600));
}

TEST(Deadline, IsMetOnACappedJob) {
  std::vector<Job> jobs(40, {.groups = 200});
  jobs.push_back({.groups = 900, .kernel = 1, .replicas = 1, .deadline = millis(1000)});
  const Figures figures = run(plain(), jobs, "planner:objective=response").figures;
  EXPECT_EQ(figures.deadlines_missed, 0);
  EXPECT_LT(figures.makespan_s, 8.9 / 4 * 1.02);
}

TEST(Deadline, DoesNotOutrankAPriority) {
  const auto result =
      run(plain(), {{.groups = 400, .deadline = millis(150)}, {.groups = 2000, .priority = 1}},
          "planner");
  EXPECT_LT(result.jobs[1].finished, millis(510));
  EXPECT_EQ(result.figures.deadlines_missed, 1);
}

}  // namespace
}  // namespace ct::sim::testing
