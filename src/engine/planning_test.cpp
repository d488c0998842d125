// The whole loop in simulation: the planner starts knowing nothing, and meets the baselines.
#include <gmock/gmock.h>

#include "engine/testing/contention.hpp"

namespace ct::testing {
namespace {

using ::testing::IsEmpty;

World contended() {
  return {.truth = contention({{.group_ms = 0.15, .memory = 0.5},
                               {.group_ms = 0.2, .memory = 0.4},
                               {.group_ms = 0.4},
                               {.group_ms = 0.3},
                               {.group_ms = 0.4, .bus = 0.7},
                               {.group_ms = 0.2, .memory = 0.05, .latency = 2}})};
}

World noisy_cores() {
  return {.slots = 2,
          .truth = contention({{0.1}, {0.2}, {0.05}, {0.4}, {0.3}, {0.1}}),
          .move_ms = 0.15,
          .noise = 0.3,
          .stall_probability = 0.03};
}

std::vector<Arrival> batch(std::uint64_t jobs, std::uint64_t most_groups) {
  Rng rng(5);
  std::vector<Arrival> arrivals(jobs);
  for (std::uint64_t i = 0; i < jobs; ++i) {
    arrivals[i].job = {.client = ClientId{i % 3},
                       .work = WorkKey{rng.below(6)},
                       .groups = 50 + rng.below(most_groups)};
  }
  return arrivals;
}

std::unique_ptr<Simulator> run(const World& world, std::string_view policy,
                               const std::vector<Arrival>& arrivals) {
  auto simulator = std::make_unique<Simulator>(world, policy);
  simulator->run(arrivals);
  EXPECT_THAT(simulator->referee().violations(), IsEmpty());
  EXPECT_EQ(simulator->referee().unfinished(), 0);
  return simulator;
}

// Over the best baseline's.
double relative_makespan(const World& world, const std::vector<Arrival>& arrivals) {
  double best_ms = HUGE_VAL;
  for (const std::string_view baseline : {"fcfs-random", "serial", "one-slot"}) {
    best_ms = std::min(best_ms, run(world, baseline, arrivals)->makespan_ms());
  }
  const double ratio = run(world, "planner", arrivals)->makespan_ms() / best_ms;
  ::testing::Test::RecordProperty("relative_makespan", std::to_string(ratio));
  return ratio;
}

TEST(Planning, BeatsEveryBaselineUnderContention) {
  // Arrival order already mixes these kinds well: no schedule gets much under 0.85.
  EXPECT_LT(relative_makespan(contended(), batch(60, 700)), 0.96);
}

TEST(Planning, BeatsEveryBaselineWithOneJobForEachTenant) {
  const World world = contended();
  std::vector<Arrival> arrivals;
  for (std::uint64_t kind = 0; kind < 6; ++kind) {
    const WorkKey work{kind};
    const auto groups = static_cast<std::uint64_t>(8 * 200 / world.truth(work, {{work, 8}}));
    arrivals.push_back({.job = {.client = ClientId{kind}, .work = work, .groups = groups}});
  }
  EXPECT_LT(relative_makespan(world, arrivals), 0.85);
}

TEST(Planning, LosesNothingWhereThereIsNothingToWin) {
  EXPECT_LT(relative_makespan(noisy_cores(), batch(40, 400)), 1.02);
}

TEST(Planning, LosesNothingOnManyIndependentSlots) {
  World world = noisy_cores();
  world.slots = 8;
  EXPECT_LT(relative_makespan(world, batch(60, 1000)), 1.02);
}

TEST(Planning, RespondsNoSlowerThanOneSlotToSteadyArrivals) {
  std::vector<Arrival> arrivals = batch(80, 400);
  for (std::size_t i = 0; i < arrivals.size(); ++i)
    arrivals[i].at_ms = 14.0 * static_cast<double>(i);
  EXPECT_LT(run(contended(), "planner", arrivals)->mean_response_ms(),
            run(contended(), "one-slot", arrivals)->mean_response_ms());
}

TEST(Planning, LeavesALoneJobOnAllSlotsThroughNoise) {
  for (std::uint64_t seed = 1; seed <= 5; ++seed) {
    World world = noisy_cores();
    world.seed = seed;
    // Other programs come and go, and make everything three times slower for a while.
    world.truth = [chunks = 0](WorkKey /*work*/, const Mix& /*mix*/) mutable {
      return ++chunks / 200 % 2 == 0 ? 0.3 : 0.1;
    };
    world.chunk_ms = 1;
    const auto result = run(world, "planner", {{.job = {.groups = 10'000}}});
    EXPECT_EQ(result->referee().job(1).most_held, 2) << "seed " << seed;
    EXPECT_EQ(result->referee().revocations(), 0) << "seed " << seed;
  }
}

TEST(Planning, IdlesSlotsOnceItKnowsThatTheyThrashACache) {
  const World world{.truth = [](WorkKey /*work*/, const Mix& mix) {
    return mix.front().slots <= 4 ? 0.2 : 0.2 * std::pow(mix.front().slots / 4.0, 3);
  }};
  // The first job shows what four slots do. They would take 1000 ms for the second; eight, 4000.
  const auto result =
      run(world, "planner", {{0, {.groups = 1000, .max_replicas = 4}}, {100, {.groups = 20'000}}});
  EXPECT_LT(result->response_ms(2), 1200);
}

TEST(Planning, ServesAShortJobPromptly) {
  std::vector<Arrival> arrivals = batch(12, 5000);
  arrivals.push_back({300, {.client = arrivals[0].job.client, .work = WorkKey{2}, .groups = 3}});
  EXPECT_LT(run(contended(), "planner", arrivals)->response_ms(arrivals.size()), 6);
}

TEST(Planning, KeepsEveryClientProgressing) {
  // Each newer job is nearer its end than the first, so the first would always be put off.
  std::vector<Arrival> arrivals{{.job = {.client = ClientId{1}, .groups = 500}}};
  arrivals.resize(101, {.job = {.groups = 300}});
  World world = noisy_cores();
  world.slots = 1;
  const auto result = run(world, "planner", arrivals);
  EXPECT_LT(result->response_ms(1), result->makespan_ms() / 3);
}

TEST(Planning, FillsALargeDevice) {
  World world = noisy_cores();
  world.slots = 256;
  world.stall_probability = 0;
  world.chunk_ms = 2;
  EXPECT_LT(relative_makespan(world, batch(12, 20'000)), 1.02);
}

}  // namespace
}  // namespace ct::testing
