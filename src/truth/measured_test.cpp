#include <gmock/gmock.h>

#include <cmath>
#include <fstream>
#include <sstream>

#include "core/rng.hpp"
#include "truth/fit.hpp"
#include "truth/sources.hpp"

namespace ct::truth {
namespace {

using ::testing::Contains;
using ::testing::DoubleEq;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Shares = std::vector<Share>;

Platform platform_of(std::string_view csv, const MeasuredOptions& options = {}) {
  Result<Platform> platform = measured_platform(formats::source_of(csv), options);
  if (!platform) throw std::runtime_error(platform.error().message);
  return *platform;
}

std::string table_refusal(std::string_view csv, const MeasuredOptions& options = {}) {
  const Result<Platform> platform = measured_platform(formats::source_of(csv), options);
  return platform ? "accepted" : platform.error().message;
}

std::vector<double> measured_times(const Platform& platform, const Shares& mix) {
  std::vector<double> group_ms(mix.size());
  platform.behaviour->group_ms(mix, group_ms);
  return group_ms;
}

double watts(const Platform& platform, const Shares& mix) {
  return platform.behaviour->watts(mix).value();
}

std::string example(const std::string& name) {
  std::ostringstream text;
  text << std::ifstream(COTENANT_SOURCE_DIR "/examples/observations/" + name).rdbuf();
  return text.str();
}

Shares random_mix(Rng& rng, std::size_t kernels, std::uint64_t slots) {
  std::vector<std::uint32_t> counts(kernels);
  while (slots-- > 0) ++counts[rng.below(kernels)];
  Shares mix;
  for (std::uint32_t k = 0; k < kernels; ++k) {
    if (counts[k] > 0) mix.push_back({k, counts[k]});
  }
  return mix;
}

constexpr std::string_view kComplete = R"(mix,kernel,n_a,n_b,watts,group_ms
0,a,1,0,30,1
1,a,2,0,40,1.5
2,b,0,1,50,4
3,b,0,2,60,5
4,a,1,1,70,2
4,b,1,1,70,8
)";

TEST(Measured, AnswersFromACompleteTable) {
  const Platform platform = platform_of(kComplete);
  EXPECT_EQ(platform.slots, 2);
  EXPECT_THAT(platform.kernels, ElementsAre("a", "b"));
  EXPECT_EQ(platform.basis, "measured in 5 mixes, with no gaps");
  EXPECT_THAT(measured_times(platform, {{0, 1}, {1, 1}}), ElementsAre(2, 8));
  EXPECT_EQ(watts(platform, {{1, 2}}), 60);
  EXPECT_EQ(watts(platform, {}), 20);
  EXPECT_THAT(platform.notes, ElementsAre("idle power is extrapolated, to 20 W"));
  EXPECT_EQ(watts(platform_of(kComplete, {.idle_watts = 7}), {}), 7);
  EXPECT_EQ(platform_of(kComplete, {.slots = 1}).slots, 1);
}

TEST(Measured, TakesTheMedianOfRepeatsAndTheSumOfRails) {
  const Platform platform = platform_of(R"(mix,kernel,n_a,x_load,watts_ps,watts_pl,group_ms
0,a,1,0.1,10,1,900
1,a,1,0.2,20,2,3
2,a,1,0.3,90,3,2
3,a,1,0.3,,4,1
)");
  EXPECT_THAT(measured_times(platform, {{0, 1}}), ElementsAre(2.5));
  EXPECT_EQ(watts(platform, {{0, 1}}), 22);
  EXPECT_THAT(platform.notes, Contains(HasSubstr("power is the sum of")));
  EXPECT_THAT(platform.notes, Contains(HasSubstr("x_load")));
}

TEST(Measured, SaysWhatIsImplausible) {
  const Platform platform = platform_of(
      "mix,kernel,n_a,watts,group_ms\n0,a,1,90000,900\n1,a,1,90000,1\n", {.idle_watts = 1e5});
  EXPECT_THAT(measured_times(platform, {{0, 1}}), ElementsAre(1));
  EXPECT_THAT(platform.notes, ElementsAre(HasSubstr("same mix: line 2"), HasSubstr("in mW"),
                                          HasSubstr("above every reading")));
}

TEST(Measured, FullerMixesTakeTurns) {
  const Platform platform = platform_of(kComplete, {.slots = 4});
  EXPECT_THAT(platform.notes, Contains(HasSubstr("take turns")));
  EXPECT_THAT(measured_times(platform, {{0, 2}, {1, 2}}), ElementsAre(4, 16));
  EXPECT_THAT(measured_times(platform, {{0, 3}}), ElementsAre(DoubleEq(2.25)));
  // Two turns of a with b, and one of a with a.
  EXPECT_THAT(measured_times(platform, {{0, 2}, {1, 1}}),
              ElementsAre(DoubleEq(6 / (1 + 2 / 1.5)), DoubleEq(12)));
  EXPECT_DOUBLE_EQ(watts(platform, {{0, 2}, {1, 1}}), 60);
}

TEST(Measured, MakesDoWithOneRow) {
  const Platform platform = platform_of("mix,kernel,n_a,group_ms\n0,a,4,2\n");
  EXPECT_THAT(platform.basis, HasSubstr("too few rows"));
  EXPECT_THAT(measured_times(platform, {{0, 1}}), ElementsAre(DoubleEq(2)));
  EXPECT_FALSE(platform.behaviour->watts({}));
  EXPECT_FALSE(platform.behaviour->watts(Shares{{0, 4}}));
  EXPECT_EQ(watts(platform_of("mix,kernel,n_a,watts,group_ms\n0,a,4,9,2\n"), {{0, 2}}), 9);
}

TEST(Measured, LeavesOutAKernelWithoutRowsAndFitsAMissingRow) {
  const Platform platform = platform_of(R"(mix,kernel,n_a,n_b,n_c,group_ms
0,b,0,1,0,1
1,b,1,1,0,50
2,c,0,0,1,3
3,c,0,1,1,4
)");
  EXPECT_THAT(platform.kernels, ElementsAre("b", "c"));
  EXPECT_THAT(platform.notes, Contains("left out, as no row times them: a"));
  EXPECT_THAT(measured_times(platform, {{0, 1}}), ElementsAre(1));
  EXPECT_THAT(measured_times(platform, {{0, 1}, {1, 1}}), ElementsAre(::testing::Ge(1), 4));
}

TEST(Measured, TimesTheCommonestVariantAndSize) {
  const Platform platform = platform_of(R"(mix,kernel,variant,group_size,n_a,n_b,group_ms
0,a,slow,1,1,0,100
1,a,fast,64,1,0,50
2,a,fast,1,1,0,1
3,a,fast,1,1,1,2
3,b,,,1,1,3
4,a,slow,1,1,1,200
4,b,,,1,1,30
5,a,fast,1,2,0,1.5
)");
  EXPECT_THAT(platform.notes, Contains(HasSubstr("a as on line 4")));
  EXPECT_THAT(measured_times(platform, {{0, 1}, {1, 1}}), ElementsAre(2, 3));
}

TEST(Measured, NeedsOneDevice) {
  constexpr std::string_view kTwo = "mix,kernel,device,n_a,group_ms\n0,a,gpu,1,1\n0,a,cpu,1,9\n";
  EXPECT_THAT(table_refusal(kTwo), HasSubstr("2 devices: 'gpu', 'cpu'"));
  EXPECT_THAT(table_refusal(kTwo, {.device = "fpga"}), HasSubstr("no device 'fpga'"));
  EXPECT_THAT(measured_times(platform_of(kTwo, {.device = "CPU"}), {{0, 1}}), ElementsAre(9));
}

TEST(Measured, RefusesBadRowsAndSizes) {
  EXPECT_THAT(table_refusal("mix,kernel,n_a,group_ms\n0,a,1,1\n1,a,1,-1\n"), HasSubstr("line 3"));
  EXPECT_THAT(table_refusal(kComplete, {.slots = 5000}), HasSubstr("at most 1024 slots"));
}

TEST(Fit, PredictsMixesOfRealCardsThatItHasNotSeen) {
  for (const char* name : {"h100.csv", "h200.csv"}) {
    const std::string csv = example(name);
    const FitErrors errors =
        cross_validate(read_table(formats::source_of(csv), "").value(), kFolds);
    EXPECT_GT(errors.mixes, 700);
    EXPECT_LT(errors.time.value(), 0.06) << name;
    EXPECT_LT(errors.power.value(), 0.03) << name;
  }
}

TEST(Fit, InventsNoSpeedOrPowerBeyondWhatWasMeasured) {
  const std::string csv = example("h100.csv");
  const Table table = read_table(formats::source_of(csv), "").value();
  std::vector<double> fastest(table.kernels.size(), 1e9);
  for (std::uint32_t id = 0; id < table.mixes.size(); ++id) {
    for (std::size_t i = 0; i < table.mixes[id].size(); ++i) {
      double& least = fastest[table.mixes[id][i].kernel];
      least = std::min(least, table.group_ms[table.mixes.first_share(id) + i]);
    }
  }
  const Platform platform = platform_of(csv, {.slots = 13});
  Rng rng(1);
  for (int trial = 0; trial < 5000; ++trial) {
    const Shares mix = random_mix(rng, fastest.size(), 1 + rng.below(13));
    const std::vector<double> group_ms = measured_times(platform, mix);
    for (std::size_t i = 0; i < mix.size(); ++i) {
      ASSERT_GE(group_ms[i], fastest[mix[i].kernel] * (1 - 1e-12));
      ASSERT_LT(group_ms[i], 100);
    }
    ASSERT_GE(watts(platform, mix), watts(platform, {}));
    ASSERT_LE(watts(platform, mix), std::ranges::max(table.watts) * (1 + 1e-12));
  }
}

TEST(Fit, IgnoresAWildTiming) {
  const auto truth = [](std::uint32_t a, std::uint32_t b) { return 1 + 0.1 * a + 0.3 * b; };
  std::string csv = "mix,kernel,n_a,n_b,group_ms\n";
  for (std::uint32_t a = 1; a <= 6; ++a) {
    for (std::uint32_t b = 0; b <= 6; ++b) {
      if (a == 3 && b == 3) continue;
      const double wild = a == 3 && b == 2 ? 1000 : 1;
      csv += fmt::format("{},a,{},{},{}\n", 10 * a + b, a, b, wild * truth(a, b));
    }
  }
  const Table table = read_table(formats::source_of(csv), "").value();
  const Shares unseen = {{0, 3}, {1, 3}};
  EXPECT_NEAR(Fit(table, learning_order(table)).group_ms(unseen, unseen[0]), truth(3, 3), 0.03);
}

}  // namespace
}  // namespace ct::truth
