#include "experiment/runner.hpp"

#include "sim/testing/worlds.hpp"

namespace ct::experiment {
namespace {

// Earlier cases are longer, so on several threads they end later.
std::vector<Case> cases_of(std::size_t count) {
  const auto platform = std::make_shared<truth::Platform>(sim::testing::contended(4, {{}}));
  std::vector<Case> cases;
  for (std::size_t i = 0; i < count; ++i) {
    const sim::Workload workload{.jobs = std::vector<sim::Job>(200 * (count - i), {.groups = 9})};
    cases.push_back({platform,
                     std::make_shared<sim::Workload>(workload),
                     {.policy = "fcfs-random", .seed = i},
                     fmt::format("case {}", i)});
  }
  return cases;
}

TEST(Runner, ThreadsChangeNeitherResultsNorTheirOrder) {
  const std::vector<Case> cases = cases_of(12);
  std::vector<std::size_t> order;
  double done = 0;
  const auto record = [&](std::size_t index, const Case&, sim::Run&) -> Result<void> {
    order.push_back(index);
    return {};
  };
  const auto advance = [&](std::size_t /*ended*/, double now) {
    EXPECT_GE(now, std::exchange(done, now));
  };
  const auto alone = run_cases(cases, {.threads = 1}).value();
  const auto spread =
      run_cases(cases, {.threads = 5, .on_progress = advance, .on_run = record, .in_order = true})
          .value();
  for (std::size_t i = 0; i < cases.size(); ++i) {
    EXPECT_EQ(order.at(i), i);
    EXPECT_EQ(spread[i].jobs_done, cases[i].workload->jobs.size());
    EXPECT_EQ(spread[i].makespan_s, alone[i].makespan_s);
  }
  EXPECT_NEAR(done, 1, 1e-9);
}

TEST(Runner, ReportsTheEarliestCaseThatFailsAndLeavesNoThreadWaiting) {
  std::vector<Case> cases = cases_of(8);
  cases[1].settings.on_plan = [](std::uint64_t ended) -> Result<void> {
    if (ended < 1300) return {};
    return fail(COTENANT_INVALID, "late");
  };
  cases[5].settings.policy = "none";
  const auto accept = [](std::size_t, const Case&, sim::Run&) { return Result<void>(); };
  for (const unsigned threads : {1, 8}) {
    const auto figures = run_cases(cases, {.threads = threads, .on_run = accept, .in_order = true});
    ASSERT_FALSE(figures);
    EXPECT_EQ(figures.error().message, "case 1: late");
  }
}

TEST(Runner, TurnsAnExceptionIntoAnError) {
  const auto result =
      for_each_index(4, 4, [](std::size_t) -> Result<void> { throw std::bad_alloc(); });
  ASSERT_FALSE(result);
  EXPECT_EQ(result.error().status, COTENANT_LIMIT);
}

}  // namespace
}  // namespace ct::experiment
