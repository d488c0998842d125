#include "report/portrait.hpp"

#include "sim/testing/worlds.hpp"

namespace ct::report {
namespace {

// One slot, on which a job of the second kernel takes three times as long as one of the first.
Portrait portrait_of(std::size_t jobs) {
  truth::Platform platform = sim::testing::contended(1, {{.group_ms = 1}, {.group_ms = 3}});
  platform.overheads.load_ms = 0.5;
  sim::Workload workload;
  for (std::uint32_t i = 0; i < jobs; ++i) workload.jobs.push_back({.kernel = i % 2});
  Portrait portrait;
  portray(platform, workload, sim::testing::run(platform, workload.jobs, "serial"), portrait);
  return portrait;
}

TEST(Portrait, KeepsEveryLeaseOfASmallRun) {
  const Portrait portrait = portrait_of(10);
  EXPECT_EQ(portrait.leases.size(), 10);
  EXPECT_TRUE(portrait.stretches.empty());
  EXPECT_NEAR(portrait.waits_s.back(), 0.0215, 1e-6);
}

TEST(Portrait, OfALargeRunIsSmallAndKeepsEachKernelsShare) {
  const Portrait portrait = portrait_of(30'000);
  EXPECT_LT(portrait.leases.size() + portrait.stretches.at(0).size() + portrait.waits_s.size(),
            1000);
  double second_kernel = 0;
  for (const Stretch& stretch : portrait.stretches[0]) {
    EXPECT_NEAR(stretch.working, 0.8, 0.01);
    EXPECT_NEAR(stretch.loading, 0.2, 0.01);
    second_kernel += stretch.kernel;
  }
  EXPECT_NEAR(second_kernel / portrait.stretches[0].size(), 0.75, 0.01);
}

TEST(Portrait, ALongSweepOfOnePolicyHidesNoOther) {
  const auto design =
      experiment::expand({.policies = {"crow", "serial"},
                          .axes = {experiment::parse_axis("crow.alpha=0:1:0.01").value()}});
  const std::vector<std::size_t> chosen = variants_to_portray(design.value());
  EXPECT_EQ(chosen, (std::vector<std::size_t>{0, 10, 20, 30, 40, 50, 60, 70, 80, 90, 100, 101}));
}

}  // namespace
}  // namespace ct::report
