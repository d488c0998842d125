#include <filesystem>
#include <fstream>

#include "tests/sensors/fixture.hpp"

namespace ct::sensors {
namespace {

using Hwmon = SamplerTest;

TEST_F(Hwmon, ALoneSensorOfAnySortBecomesTheCpus) {
  for (const test::FakeTree::Files& files : std::vector<test::FakeTree::Files>{
           {{"power1_input", "12000000"}, {"power1_average", "99000000"}},
           {{"power1_average", "12000000"}},
           {{"in0_input", "2"}, {"in1_input", "5000"}, {"curr1_input", "2400"}}}) {
    const std::string chip = tree.add_hwmon("ina219", files);
    start();
    EXPECT_THAT(meters(), ElementsAre("cpu(cpu): ina219"));
    EXPECT_THAT(sampler->meters()[0].source, HasSubstr("the only power sensor"));
    EXPECT_TRUE(hears_watts(12));
    std::filesystem::remove_all(tree.path(chip));
  }
}

TEST_F(Hwmon, CountsTheEnergyOfSocketsAndNotOfTheirCores) {
  const std::string chip = tree.add_hwmon("amd_energy", {{"energy1_input", "0"},
                                                         {"energy1_label", "Ecore000"},
                                                         {"energy2_input", "5000000"},
                                                         {"energy2_label", "Esocket0"}});
  start();
  EXPECT_THAT(meters(), ElementsAre("cpu(cpu): amd_energy/Esocket0"));
  ASSERT_TRUE(hears_steps(1));
  tree.write(chip + "/energy2_input", "12000000");
  EXPECT_TRUE(hears_total(7));
}

TEST_F(Hwmon, SplitsAZcu102ByNamesAndLabels) {
  const auto rail = [](const char* microwatts, const char* label = "") {
    return test::FakeTree::Files{{"power1_input", microwatts}, {"label", label}};
  };
  tree.add_hwmon("ina226_u79", rail("3000000"));
  tree.add_hwmon("ina226_u65", rail("9000000"));
  tree.add_hwmon("ina226_u76", rail("1500000"));
  tree.add_hwmon("ina226", rail("250000", "ina226-u85"));
  tree.add_hwmon("ina226", rail("12500", "MGTAVCC"));
  start();
  EXPECT_THAT(meters(), ElementsAre("cpu(cpu): MGTRAVCC VCCPSINTFP", "fabric(): MGTAVCC VCCINT"));
  EXPECT_TRUE(hears_watts(1.75, 0));
  EXPECT_TRUE(hears_watts(3.0125, 1));
  EXPECT_THAT(sampler->notes(), ElementsAre(HasSubstr("VADJ_FMC")));
  EXPECT_THAT(heard.warnings, IsEmpty());
  start({.ignore = {"mgtavcc"}, .assign = {{"ina226_u65", "fabric"}}});
  EXPECT_THAT(meters(), Contains("fabric(): VADJ_FMC VCCINT"));
}

TEST_F(Hwmon, TakesAKriasWholeModule) {
  tree.add_hwmon("ina260_u14", {{"power1_input", "3700000"}});
  start();
  EXPECT_THAT(meters(), ElementsAre("cpu(cpu): ina260_u14"));
  EXPECT_THAT(sampler->meters()[0].source, HasSubstr("Kria"));
  EXPECT_TRUE(hears_watts(3.7));
}

TEST_F(Hwmon, LeavesSeveralUnknownRailsToTheOperator) {
  test::FakeTree::Files files{{"in1_label", "SOC"}, {"in3_enable", "0"}};
  for (const char* channel : {"1", "2", "3", "4"}) {
    files[fmt::format("in{}_input", channel)] = "5000";
    files[fmt::format("curr{}_input", channel)] = "1000";
  }
  tree.add_hwmon("ina3221", files);
  start();
  EXPECT_THAT(meters(), IsEmpty());
  EXPECT_THAT(sampler->notes(), ElementsAre(AllOf(HasSubstr("ina3221/SOC, ina3221/2 is"),
                                                  HasSubstr("sensors.assign"))));
  start({.assign = {{"ina3221", "cpu"}, {"ina3221/2", "disks"}}});
  EXPECT_THAT(meters(), ElementsAre("cpu(cpu): ina3221/SOC", "disks(): ina3221/2"));
}

TEST_F(Hwmon, CountsNoWattTwice) {
  tree.add_hwmon("amdgpu", {{"power1_average", "30000000"}});
  tree.add_hwmon("BAT0", {{"in1_input", "12000"}, {"curr1_input", "900"}});
  start();
  EXPECT_THAT(meters(), IsEmpty());
  tree.add_hwmon("power_meter", {{"device/power1_average", "310000000"}});
  start();
  EXPECT_THAT(meters(), ElementsAre("cpu(cpu): power_meter"));
  EXPECT_TRUE(hears_watts(310));
  tree.add_rapl("intel-rapl:0", "package-0");
  tree.add_hwmon("ina226", {{"power1_input", "5000000"}});
  start();
  EXPECT_THAT(meters(), ElementsAre("cpu(cpu): package-0"));
  EXPECT_THAT(sampler->notes(), UnorderedElementsAre(HasSubstr("amdgpu"), HasSubstr("power_meter"),
                                                     HasSubstr("ina226")));
  start({.assign = {{"power_meter", "cpu"}}});
  EXPECT_THAT(meters(), ElementsAre("cpu(cpu): power_meter"));
}

TEST_F(Hwmon, WarnsOnceOfMilliwattsAndTakesAScale) {
  tree.add_hwmon("ina226_u79", {{"power1_input", "1700"},
                                {"in1_input", "4"},
                                {"in2_input", "850"},
                                {"curr1_input", "2000"}});
  start();
  ASSERT_TRUE(hears_steps(8));
  EXPECT_THAT(heard.warnings,
              ElementsAre(AllOf(HasSubstr("make 1.7 W"), HasSubstr("scale: {\"VCCINT\": 1000}"))));
  start({.scale = {{"VCCINT", 1000}}});
  EXPECT_TRUE(hears_watts(1.7));
  ASSERT_TRUE(hears_steps(4));
  EXPECT_THAT(heard.warnings, IsEmpty());
}

TEST_F(Hwmon, WarnsOfImplausiblyLittleWithNothingToCheckBy) {
  tree.add_hwmon("power_meter", {{"power1_input", "250000"}});
  start();
  ASSERT_TRUE(listen_until([&] { return !heard.warnings.empty(); }));
  EXPECT_THAT(heard.warnings, ElementsAre(AllOf(HasSubstr("mW"), HasSubstr("scale"))));
}

TEST_F(Hwmon, MarksBadValuesThatAreWrittenInPlace) {
  const std::string file = tree.add_hwmon("ina226", {{"power1_input", "0"}}) + "/power1_input";
  start();
  for (const auto& [text, reason] :
       std::map<std::string, std::string>{{"-5000000", "below zero"},
                                          {"4294967295000", "cannot be right"},
                                          {"N/A\x1b", "holds 'N/A?'"},
                                          {"", "is empty"}}) {
    std::ofstream(tree.path(file)) << text;
    EXPECT_TRUE(hears_gap(reason)) << reason;
  }
  std::ofstream(tree.path(file)) << "8000000";
  EXPECT_TRUE(hears_watts(8));
}

TEST_F(Hwmon, FollowsAChipThatReturnsUnderAnotherNumber) {
  const auto plug = [&](const std::string& number, const char* name, const char* microwatts) {
    const std::string folder = tree.add(fmt::format("devices/{}/hwmon/{}", name, number),
                                        {{"name", name}, {"power1_input", microwatts}});
    std::filesystem::create_directories(tree.path("class/hwmon"));
    std::filesystem::create_symlink("../../" + folder, tree.path("class/hwmon/" + number));
  };
  plug("hwmon0", "ina260", "5000000");
  start();
  ASSERT_TRUE(hears_watts(5));
  std::filesystem::remove(tree.path("class/hwmon/hwmon0"));
  ASSERT_TRUE(hears_gap("its device is gone"));
  plug("hwmon0", "other", "70000000");
  plug("hwmon4", "ina260", "6000000");
  EXPECT_TRUE(hears_watts(6));
}

}  // namespace
}  // namespace ct::sensors
