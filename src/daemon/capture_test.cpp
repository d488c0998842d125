#include <gmock/gmock.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <cmath>
#include <csignal>
#include <filesystem>

#include "daemon/capture_schedule.hpp"
#include "daemon/capture_store.hpp"
#include "os/file.hpp"

namespace ct::daemon {
namespace {

using namespace std::chrono_literals;
using trace::Quantity;

TEST(CaptureSchedule, WantsNoWakeUpUnlessItIsConfigured) {
  CaptureSchedule schedule;
  schedule.configure({}, 0s);
  schedule.job_failed(JobId{1}, 1s);
  schedule.job_waited(JobId{1}, 0s, 1h);
  schedule.measured(Quantity::power, "gpu0", 1s, 1e6);
  EXPECT_FALSE(schedule.next_deadline());
}

TEST(CaptureSchedule, TakesAWindowAroundATriggerAndThenHoldsOff) {
  CaptureSchedule schedule;
  schedule.configure({.on_failure = true, .before = 3s, .after = 2s, .hold_off = 60s}, 0s);
  schedule.job_failed(JobId{7}, 10s);
  schedule.job_failed(JobId{8}, 11s);
  EXPECT_EQ(schedule.next_deadline(), 12s);
  EXPECT_FALSE(schedule.take_due(11s));
  EXPECT_THAT(schedule.take_due(13s).value(),
              testing::FieldsAre("failure", testing::FieldsAre(10s, "job 7 failed"), 7s, 12s));
  schedule.job_failed(JobId{9}, 69s);
  EXPECT_FALSE(schedule.next_deadline());
  schedule.job_failed(JobId{10}, 70s);
  EXPECT_EQ(schedule.next_deadline(), 72s);
}

TEST(CaptureSchedule, IsTriggeredByCrossingAThresholdAndNotByStayingOverIt) {
  CaptureSchedule schedule;
  schedule.configure({.power_over_w = 400, .temperature_over_c = 80, .after = 0s, .hold_off = 0s},
                     0s);
  Nanos now{};
  const auto cause = [&](Quantity quantity, double value) {
    schedule.measured(quantity, "gpu0", now += 1s, value);
    return schedule.take_due(now).value_or(CaptureSchedule::Order{}).cause.text;
  };
  EXPECT_EQ(cause(Quantity::power, 400), "");
  EXPECT_EQ(cause(Quantity::rail_power, 500), "");
  EXPECT_EQ(cause(Quantity::power, 401), "gpu0 reached 401.0 W");
  for (const double watts : {double{NAN}, 500.0, 300.0})
    EXPECT_EQ(cause(Quantity::power, watts), "");
  EXPECT_EQ(cause(Quantity::temperature, 81), "gpu0 reached 81.0 °C");
  EXPECT_EQ(cause(Quantity::power, 450), "gpu0 reached 450.0 W");
}

TEST(CaptureSchedule, KeepsItsBeatThroughReloadsAndDelays) {
  CaptureSchedule schedule;
  schedule.configure({.every = 60s}, 0s);
  schedule.configure({.every = 60s, .keep = 3}, 30s);
  EXPECT_EQ(schedule.next_deadline(), 60s);
  EXPECT_THAT(schedule.take_due(190s).value(),
              testing::FieldsAre("periodic", testing::_, 168s, 180s));
  EXPECT_EQ(schedule.next_deadline(), 240s);
  schedule.configure({}, 200s);
  EXPECT_FALSE(schedule.next_deadline());
}

TEST(CaptureStore, KeepsTheLatestWithinItsLimitsForItsUserAlone) {
  const auto state = os::TempFolder::create().value();
  const CaptureStore store(state.path());
  const auto ids = [&] {
    std::string text;
    for (const trace::StoredCapture& capture : store.list()) text += std::to_string(capture.id);
    return text;
  };
  const config::Capturing limits{.keep = 3, .keep_bytes = 100};
  for (int i = 0; i < 5; ++i) ASSERT_TRUE(store.add("wait", "0123456789", limits));
  EXPECT_EQ(ids(), "345");
  ASSERT_TRUE(os::write_file(state.path() + "/traces/1-mine.trace", {"kept"}));
  ASSERT_TRUE(store.add("power", std::string(85, 'x'), limits));
  EXPECT_THAT(store.add("power", std::string(101, 'x'), limits).error().message,
              testing::HasSubstr("keep_size"));
  EXPECT_EQ(ids(), "56");
  EXPECT_EQ(os::read_file(state.path() + "/traces/1-mine.trace", 10).value(), "kept");

  EXPECT_EQ(store.read_piece(5, 7).value(), "789");
  EXPECT_EQ(store.read_piece(4, 0).error().status, COTENANT_NOT_FOUND);
  for (const char* name : {"/traces", "/traces/000006-power.trace"}) {
    struct stat status {};
    ASSERT_EQ(::stat((state.path() + name).c_str(), &status), 0);
    EXPECT_EQ(status.st_mode & 077U, 0U) << name;
  }
}

TEST(CaptureStore, LosesNothingWhenAFileCannotBeWrittenWhole) {
  const auto state = os::TempFolder::create().value();
  const CaptureStore store(state.path());
  ASSERT_TRUE(store.add("wait", "first", {.keep = 1}));
  rlimit usual{};
  ::getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit full{10, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  ::setrlimit(RLIMIT_FSIZE, &full);
  const Result<void> added = store.add("wait", std::string(100, 'x'), {.keep = 1});
  ::setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);
  EXPECT_FALSE(added);
  EXPECT_EQ(store.read_piece(1, 0).value(), "first");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(state.path() + "/traces"), {}), 1);
}

}  // namespace
}  // namespace ct::daemon
