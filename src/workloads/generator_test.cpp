#include "workloads/generator.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <set>

#include "sim/testing/worlds.hpp"
#include "workloads/capacity.hpp"

namespace ct::workloads {
namespace {

using formats::JobRow;
using testing::ElementsAre;
using testing::HasSubstr;

template <typename T>
std::set<T> values_of(std::span<const JobRow> jobs, T JobRow::*member) {
  std::set<T> values;
  for (const JobRow& job : jobs) values.insert(job.*member);
  return values;
}

TEST(Generator, MakesTheThesisWorkloads) {
  const double gaps_ms[] = {10, 10, 100, 100, 500, 500};
  for (int n = 0; n < 6; ++n) {
    const std::vector<JobRow> jobs = generate(preset(fmt::format("W{}", n)).value()).value();
    ASSERT_EQ(jobs.size(), 20'000);
    EXPECT_NEAR(jobs.back().arrival_s * 1000 / 20'000, gaps_ms[n], 0.03 * gaps_ms[n]);
    const auto groups = values_of(jobs, &JobRow::groups);
    EXPECT_EQ(*groups.begin(), n % 2 == 0 ? 8 : 128);
    EXPECT_EQ(*groups.rbegin(), n % 2 == 0 ? 128 : 2048);
    EXPECT_THAT(values_of(jobs, &JobRow::replicas), ElementsAre(1, 2, 3, 4, 5, 6, 7, 8));
    EXPECT_EQ(values_of(jobs, &JobRow::kernel).size(), 11);
  }
  EXPECT_THAT(preset("w6").error().message, HasSubstr("W0 to W5"));
}

TEST(Generator, GrowsThePoolOfDrift) {
  const std::vector<JobRow> jobs = generate(preset("Drift").value()).value();
  ASSERT_EQ(jobs.size(), 60'000);
  const auto pool = [&](std::size_t phase) {
    return values_of(std::span(jobs).subspan(phase * 20'000, 20'000), &JobRow::kernel).size();
  };
  EXPECT_THAT((std::vector{pool(0), pool(1), pool(2)}), ElementsAre(4, 8, 11));
  EXPECT_THAT(preset("drift", {"a", "b", "c"})->pool_sizes, ElementsAre(2, 3, 3));
}

// Kolmogorov and Smirnov's test, at a level of 0.1%.
TEST(Generator, DrawsExponentialGaps) {
  const std::vector<JobRow> jobs = generate({.mean_gap_ms = 1000}).value();
  std::vector<double> gaps;
  for (std::size_t i = 1; i < jobs.size(); ++i)
    gaps.push_back(jobs[i].arrival_s - jobs[i - 1].arrival_s);
  std::ranges::sort(gaps);
  const auto count = static_cast<double>(gaps.size());
  double distance = 0;
  for (std::size_t i = 0; i < gaps.size(); ++i)
    distance = std::max(distance, std::abs(1 - std::exp(-gaps[i]) - i / count));
  EXPECT_LT(distance, 1.95 / std::sqrt(count));
}

// People cite a workload by its name and seed, so these bytes must never change.
TEST(Generator, GivesTheSameBytesEverywhere) {
  Recipe recipe = preset("W3").value();
  recipe.requests = 3;
  recipe.seed = 2;
  EXPECT_EQ(formats::write_jobs(generate(recipe).value()),
            "arrival_s,tenant,kernel,groups,replicas\n0,tenant1,merge,1616,2\n"
            "0.068155,tenant1,bulk,1019,1\n0.094774,tenant1,bulk,515,2\n");
}

TEST(Generator, LeavesOtherColumnsAloneWhenOneChanges) {
  const std::vector<JobRow> plain = generate({.requests = 1000}).value();
  std::vector<JobRow> jobs = generate({.requests = 1000,
                                       .priority = {-1, 1},
                                       .deadline_s = Range<double>{2, 3},
                                       .deadline_share = 0.25,
                                       .tenants = 2})
                                 .value();
  EXPECT_THAT(values_of(jobs, &JobRow::priority), ElementsAre(-1, 0, 1));
  EXPECT_THAT(values_of(jobs, &JobRow::tenant), ElementsAre("tenant1", "tenant2"));
  int deadlines = 0;
  for (JobRow& job : jobs) {
    if (job.deadline_s >= 2 && job.deadline_s <= 3) ++deadlines;
    job = {job.line, job.arrival_s, "tenant1", job.kernel, job.groups, job.replicas};
  }
  EXPECT_NEAR(deadlines, 250, 50);
  EXPECT_EQ(jobs, plain);
  EXPECT_NE(generate({.requests = 1000, .seed = 2}).value(), plain);
}

TEST(Generator, RefusesWhatNoFileCouldHold) {
  for (const Recipe& recipe :
       {Recipe{.requests = 0}, Recipe{.requests = formats::kMaxJobs + 1},
        Recipe{.mean_gap_ms = NAN}, Recipe{.mean_gap_ms = 1e12}, Recipe{.kernels = {"a\nb"}},
        Recipe{.pool_sizes = {12}}, Recipe{.groups = {0, 5}}, Recipe{.replicas = {4, 2}},
        Recipe{.tenants = 0}}) {
    EXPECT_FALSE(generate(recipe));
  }
}

TEST(Arrivals, KeepTheirPatternWhenStretched) {
  std::vector<JobRow> jobs = {{.arrival_s = 10}, {.arrival_s = 11}, {.arrival_s = 14}};
  ASSERT_TRUE(stretch_arrivals(jobs, 100));
  EXPECT_THAT(values_of(jobs, &JobRow::arrival_s), ElementsAre(0, 0.05, 0.2));
}

TEST(Capacity, IsThatOfTheJobsAsABatch) {
  const auto platform = sim::testing::platform_of(4, 1, [](auto, auto) { return 10.0; });
  const std::vector<JobRow> jobs(
      8, {.arrival_s = 100, .tenant = "a", .kernel = "k0", .groups = 50, .cancel_s = 0});
  const double capacity = capacity_per_s(jobs, platform, {.policy = "one-slot"}).value();
  EXPECT_NEAR(capacity, 8, 1e-6) << "four at a time, of half a second each";
  EXPECT_EQ(gap_ms_for(0.3, capacity), 416.7);
}

}  // namespace
}  // namespace ct::workloads
