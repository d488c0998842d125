#include "variants/chooser.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "core/rng.hpp"

namespace ct::variants {
namespace {

Nanos millis(double ms) { return Nanos(std::llround(ms * 1e6)); }

TEST(TimeCurve, FollowsALineThroughWhatItSawAndIgnoresAnOutlier) {
  TimeCurve curve;
  for (const auto& [groups, ms] : {std::pair{10, 2.0}, {1000, 101.0}, {1000, 900.0}, {1000, 101.0}})
    curve.add(groups, ms);
  EXPECT_DOUBLE_EQ(curve.at(1000).ms, 101);
  EXPECT_DOUBLE_EQ(curve.at(500).ms, 51);
  EXPECT_DOUBLE_EQ(curve.at(10'000).ms, 1001);
  EXPECT_DOUBLE_EQ(curve.at(1).ms, 1.1);
  EXPECT_EQ(curve.at(900).support, 3U);
  EXPECT_EQ(curve.at(100).support, 0U);
  EXPECT_LT(curve.at(10'000).least_ms, 1001);
}

// A card that is slow to start and then quick, and a CPU that is the reverse. They tie at 22
// groups.
class TwoDevices : public testing::Test {
 protected:
  static constexpr std::size_t kCard = 0;
  static constexpr std::size_t kCpu = 1;

  double ms_on(std::size_t option, std::uint64_t groups) const {
    return option == kCard ? card_slowness * (2 + 0.01 * groups) : 0.1 * groups;
  }

  void end(const Chooser::Ticket& ticket) {
    const Nanos took = millis(ms_on(ticket.device, ticket.groups));
    chooser.leave({}, ticket, {{}, took, took, ticket.groups});
  }

  std::size_t run(std::uint64_t groups, bool may_try = true) {
    const std::size_t option = chooser.choose({}, options, groups, may_try).option;
    end(chooser.enter({}, options[option], groups));
    return option;
  }

  int runs_on_card(int jobs, std::uint64_t groups) {
    int count = 0;
    for (int i = 0; i < jobs; ++i) count += run(groups) == kCard ? 1 : 0;
    return count;
  }

  std::vector<Option> options{{WorkKey{1}, 0}, {WorkKey{2}, 1}};
  Chooser chooser{std::array{Device{}, Device{}}};
  double card_slowness = 1;
};

TEST_F(TwoDevices, TheFirstIsTakenFirstAndTheOtherTriedWithPatience) {
  EXPECT_EQ(run(10'000), kCard);
  EXPECT_EQ(run(10'000, false), kCard);
  const Chooser::Choice trial = chooser.choose({}, options, 10'000, true);
  EXPECT_EQ(trial.option, kCpu);
  EXPECT_EQ(trial.patience, millis(51));
  EXPECT_EQ(chooser.rethink({}, options, kCpu, 9500, millis(950)), kCard);
  EXPECT_EQ(chooser.rethink({}, options, kCpu, 9500, millis(90)), std::nullopt);
}

TEST_F(TwoDevices, EachSizeGoesWhereItEndsSoonest) {
  Rng rng(1);
  for (int i = 0; i < 200; ++i) run(std::llround(std::exp2(14 * rng.uniform())));
  for (const std::uint64_t groups : {1, 5, 14}) EXPECT_LE(runs_on_card(100, groups), 3) << groups;
  for (const std::uint64_t groups : {40, 700, 50'000})
    EXPECT_GE(runs_on_card(100, groups), 97) << groups;
}

TEST_F(TwoDevices, ADeviceThatWasSlowForAWhileIsTakenUpAgain) {
  EXPECT_GE(runs_on_card(50, 100), 47);
  card_slowness = 5;
  EXPECT_LE(runs_on_card(50, 100), 6);
  card_slowness = 1;
  runs_on_card(200, 100);
  EXPECT_GE(runs_on_card(50, 100), 47);
}

TEST_F(TwoDevices, ColdStartsOfSmallJobsDoNotKeepLargeOnesFromADevice) {
  for (const std::uint64_t groups : {1, 4, 16}) {
    const Nanos work = millis(ms_on(kCard, groups));
    chooser.leave({}, chooser.enter({}, options[kCard], groups),
                  {{}, work + millis(30.0 * groups), work, groups});
  }
  EXPECT_GE(runs_on_card(20, 100'000), 18);
}

TEST_F(TwoDevices, ABurstIsSharedSoThatBothEndTogether) {
  runs_on_card(20, 100);
  std::array<double, 2> queued_ms{};
  for (int i = 0; i < 130; ++i) {
    const std::size_t option = chooser.choose({}, options, 100, true).option;
    chooser.enter({}, options[option], 100);
    queued_ms.at(option) += ms_on(option, 100);
  }
  EXPECT_NEAR(queued_ms[kCard], 300, 10);
  EXPECT_NEAR(queued_ms[kCpu], 300, 10);
}

TEST_F(TwoDevices, AShunnedOptionIsLeftAloneForAWhile) {
  runs_on_card(20, 100);
  const Chooser::Ticket refused = chooser.enter({}, options[kCard], 100);
  chooser.leave({}, refused, {});
  Chooser::shun({}, refused);
  EXPECT_EQ(runs_on_card(300, 100), 0);
  EXPECT_EQ(chooser.choose(std::chrono::minutes(1), options, 100, false).option, kCard);
}

}  // namespace
}  // namespace ct::variants
