// The simulator against answers worked out by hand.
#include "sim/simulation.hpp"

#include <gmock/gmock.h>

#include "core/rng.hpp"
#include "sched/registry.hpp"
#include "sim/meter.hpp"
#include "sim/testing/worlds.hpp"

namespace ct::sim::testing {
namespace {

using ::testing::HasSubstr;

// A group takes 1 ms, times the number of kernels that run. 10 W idle, and 5 W a slot.
truth::Platform crowded(std::uint32_t slots) {
  return platform_of(
      slots, 3, [](const truth::Share&, Shares mix) { return static_cast<double>(mix.size()); },
      [](Shares mix) { return 10 + 5 * slots_in(mix); });
}

std::vector<Job> random_jobs(std::size_t count, std::uint32_t slots) {
  Rng rng(3);
  std::vector<Job> jobs(count);
  for (Job& job : jobs) {
    job = {.arrival = millis(rng.uniform() * 300),
           .groups = 1 + rng.below(60),
           .kernel = static_cast<std::uint32_t>(rng.below(3)),
           .tenant = static_cast<std::uint32_t>(rng.below(3)),
           .replicas = static_cast<std::uint32_t>(rng.below(slots + 1)),
           .priority = static_cast<std::int32_t>(rng.below(2))};
    if (rng.below(4) == 0) job.deadline = millis(rng.uniform() * 100);
    if (rng.below(8) == 0) job.cancel = millis(rng.uniform() * 100);
  }
  std::ranges::stable_sort(jobs, {}, &Job::arrival);
  return jobs;
}

TEST(Simulation, NeverSplitsAGroup) {
  const Figures figures = run(crowded(4), {{.groups = 9}, {.groups = 4}}, "serial").figures;
  EXPECT_DOUBLE_EQ(figures.makespan_s, 0.004);
  EXPECT_DOUBLE_EQ(*figures.max_wait_s, 0.003);
  EXPECT_DOUBLE_EQ(*figures.mean_response_s, 0.0035);
  EXPECT_DOUBLE_EQ(figures.utilisation, 13.0 / 16);
}

TEST(Simulation, ChangesPaceInTheMiddleOfAGroup) {
  // Half a group alone, one beside the other in 2 ms, and the last half alone.
  const auto result = run(
      crowded(2), {{.groups = 2}, {.arrival = millis(0.5), .groups = 1, .kernel = 1}}, "one-slot");
  EXPECT_EQ(result.jobs[1].finished, millis(2.5));
  EXPECT_EQ(result.jobs[0].finished, millis(3));
  EXPECT_NEAR(*result.figures.energy_j, 15 * 0.001 + 20 * 0.002, 1e-12);
  EXPECT_NEAR(result.jobs[1].energy_j, 10 * 0.002, 1e-12);
}

TEST(Simulation, ChargesIdlePowerBetweenJobs) {
  const Figures figures = run(crowded(1), {{.arrival = millis(5000)}}, "serial").figures;
  EXPECT_NEAR(*figures.energy_j, 10 * 5 + 15 * 0.001, 1e-9);
}

TEST(Simulation, GivesNoEnergyWithoutPower) {
  const Figures figures = run(contended(2, {{}}), {{.groups = 50}}, "planner").figures;
  EXPECT_EQ(figures.jobs_done, 1);
  EXPECT_FALSE(figures.energy_j || figures.peak_watts);
}

TEST(Simulation, LoadsOneSlotAtATimeAndOnlyForAnotherKernel) {
  truth::Platform platform = crowded(2);
  platform.overheads = {.load_ms = 10, .load_watts = 100};
  // One slot works from 10 ms and the other from 20. The second job finds both loaded.
  const auto result = run(platform, {{.groups = 30}, {.groups = 10}}, "serial");
  EXPECT_EQ(result.jobs[0].finished, millis(30));
  EXPECT_EQ(result.jobs[1].finished, millis(35));
  EXPECT_EQ(result.figures.loads, 2);
  EXPECT_NEAR(*result.figures.energy_j, 10 * 0.035 + 5 * 0.040 + 100 * 0.020, 1e-9);

  platform.overheads.one_loader = false;
  EXPECT_EQ(run(platform, {{.groups = 30}}, "serial").jobs[0].finished, millis(25));
}

TEST(Simulation, GrantsTheSlotThatHoldsTheKernel) {
  std::vector<Job> jobs;
  for (std::uint32_t i = 0; i < 12; ++i) jobs.push_back({millis(10 * i), 1, i % 3});
  EXPECT_EQ(run(crowded(3), jobs, "one-slot").figures.loads, 3);
}

TEST(Simulation, ChargesForMovesAndDecisions) {
  truth::Platform platform = crowded(1);
  platform.overheads = {.move_ms = 0.25, .decision_ms = 0.5};
  EXPECT_DOUBLE_EQ(run(platform, {{}, {}}, "one-slot").figures.makespan_s, 0.0035);
}

TEST(Simulation, ChargesACancelledJobUntilItStopped) {
  for (const char* policy : {"one-slot", "planner"}) {
    const auto result =
        run(crowded(1),
            {{.groups = 1000, .priority = 1, .cancel = millis(7.5)}, {.cancel = millis(2)}, {}},
            policy);
    EXPECT_EQ(result.jobs[0].state, JobState::cancelled);
    EXPECT_EQ(result.jobs[0].groups_done, 8);
    EXPECT_EQ(result.jobs[0].held, millis(8));
    EXPECT_NEAR(result.jobs[0].energy_j, 15 * 0.008, 1e-12);
    EXPECT_EQ(result.jobs[1].finished, millis(2));
    EXPECT_FALSE(result.jobs[1].started);
    EXPECT_EQ(result.figures.jobs_cancelled, 2);
    EXPECT_DOUBLE_EQ(result.figures.makespan_s, 0.009);
  }
}

TEST(Simulation, AddsNoiseWithoutBias) {
  truth::Platform platform = crowded(1);
  platform.overheads.noise = 0.3;
  const std::vector<Job> jobs(2000);
  const double first_s = run(platform, jobs, "serial").figures.makespan_s;
  EXPECT_NEAR(first_s, 2, 0.05);
  EXPECT_NE(first_s, run(platform, jobs, "serial", {.seed = 2}).figures.makespan_s);
}

TEST(Simulation, EndsWithTheErrorOfItsWatcher) {
  const Settings settings{.on_plan = [](std::uint64_t ended) -> Result<void> {
    return ended == 0 ? Result<void>() : fail(COTENANT_CANCELLED, "enough");
  }};
  EXPECT_EQ(simulate(crowded(1), {.jobs = {{}, {}, {}}}, settings).error().message, "enough");
}

TEST(Workload, NamesTheLineOfWhatCannotRun) {
  const auto refusal = [](const formats::JobRow& row) {
    return make_workload({&row, 1}, crowded(4)).error().message;
  };
  EXPECT_THAT(refusal({.line = 7, .kernel = "sort"}), HasSubstr("line 7: formula has no kernel"));
  EXPECT_THAT(refusal({.line = 8, .kernel = "K1", .replicas = 5}),
              HasSubstr("line 8: the job asks for 5 replicas, but formula has 4 slots"));
  EXPECT_THAT(refusal({.line = 9, .kernel = "k1", .groups = 1ULL << 40U}),
              HasSubstr("line 9: too long"));
}

TEST(Meter, FindsThePeakAcrossLongStretches) {
  Meter meter;
  meter.run_until(millis(100'050), 10);
  meter.run_until(millis(101'050), 30);
  meter.run_until(millis(900'000), 10);
  EXPECT_NEAR(meter.peak_watts(), 20, 1e-9);
  EXPECT_NEAR(meter.joules(), 9020, 1e-6);
}

class EveryPolicy : public ::testing::TestWithParam<std::string_view> {};

TEST_P(EveryPolicy, KeepsTheBooksAndRepeatsExactly) {
  truth::Platform platform = crowded(5);
  platform.overheads = {.move_ms = 0.1, .load_ms = 2, .decision_ms = 0.05, .noise = 0.1};
  const std::vector<Job> jobs = random_jobs(80, platform.slots);
  const auto result = run(platform, jobs, std::string(GetParam()));
  ASSERT_EQ(result.figures.jobs_done + result.figures.jobs_cancelled, jobs.size());

  std::vector<Nanos> free_from(platform.slots);
  for (const Stay& stay : result.timeline) {
    EXPECT_GE(stay.granted, std::exchange(free_from[stay.slot], stay.released));
    EXPECT_GE(stay.granted, jobs[stay.job].arrival);
  }
  double jobs_j = 0;
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    const JobOutcome& outcome = result.jobs[i];
    EXPECT_TRUE(outcome.state == JobState::done ? outcome.groups_done == jobs[i].groups
                                                : jobs[i].cancel.has_value());
    EXPECT_LE(outcome.peak_replicas, jobs[i].replicas > 0 ? jobs[i].replicas : platform.slots);
    jobs_j += outcome.energy_j;
  }
  EXPECT_LE(jobs_j, *result.figures.energy_j);
  EXPECT_GT(jobs_j, 0.95 * *result.figures.energy_j);

  const auto again = run(platform, jobs, std::string(GetParam()));
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    EXPECT_EQ(again.jobs[i].finished, result.jobs[i].finished);
  }
}

INSTANTIATE_TEST_SUITE_P(Simulation, EveryPolicy,
                         ::testing::ValuesIn(policy_names().begin(), policy_names().end()));

}  // namespace
}  // namespace ct::sim::testing
