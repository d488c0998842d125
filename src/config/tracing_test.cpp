#include <gmock/gmock.h>

#include "config/config.hpp"

namespace ct::config {
namespace {

using namespace std::chrono_literals;

Result<Tracing> tracing_of(const std::string& section) {
  const auto nobody = [](std::string_view /*name*/) { return std::optional<User>(); };
  return parse("trace: " + section, nobody).map([](const Config& config) { return config.trace; });
}

TEST(TracingConfig, IsOnByDefaultAndCanBeTurnedOff) {
  EXPECT_EQ(tracing_of("").value(), Tracing{});
  EXPECT_EQ(tracing_of("{ring: 1MiB}").value().ring_bytes, 1U << 20U);
  for (const char* off : {"off", "{ring: off}", "{ring: 0}", "{ring: None}"})
    EXPECT_EQ(tracing_of(off).value().ring_bytes, 0U) << off;
}

TEST(TracingConfig, ReadsEveryKeyOfCaptures) {
  EXPECT_EQ(tracing_of("{capture: {every: 1h, on_failure: true, wait_over: 5s, power_over: 400 W, "
                       "temperature_over: 85.5°C, before: 3s, after: 0, hold_off: 0, keep: 4, "
                       "keep_size: 1KiB}}")
                .value()
                .capture,
            (Capturing{1h, true, 5s, 400, 85.5, 3s, 0s, 0s, 4, 1024}));
}

TEST(TracingConfig, RefusesWhatCouldNotWork) {
  for (const auto& [section, words] : std::vector<std::pair<std::string, std::string>>{
           {"{ring: 1KiB}", "64KiB to 1GiB"},
           {"{ring: lots}", "64KiB to 1GiB"},
           {"{every: 1h}", "under capture"},
           {"{capture: {every: 1ms}}", "at least 100ms"},
           {"{capture: {power_over: hot}}", "400W"},
           {"{capture: {temperature_over: -3}}", "85C"},
           {"{capture: {before: 0, after: 0}}", "leaves nothing"},
           {"{capture: {keep: 0}}", "keep"},
           {"{ring: off, capture: {on_failure: true}}", "captures are taken from it"}}) {
    const Result<Tracing> tracing = tracing_of(section);
    ASSERT_FALSE(tracing) << section;
    EXPECT_THAT(tracing.error().message, testing::HasSubstr(words));
  }
}

}  // namespace
}  // namespace ct::config
