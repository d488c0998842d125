#include <cstdlib>
#include <filesystem>

#include "os/process.hpp"
#include "sensors/nvml.hpp"
#include "tests/sensors/fixture.hpp"

namespace ct::sensors {
namespace {

class FakeGpus : public SamplerTest {
 protected:
  void SetUp() override {
    const auto library =
        std::filesystem::path(os::own_program()).replace_filename("libfake_nvml.so");
    ::setenv(kNvmlVariable, library.c_str(), 1);
    ::setenv("COTENANT_FAKE_NVML_WATTS", tree.path("watts").c_str(), 1);
    lack("");
    order("300");
  }

  static void lack(const char* features) { ::setenv("COTENANT_FAKE_NVML_LACKS", features, 1); }
  void order(const std::string& text) const { tree.write("watts", text); }
  bool draws(double watts, std::size_t meter = 0) { return hears_watts(watts, meter, 0.05); }

  const std::vector<Gpu> one{{"gpu0", "GPU-a"}};
};

TEST_F(FakeGpus, FollowTheirCounters) {
  start({.scale = {{"gpu2", 2}}}, {{"gpu0", "GPU-a"}, {"gpu1", "unknown"}, {"gpu2", "GPU-c"}});
  EXPECT_THAT(meters(), ElementsAre("gpu0(gpu0): gpu0", "gpu2(gpu2): gpu2"));
  EXPECT_EQ(sampler->meters()[0].most_watts, 700);
  EXPECT_THAT(sampler->notes(), ElementsAre(AllOf(HasSubstr("gpu1"), HasSubstr("Not Found"))));
  EXPECT_TRUE(draws(300));
  order("450");
  EXPECT_TRUE(draws(450));
  EXPECT_TRUE(draws(900, 1));
  EXPECT_EQ(temperatures(2).at("gpu2/die"), 45);
}

TEST_F(FakeGpus, AreSampledIfTheyHaveNoCounter) {
  for (const char* features : {"energy usage", "energy field"}) {
    lack(features);
    start({}, one);
    EXPECT_EQ(sampler->meters().at(0).source, "NVML power samples");
    EXPECT_TRUE(draws(300));
  }
  lack("energy field usage");
  start({}, one);
  EXPECT_THAT(meters(), IsEmpty());
  EXPECT_THAT(sampler->notes(), ElementsAre(HasSubstr("Not Supported")));
}

TEST_F(FakeGpus, HaveNoMeterWithoutTheLibrary) {
  ::setenv(kNvmlVariable, tree.path("absent.so").c_str(), 1);
  start({}, one);
  EXPECT_THAT(meters(), IsEmpty());
  EXPECT_THAT(sampler->notes(), ElementsAre(HasSubstr("install NVML")));
}

TEST_F(FakeGpus, OutliveTheDeathOfTheirReader) {
  start({}, one);
  ASSERT_TRUE(draws(300));
  order("300 die");
  ASSERT_TRUE(listen_until([&] { return !heard.warnings.empty(); }));
  order("300");
  EXPECT_TRUE(draws(300));
  EXPECT_THAT(heard.warnings, ElementsAre(HasSubstr("started again")));
  // The counter bridges the time without a reader. A gap, on a slow machine, blurs two more ends.
  double excess_joules = 0;
  double allowed_joules = 60;
  for (const Step& step : heard.steps) {
    if (step.joules) excess_joules += *step.joules - 300 * to_seconds(step.end - step.begin);
    if (!step.joules) allowed_joules += 60;
  }
  EXPECT_NEAR(excess_joules, 0, allowed_joules);
}

TEST_F(FakeGpus, HaveGapsWhileLost) {
  start({}, one);
  ASSERT_TRUE(draws(300));
  order("300 lost");
  EXPECT_TRUE(hears_gap("GPU is lost"));
  order("300");
  EXPECT_TRUE(draws(300));
}

TEST_F(FakeGpus, HaveGapsWhileTheDriverHangsAndHoldUpNothingElse) {
  tree.add_hwmon("ina260_u14", {{"power1_input", "4000000"}});
  start({}, one);
  ASSERT_TRUE(draws(300));
  order("300 hang");
  EXPECT_TRUE(hears_gap("not answer"));
  EXPECT_TRUE(hears_watts(4, 1));
  order("300");
  EXPECT_TRUE(draws(300));
  order("300 hang");
  sampler.reset();
}

TEST_F(FakeGpus, HaveOneMeterEachAndRuleOutTheWholeMachine) {
  tree.add_hwmon("power_meter", {{"power1_average", "900000000"}});
  tree.add_hwmon("ina226", {{"power1_input", "70000000"}});
  start({.assign = {{"ina226", "gpu1"}}}, {{"gpu0", "GPU-a"}, {"gpu1", "GPU-b"}});
  EXPECT_THAT(meters(), ElementsAre("gpu0(gpu0): gpu0", "gpu1(gpu1): ina226"));
  EXPECT_THAT(sampler->notes(), ElementsAre(HasSubstr("power_meter is left out")));
}

}  // namespace
}  // namespace ct::sensors
