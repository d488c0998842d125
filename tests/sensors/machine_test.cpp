// Temperatures, the load, and settings that concern all sensors.
#include <filesystem>
#include <fstream>
#include <thread>

#include "os/cpu_load.hpp"
#include "sensors/selection.hpp"
#include "tests/sensors/fixture.hpp"

namespace ct::sensors {
namespace {

using Machine = SamplerTest;
using testing::DoubleNear;
using testing::Key;
using testing::Pair;

bool system_counts_load() { return os::read_cpu_ticks().value_or(os::CpuTicks{}).idle > 0; }

// How often each of the sampler's threads has gone to sleep.
std::string sleeps_of_sampler() {
  std::string counts;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    std::ifstream status(task.path() / "status");
    std::string line;
    if (!std::getline(status, line) || line != "Name:\tsensors") continue;
    while (std::getline(status, line)) {
      if (line.starts_with("voluntary_ctxt_switches")) counts += line;
    }
  }
  return counts;
}

TEST_F(Machine, ReadsEachTemperatureOnceAndWakesNoDrive) {
  tree.add_hwmon("k10temp",
                 {{"temp1_input", "61500"}, {"temp1_label", "Tctl"}, {"temp2_input", "-128000"}});
  tree.add_hwmon("cpu_thermal", {{"temp1_input", "40000"}});
  tree.add_hwmon("drivetemp", {{"temp1_input", "30000"}});
  tree.add("class/thermal/thermal_zone0", {{"type", "cpu-thermal"}, {"temp", "40000"}});
  tree.add("class/thermal/thermal_zone1", {{"type", "soc"}, {"temp", "41000"}});
  tree.add("class/thermal/thermal_zone2", {{"type", "soc"}, {"temp", "42000"}});
  tree.add("bus/iio/devices/iio:device0", {{"name", "xadc"},
                                           {"in_temp0_raw", "2600"},
                                           {"in_temp0_offset", "-2219"},
                                           {"in_temp0_scale", "123.040771484"}});
  start();
  const auto near = [](double celsius) { return DoubleNear(celsius, 0.01); };
  EXPECT_THAT(
      temperatures(5),
      ElementsAre(Pair("cpu_thermal/temp1", near(40)), Pair("k10temp/Tctl", near(61.5)),
                  Pair("soc", near(41)), Pair("soc.2", near(42)), Pair("xadc/temp0", near(46.88))));
}

TEST_F(Machine, KeepsThePackagesOfABigOne) {
  for (int package = 0; package < 2; ++package) {
    test::FakeTree::Files files;
    for (int i = 1; i <= 30; ++i) {
      files[fmt::format("temp{}_input", i)] = "50000";
      files[fmt::format("temp{}_label", i)] =
          i == 1 ? fmt::format("Package id {}", package) : fmt::format("Core {}", i);
    }
    tree.add_hwmon("coretemp", files);
  }
  start();
  EXPECT_THAT(temperatures(2),
              ElementsAre(Key("coretemp/Package id 0"), Key("coretemp/Package id 1")));
  for (int i = 0; i < 50; ++i) tree.add_hwmon("jc42", {{"temp1_input", "35000"}});
  start();
  EXPECT_THAT(temperatures(kMostThermometers),
              AllOf(testing::SizeIs(kMostThermometers), Contains(Key("coretemp/Package id 1"))));
}

TEST_F(Machine, GivesTheLoadWithEachStepOfTheCpu) {
  if (!system_counts_load()) GTEST_SKIP() << "/proc/stat counts nothing here";
  tree.add_rapl("intel-rapl:0", "package-0");
  start();
  ASSERT_TRUE(listen_until([&] { return heard.loads.size() >= 3; }));
  for (const CpuLoad& load : heard.loads) {
    EXPECT_THAT(heard.steps, Contains(AllOf(testing::Field(&Step::begin, load.begin),
                                            testing::Field(&Step::end, load.end))));
    EXPECT_LE(load.user + load.kernel, 1 + 1e-9);
    EXPECT_GT(load.processors, 0);
  }
}

TEST_F(Machine, WithNoSensorSleepsUnlessTheLoadIsWatched) {
  if (!system_counts_load()) GTEST_SKIP() << "/proc/stat counts nothing here";
  start();
  EXPECT_THAT(meters(), IsEmpty());
  const auto sleeps_on = [] {
    const std::string before = sleeps_of_sampler();
    std::this_thread::sleep_for(1200ms);
    return sleeps_of_sampler() == before;
  };
  EXPECT_TRUE(listen_until(sleeps_on));
  EXPECT_THAT(heard.loads, IsEmpty());
  sampler->watch_load(true);
  EXPECT_TRUE(listen_until([&] { return heard.loads.size() >= 3; }));
  sampler->watch_load(false);
  EXPECT_TRUE(listen_until(sleeps_on));
}

TEST_F(Machine, WarnsOfANameThatIsNoSensorAndCanIgnoreAll) {
  tree.add_rapl("intel-rapl:0", "package-0");
  start({.scale = {{"pakage-0", 2}}});
  ASSERT_TRUE(hears_steps(1));
  EXPECT_THAT(heard.warnings,
              ElementsAre("sensors.scale names 'pakage-0', which is no sensor here; there are "
                          "package-0"));
  for (const config::Sensors& settings :
       {config::Sensors{.enabled = false}, {.ignore = {"rapl"}}}) {
    start(settings);
    EXPECT_THAT(meters(), IsEmpty());
  }
}

}  // namespace
}  // namespace ct::sensors
