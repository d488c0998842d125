// The planner starts knowing nothing, and meets the baselines.
#include "sim/testing/worlds.hpp"

namespace ct::sim::testing {
namespace {

truth::Platform noisy_cores(std::uint32_t slots) {
  truth::Platform platform = contended(slots, {{0.1}, {0.2}, {0.05}, {0.4}, {0.3}, {0.1}});
  platform.overheads = {.chunk_ms = 0.6, .move_ms = 0.15, .noise = 0.2};
  return platform;
}

template <typename Figure>
double over_best_baseline(const truth::Platform& platform, const std::vector<Job>& jobs,
                          Figure figure) {
  double best = HUGE_VAL;
  for (const char* baseline : {"fcfs-random", "serial", "one-slot", "backfill", "sjf", "crow"}) {
    best = std::min(best, figure(run(platform, jobs, baseline).figures));
  }
  return figure(run(platform, jobs, "planner").figures) / best;
}

double relative_makespan(const truth::Platform& platform, const std::vector<Job>& jobs) {
  return over_best_baseline(platform, jobs, [](const Figures& run) { return run.makespan_s; });
}

TEST(Planning, BeatsEveryBaselineUnderContention) {
  // Arrival order already mixes these well, but not one long job of each kernel.
  EXPECT_LT(relative_makespan(six_kinds(), batch(60, 2000)), 0.99);
  std::vector<Job> jobs;
  for (const std::uint64_t groups : {3000, 3000, 12'000, 16'000, 2000, 12'000}) {
    const auto kind = static_cast<std::uint32_t>(jobs.size());
    jobs.push_back({.groups = groups, .kernel = kind, .tenant = kind});
  }
  EXPECT_LT(relative_makespan(six_kinds(), jobs), 0.85);
}

TEST(Planning, DoesNotLeaveTheAwkwardKernelForLast) {
  // k0 is as fast on one slot as on all, so 1 + 3 slots end both in 2 s. Running k1 first, which
  // is the fastest mix, would take 3.5 s.
  const truth::Platform platform = contended(4, {{.group_ms = 1, .memory = 1}, {.group_ms = 1}});
  const auto result = run(platform, {{.groups = 6000, .kernel = 1}, {.groups = 2000}}, "planner");
  EXPECT_LT(result.figures.makespan_s, 2 * 1.03);
}

TEST(Planning, KeepsEnemiesApart) {
  const truth::Platform platform = platform_of(4, 3, [](const truth::Share&, Shares mix) {
    return 0.2 * static_cast<double>(mix.size() * mix.size());
  });
  std::vector<Job> jobs;
  for (std::uint32_t i = 0; i < 12; ++i) jobs.push_back({.groups = 5000, .kernel = i % 3});
  EXPECT_LT(run(platform, jobs, "planner").figures.makespan_s, 3 * 1.03);
}

TEST(Planning, LosesNothingWhereThereIsNothingToWin) {
  EXPECT_LT(relative_makespan(noisy_cores(2), batch(40, 400)), 1.02);
  EXPECT_LT(relative_makespan(noisy_cores(8), batch(60, 1000)), 1.02);
}

TEST(Planning, FillsALargeDevice) {
  truth::Platform platform = noisy_cores(256);
  platform.overheads.chunk_ms = 2;
  EXPECT_LT(relative_makespan(platform, batch(12, 100'000)), 1.02);
}

TEST(Planning, CopesWithMoreKernelsThanOneSearchHolds) {
  const truth::Platform platform = contended(8, std::vector<Appetite>(50));
  std::vector<Job> jobs;
  for (std::uint32_t i = 0; i < 100; ++i) jobs.push_back({.groups = 400, .kernel = i % 50});
  EXPECT_LT(run(platform, jobs, "planner").figures.makespan_s, 1 * 1.02);
}

TEST(Planning, MakesRoomAmongMoreRunningKernelsThanOneSearchHolds) {
  const truth::Platform platform = contended(40, std::vector<Appetite>(41));
  std::vector<Job> jobs;
  for (std::uint32_t i = 0; i < 40; ++i)
    jobs.push_back({.groups = 500, .kernel = i, .replicas = 1});
  jobs.push_back(
      {.arrival = millis(50), .groups = 3500, .kernel = 40, .replicas = 35, .priority = 1});
  EXPECT_LT(run(platform, jobs, "planner").jobs.back().finished, millis(75));
}

TEST(Planning, GivesANewClientATurnBehindMoreKernelsThanOneSearchHolds) {
  const truth::Platform platform = contended(8, std::vector<Appetite>(41));
  std::vector<Job> jobs;
  for (std::uint32_t i = 0; i < 40; ++i) jobs.push_back({.groups = 2000, .kernel = i});
  jobs.push_back({.arrival = millis(100), .kernel = 40, .tenant = 1});
  EXPECT_LT(run(platform, jobs, "planner").jobs.back().finished, millis(110));
}

TEST(Planning, PlansWellBesideASlotThatIsStuckInOneGroup) {
  const truth::Platform platform =
      contended(5, {{.group_ms = 1, .memory = 1}, {.group_ms = 1}, {.group_ms = 60'000}});
  const auto result = run(platform,
                          {{.kernel = 2, .cancel = millis(1)},
                           {.arrival = millis(10), .groups = 6000, .kernel = 1},
                           {.arrival = millis(10), .groups = 2000}},
                          "planner");
  EXPECT_LT(std::max(result.jobs[1].finished, result.jobs[2].finished), millis(2100));
}

TEST(Planning, LeavesALoneJobOnAllSlotsThroughNoise) {
  for (std::uint64_t seed = 1; seed <= 5; ++seed) {
    const auto result = run(noisy_cores(2), {{.groups = 40'000}}, "planner", {.seed = seed});
    EXPECT_LT(result.figures.makespan_s, 2 * 1.015) << "seed " << seed;
    EXPECT_LE(result.figures.grants, 4) << "it may try one slot, but not often; seed " << seed;
  }
}

TEST(Planning, FindsThatFewerSlotsThrashACacheLess) {
  const truth::Platform platform = platform_of(8, 1, [](const truth::Share& own, Shares) {
    return own.slots <= 4 ? 0.2 : 0.2 * std::pow(own.slots / 4.0, 3);
  });
  // Four slots take 2 s, and eight 8 s.
  EXPECT_LT(run(platform, {{.groups = 40'000}}, "planner").figures.makespan_s, 2 * 1.1);
}

TEST(Planning, StartsALongJobThatIsCappedEarly) {
  std::vector<Job> jobs(30, {.groups = 500});
  jobs.push_back({.groups = 5000, .replicas = 1});
  // Started last, it would end after 1.75 s.
  EXPECT_LT(run(contended(4, {{}}), jobs, "planner").figures.makespan_s, 1 * 1.04);
}

TEST(Planning, LoadsRarelyWhereLoadsAreSlow) {
  truth::Platform platform = six_kinds();
  const std::vector<Job> jobs = batch(120, 700);
  const Figures free_loads = run(platform, jobs, "planner").figures;
  platform.overheads.load_ms = 8;
  EXPECT_LT(run(platform, jobs, "planner").figures.loads, free_loads.loads / 2);
  EXPECT_LT(relative_makespan(platform, jobs), 1.0);
}

TEST(Planning, WidensAJobWhoseFirstGroupOutlastsTheGuess) {
  // At first its four groups seem to be less work than one load.
  truth::Platform platform = contended(4, {{.group_ms = 1}, {.group_ms = 10'000}});
  platform.overheads.load_ms = 20;
  const auto result = run(
      platform, {{.groups = 400}, {.arrival = millis(1000), .groups = 4, .kernel = 1}}, "planner");
  EXPECT_LT(result.jobs[1].finished, millis(11'500));
}

TEST(Planning, DoesMoreThanLoadWhereEveryClientIsOverdue) {
  truth::Platform platform = contended(8, std::vector<Appetite>(3, {.group_ms = 1}));
  platform.overheads.load_ms = 10;
  std::vector<Job> jobs;
  for (std::uint32_t i = 0; i < 30; ++i)
    jobs.push_back({.groups = 1000, .kernel = i % 3, .tenant = i});
  EXPECT_LT(run(platform, jobs, "planner", {.wait_bound = millis(100)}).figures.makespan_s,
            3.75 * 1.15);
}

TEST(Planning, RespondsSoonerThanEveryBaselineToSteadyArrivals) {
  std::vector<Job> jobs = batch(200, 400);
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    jobs[i].arrival = millis(16 * static_cast<double>(i));
  }
  const auto response = [](const Figures& run) { return *run.mean_response_s; };
  EXPECT_LT(over_best_baseline(six_kinds(), jobs, response), 1.0);
}

TEST(Planning, ServesAShortJobPromptly) {
  std::vector<Job> jobs = batch(12, 5000);
  jobs.push_back({.arrival = millis(300), .groups = 3, .kernel = 2});
  EXPECT_LT(run(six_kinds(), jobs, "planner").jobs.back().finished, millis(306));
}

TEST(Planning, KeepsEveryClientProgressing) {
  // Each newer job is nearer its end than the first, so the first would always be put off.
  std::vector<Job> jobs{{.groups = 500, .tenant = 1}};
  jobs.resize(101, {.groups = 300});
  const auto result = run(noisy_cores(1), jobs, "planner");
  EXPECT_LT(to_seconds(result.jobs[0].finished), result.figures.makespan_s / 3);
}

}  // namespace
}  // namespace ct::sim::testing
