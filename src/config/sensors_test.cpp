#include "config/sensors.hpp"

#include <gmock/gmock.h>

#include "config/config.hpp"

namespace ct::config {
namespace {

Result<Sensors> sensors_in(const std::string& section) {
  CT_ASSIGN(const Config config,
            parse("sensors:\n  " + section, [](std::string_view) { return std::nullopt; }));
  return config.fixed.sensors;
}

TEST(SensorSettings, AreRead) {
  EXPECT_EQ(sensors_in("").value(), Sensors{});
  EXPECT_FALSE(sensors_in("enabled: no").value().enabled);
  const Sensors expected{.ignore = {"psys", "coretemp"},
                         .scale = {{"ina226_u79", 1000}},
                         .assign = {{"ina3221/VDD_SOC", "cpu"}},
                         .cms = {{"0000:3b:00.0", 2, 0x40000}, {"0001:af:00.1", 0, 4096}}};
  EXPECT_EQ(sensors_in(R"(ignore: [psys, coretemp]
  scale: {ina226_u79: 1000}
  assign: {ina3221/VDD_SOC: CPU}
  cms:
    - {pci: "3B:00.0", bar: 2, offset: 0x40000}
    - {pci: "0001:af:00.1", offset: 4096})")
                .value(),
            expected);
}

TEST(SensorSettings, MistakesAreRefusedWithTheirLine) {
  for (const auto& [section, advice] : std::map<std::string, std::string>{
           {"scales: {a: 1}", "did you mean 'scale'"},
           {"scale: 1000", "name each sensor"},
           {"scale: {a: 0}", "write a number"},
           {"assign: {a: the cpu}", "write a device"},
           {"offset: 0", "under cms"},
           {"cms: [{pci: '3b:00.0'}]", "needs pci and offset"},
           {"cms: [{pci: '../../x', offset: 0}]", "lspci"},
           {"cms: [{pci: '3b:00.0', offset: 0x4002}]", "multiple of 0x1000"},
           {"cms: [{pci: '3b:00.0', offset: 0, bar: 6}]", "from 0 to 5"},
           {"cms: [{pci: '3b:00.0', offset: 0}, {pci: '3b:00.0', offset: 0}]", "listed already"}}) {
    const auto refused = sensors_in(section);
    ASSERT_FALSE(refused) << section;
    EXPECT_THAT(refused.error().message, testing::StartsWith("line 2"));
    EXPECT_THAT(refused.error().message, testing::HasSubstr(advice));
  }
}

}  // namespace
}  // namespace ct::config
