#include "learn/orchestrator.hpp"

#include <gmock/gmock.h>

#include <functional>
#include <limits>
#include <string>

#include "core/rng.hpp"

namespace ct {
namespace {

using testing::HasSubstr;
using Errors = std::vector<double>;

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr double kInfinity = std::numeric_limits<double>::infinity();

OrchestratorSettings short_rounds(std::size_t rails = 0) {
  return {.train_base = 10, .test_base = 4, .idle = 20, .standards = default_standards(rails)};
}

// The phases that `count` observations meet, such as "train 30, idle 20".
std::string follow(Orchestrator& orchestrator, int count,
                   const std::function<Errors(int)>& errors) {
  std::string story;
  for (int row = 0; row < count;) {
    const Phase phase = orchestrator.phase();
    const int first = row;
    while (row < count && orchestrator.phase() == phase) orchestrator.record(errors(row++));
    story += fmt::format("{}{} {}", first == 0 ? "" : ", ", name_of(phase), row - first);
  }
  return story;
}

std::string run(const OrchestratorSettings& settings, int count,
                const std::function<Errors(int)>& errors) {
  Orchestrator orchestrator = Orchestrator::create(settings).value();
  return follow(orchestrator, count, errors);
}

Errors steady(int /*row*/) { return {10}; }
Errors worse_from_40(int row) { return {row < 40 ? 10.0 : 30.0}; }

TEST(Orchestrator, FollowsTheThesisByDefault) {
  EXPECT_EQ(run({.standards = default_standards(2)}, 7400,
                [](int) {
                  return Errors{30, 3, 2};
                }),
            "train 3000, idle 2000, test 200, idle 2000, test 200");
  Errors tolerances;
  for (const Standard& standard : default_standards(2)) {
    tolerances.insert(tolerances.end(), {standard.train_tolerance, standard.test_tolerance});
  }
  EXPECT_EQ(tolerances, (Errors{3, 6, 1, 2, 3, 3}));
}

TEST(Orchestrator, TrainsWhileTheErrorMovesEitherWay) {
  const Errors by_round{50, 40, 39, 42, 41, 40, 40};
  EXPECT_EQ(run(short_rounds(), 70, [&](int row) { return Errors{by_round[row / 10]}; }),
            "train 60, idle 10");
}

TEST(Orchestrator, TrainsAgainAfterFailedTestsAndAcceptsTheNewLevel) {
  EXPECT_EQ(run(short_rounds(), 120, worse_from_40),
            "train 30, idle 20, test 12, train 30, idle 20, test 4, idle 4");
}

TEST(Orchestrator, OnePassedRoundEndsATest) {
  EXPECT_EQ(run(short_rounds(), 70, [](int row) { return Errors{row / 8 == 6 ? 30.0 : 10.0}; }),
            "train 30, idle 20, test 12, idle 8");
}

TEST(Orchestrator, ASmallerErrorPassesATest) {
  EXPECT_EQ(run(short_rounds(), 60, [](int row) { return Errors{row < 30 ? 30.0 : 1.0}; }),
            "train 30, idle 20, test 4, idle 6");
}

TEST(Orchestrator, SlowDecayAddsUpAcrossTests) {
  // 4 points more at each test, against a tolerance of 6.
  const auto decaying = [](int row) { return Errors{row < 50 ? 10.0 : row < 74 ? 14.0 : 18.0}; };
  EXPECT_EQ(run(short_rounds(), 90, decaying),
            "train 30, idle 20, test 4, idle 20, test 12, train 4");
}

TEST(Orchestrator, OneWildMeasurementDecidesNothing) {
  for (int wild = 0; wild < 60; ++wild) {
    EXPECT_EQ(
        run(short_rounds(), 60, [&](int row) { return Errors{row == wild ? kInfinity : 10}; }),
        "train 30, idle 20, test 4, idle 6");
  }
}

TEST(Orchestrator, KeepsModelsInStepEachByItsOwnStandard) {
  OrchestratorSettings settings = short_rounds(1);
  settings.standards[1].train_epochs = 4;
  settings.standards[1].test_epochs = 2;
  // 3 points would pass as a time, but not on this rail.
  const auto rail_moves = [](int row) { return Errors{10, row < 60 ? 2.0 : 5.0}; };
  EXPECT_EQ(run(settings, 80, rail_moves), "train 50, idle 20, test 8, train 2");
}

TEST(Orchestrator, ReductionShrinksOrGrowsRounds) {
  OrchestratorSettings settings = short_rounds();
  settings.train_reduction = 0.4;
  settings.test_reduction = -0.5;
  // 10 + 10 + 6, and 4 + 6 + 8.
  EXPECT_EQ(run(settings, 65, worse_from_40), "train 26, idle 20, test 18, train 1");
}

TEST(Orchestrator, AnEmptyRoundLeavesTheVerdictToThoseBefore) {
  OrchestratorSettings settings = short_rounds();
  settings.train_reduction = 1;
  settings.test_reduction = 1;
  EXPECT_EQ(run(settings, 45, worse_from_40), "train 20, idle 20, test 4, train 1");
}

TEST(Orchestrator, WithoutIdlingItKeepsTesting) {
  OrchestratorSettings settings = short_rounds();
  settings.idle = 0;
  EXPECT_EQ(run(settings, 100, steady), "train 30, test 70");
}

TEST(Orchestrator, ASilentRailIsIgnoredUntilItSpeaks) {
  const auto late_rail = [](int row) { return Errors{10, row < 60 ? kNan : 1}; };
  EXPECT_EQ(run(short_rounds(1), 90, late_rail),
            "train 30, idle 20, test 4, idle 20, test 12, train 4");
}

TEST(Orchestrator, ObservationsWithoutMeasurementsAreNoTraining) {
  EXPECT_EQ(run(short_rounds(), 135, [](int row) { return row < 100 ? Errors{} : Errors{10}; }),
            "train 130, idle 5");
}

TEST(Orchestrator, WakingStartsTrainingAfresh) {
  for (const int rows : {25, 40, 52}) {
    Orchestrator orchestrator = Orchestrator::create(short_rounds()).value();
    follow(orchestrator, rows, steady);
    orchestrator.wake();
    EXPECT_EQ(follow(orchestrator, 35, steady), "train 30, idle 5");
  }
}

TEST(Orchestrator, TrainsAlwaysOrOnce) {
  OrchestratorSettings settings = short_rounds();
  settings.training = Training::always;
  EXPECT_EQ(run(settings, 200, steady), "train 200");

  settings.training = Training::once;
  settings.idle = 0;
  Orchestrator orchestrator = Orchestrator::create(settings).value();
  EXPECT_EQ(follow(orchestrator, 200, worse_from_40), "train 30, idle 170");
  orchestrator.wake();
  EXPECT_EQ(orchestrator.phase(), Phase::idle);
}

TEST(Orchestrator, AnySettingsRestOnSteadyErrorsAndAnswerAChange) {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    Rng rng(seed);
    OrchestratorSettings settings{.train_base = 1 + rng.below(10),
                                  .train_reduction = 2 * rng.uniform() - 1,
                                  .test_base = 1 + rng.below(10),
                                  .test_reduction = 2 * rng.uniform() - 1,
                                  .idle = rng.below(10),
                                  .standards = default_standards(1)};
    for (Standard& standard : settings.standards) {
      standard.train_epochs = 1 + rng.below(4);
      standard.test_epochs = 1 + rng.below(4);
    }
    Orchestrator orchestrator = Orchestrator::create(settings).value();
    for (int row = 0; row < 200; ++row) orchestrator.record(Errors{10, 2});
    EXPECT_NE(orchestrator.phase(), Phase::train) << seed;
    const auto rail_moves = [](int) { return Errors{10, 20}; };
    EXPECT_THAT(follow(orchestrator, 200, rail_moves), HasSubstr("train")) << seed;
  }
}

TEST(Orchestrator, NamesTheSettingThatItRefuses) {
  const auto refusal = [](void (*spoil)(OrchestratorSettings&)) {
    OrchestratorSettings settings = short_rounds(2);
    spoil(settings);
    const Result<Orchestrator> made = Orchestrator::create(settings);
    return made ? "accepted" : made.error().message;
  };
  EXPECT_THAT(refusal([](auto& s) { s.train_base = 0; }), HasSubstr("train base is 0"));
  EXPECT_THAT(refusal([](auto& s) { s.test_base = 1'000'001; }), HasSubstr("test base"));
  EXPECT_THAT(refusal([](auto& s) { s.train_reduction = kNan; }), HasSubstr("train reduction"));
  EXPECT_THAT(refusal([](auto& s) { s.test_reduction = 1.5; }), HasSubstr("test reduction"));
  EXPECT_THAT(refusal([](auto& s) { s.standards.clear(); }), HasSubstr("no epochs"));
  EXPECT_THAT(refusal([](auto& s) { s.standards[0].test_epochs = 0; }),
              HasSubstr("test epochs for time"));
  EXPECT_THAT(refusal([](auto& s) { s.standards[2].train_tolerance = 0; }),
              HasSubstr("train tolerance for rail 2"));
}

TEST(Training, IsParsedByName) {
  for (const Training training : {Training::always, Training::once, Training::orchestrated}) {
    EXPECT_EQ(parse_training(name_of(training)).value(), training);
  }
  EXPECT_THAT(parse_training("never").error().message, HasSubstr("always, once, orchestrated"));
}

}  // namespace
}  // namespace ct
