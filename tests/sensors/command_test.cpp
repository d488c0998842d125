// cotenant sensors, and doctor's line on power.
#include "tests/support/command.hpp"

#include "tests/sensors/fake_tree.hpp"

namespace ct::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class SensorsCommand : public CommandTest {
 protected:
  // This machine's own cards stay out of it.
  std::string output_of(const Arguments& arguments, const std::string& driver = "absent.so") const {
    const Ran ran = start(arguments, {"COTENANT_CUDA_DRIVER=" + driver,
                                      "COTENANT_NVML_LIBRARY=" + beside_tests("libfake_nvml.so")})
                        .finish();
    EXPECT_EQ(ran.exit_code, 0) << ran.err;
    return ran.out;
  }

  FakeTree tree;
};

TEST_F(SensorsCommand, SaysPlainlyThatThereIsNone) {
  EXPECT_THAT(output_of({"sensors", "--sysfs", tree.root()}), HasSubstr("energy is unavailable"));
  EXPECT_EQ(Json::parse(output_of({"sensors", "--sysfs", tree.root(), "--json"}))["meters"],
            Json::array());
}

TEST_F(SensorsCommand, ShowsMetersRailsAndTemperaturesAndNullForTheUnknown) {
  tree.add_hwmon("ina226_u76", {{"power1_input", "1500"}});
  tree.add_hwmon("ina226_u77", {{"power1_input", "250000"}});
  tree.add_hwmon("ina226_u79", {{"power1_input", "garbage"}});
  tree.add("class/thermal/thermal_zone0", {{"type", "soc"}, {"temp", "41500"}});
  const std::string config = write("c.yaml", "sensors: {scale: {ina226_u76: 1000}, ignore: nope}");
  Arguments arguments{"sensors", "--sysfs", tree.root(), "--config", config};
  EXPECT_THAT(output_of(arguments), AllOf(HasSubstr("1.750"), HasSubstr("VCCPSINTLP"),
                                          HasSubstr("gap in fabric"), HasSubstr("41.5")));
  arguments.emplace_back("--json");
  const Json report = Json::parse(output_of(arguments));
  EXPECT_EQ(report["meters"][0]["watts"], 1.75);
  EXPECT_EQ(report["meters"][0]["rails"][0], (Json{{"name", "VCCPSINTFP"}, {"watts", 1.5}}));
  for (const char* key : {"device", "watts", "most_watts"}) {
    EXPECT_TRUE(report["meters"][1].at(key).is_null()) << key;
  }
  EXPECT_EQ(report["temperatures"][0]["celsius"], 41.5);
  EXPECT_THAT(report["warnings"].dump(), HasSubstr("'nope'"));
}

TEST_F(SensorsCommand, AndDoctorFindAGpusMeter) {
  const Json report = Json::parse(
      output_of({"sensors", "--sysfs", tree.root(), "--json"}, COTENANT_FAKE_CUDA_LIBRARY));
  EXPECT_EQ(report["meters"][0]["device"], "gpu0");
  EXPECT_GT(report["meters"][0]["watts"], 0);
  EXPECT_THAT(output_of({"doctor"}, COTENANT_FAKE_CUDA_LIBRARY),
              testing::ContainsRegex("power +ok +gpu0: NVML energy counter"));
}

TEST_F(SensorsCommand, RefusesATreeThatIsNoFolder) {
  for (const std::string& root : {path("absent"), write("file", "")}) {
    EXPECT_THAT(refusal({"sensors", "--sysfs", root}),
                AllOf(HasSubstr(root), HasSubstr("no folder")));
  }
}

}  // namespace
}  // namespace ct::test
