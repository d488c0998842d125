#include "sensors/tally.hpp"

#include <gmock/gmock.h>

#include "sensors/suspension.hpp"

namespace ct::sensors {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

const Rail kPackage{.name = "package", .counts_energy = true, .wrap_joules = 262'000};

class TallyOf {
 public:
  explicit TallyOf(const std::vector<Rail>& rails) : tally(0, rails) {}

  std::optional<Step> read(const std::vector<Result<double>>& values, Nanos after = 100ms) {
    tally.add(now_ += after, values);
    std::optional<Step> step = tally.close();
    if (!step) return step;
    EXPECT_EQ(step->begin, end_.value_or(step->begin));
    EXPECT_EQ(step->joules.has_value(), step->gap.empty());
    end_ = step->end;
    return step;
  }
  double joules(const std::vector<Result<double>>& values, Nanos after = 100ms) {
    return read(values, after).value().joules.value();
  }

  Tally tally;

 private:
  Nanos now_{};
  std::optional<Nanos> end_;
};

Result<double> unreadable() { return fail(COTENANT_SYSTEM, "it is busy"); }

TEST(Tally, WaitsAWhileForACounterThatMovesSeldom) {
  TallyOf meter({kPackage});
  for (int read = 0; read < 10; ++read) EXPECT_FALSE(meter.read({100}));
  const Step step = meter.read({120}).value();
  EXPECT_EQ(step.joules, 20);
  EXPECT_EQ(step.end - step.begin, 1s);
  EXPECT_EQ(meter.joules({120}, 2s), 0);
}

TEST(Tally, AddsTheRangeOnceWhenACounterWraps) {
  TallyOf meter({kPackage});
  EXPECT_FALSE(meter.read({261'990}));
  EXPECT_EQ(meter.joules({261'996}), 6);
  EXPECT_EQ(meter.joules({3}), 7);
}

TEST(Tally, MarksAResetAndCountsOnFromIt) {
  for (const Rail& rail : {kPackage, Rail{.name = "package", .counts_energy = true}}) {
    TallyOf meter({rail});
    meter.read({90'000});
    EXPECT_FALSE(meter.read({2}));
    EXPECT_EQ(meter.read({7}).value().gap, "package: its counter was reset");
    EXPECT_EQ(meter.joules({12}), 5);
  }
}

TEST(Tally, BridgesFailedPartialAndWildReads) {
  TallyOf meter({kPackage, {.name = "fan"}});
  meter.read({90'000, 10});
  for (const Result<double>& bad : {unreadable(), Result<double>(900), Result<double>(-1)}) {
    EXPECT_FALSE(meter.read({bad, 10}));
  }
  const Step step = meter.read({90'020, 10}).value();
  EXPECT_EQ(step.end - step.begin, 400ms);
  EXPECT_THAT(step.rail_watts, testing::Pointwise(testing::DoubleNear(1e-9), {50, 10}));
  EXPECT_FALSE(meter.read({250'000, 10}));
  EXPECT_NEAR(meter.joules({90'030, 10}), 12, 1e-9);
}

TEST(Tally, GivesUpOnACounterThatStaysAwayAndCountsNothingTwice) {
  TallyOf meter({kPackage});
  meter.read({1000});
  EXPECT_EQ(meter.read({unreadable()}, kCounterPatience).value().gap, "package: it is busy");
  EXPECT_FALSE(meter.read({unreadable()}).value().joules);
  EXPECT_FALSE(meter.read({1300}).value().joules);
  EXPECT_EQ(meter.joules({1305}), 5);
}

TEST(Tally, BridgesAStallOnlyIfTheCounterCannotHaveWrappedTwice) {
  TallyOf meter({kPackage});
  meter.read({0});
  EXPECT_EQ(meter.joules({6000}, 60s), 6000);
  meter.read({7000}, 1h);
  EXPECT_THAT(meter.read({7005}).value().gap, HasSubstr("wrapped twice"));
}

TEST(Tally, BelievesACounterThatMovesSeldom) {
  TallyOf meter({kPackage});
  meter.read({0});
  EXPECT_EQ(meter.joules({0}, 1900ms), 0);
  EXPECT_EQ(meter.joules({900}), 900);
}

TEST(Tally, MarksASuspension) {
  TallyOf meter({kPackage});
  meter.read({0});
  meter.tally.interrupt(kSuspended);
  EXPECT_EQ(meter.read({20}).value().gap, kSuspended);
  EXPECT_EQ(meter.joules({25}), 5);
}

TEST(Tally, IntegratesScaledSamplesAndMarksBadOnes) {
  TallyOf meter({{.name = "rail", .scale = 1000}});
  meter.read({0.5});
  meter.tally.add(125ms, std::vector<Result<double>>{0.04});
  EXPECT_NEAR(meter.joules({0.02}), 40 * 0.025 + 20 * 0.075, 1e-9);
  EXPECT_THAT(meter.read({-0.02}).value().gap, HasSubstr("below zero"));
  EXPECT_THAT(meter.read({4295}).value().gap, HasSubstr("sensors.scale"));
  EXPECT_THAT(meter.read({unreadable()}).value().gap, HasSubstr("busy"));
  EXPECT_THAT(meter.read({0.02}, 10s).value().gap, HasSubstr("no value for 10.0 s"));
  EXPECT_NEAR(meter.joules({0.02}), 2, 1e-9);
}

}  // namespace
}  // namespace ct::sensors
