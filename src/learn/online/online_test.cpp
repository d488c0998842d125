#include "learn/online/online.hpp"

#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <limits>

#include "core/rng.hpp"
#include "learn/online/inputs.hpp"

namespace ct {
namespace {

// Works of unlike speeds in pairs, slowed by the slots in use, with noise of up to 5%.
struct Board {
  std::uint64_t works = 6;
  std::uint64_t stride = 1;  // another value deals the speeds out differently
  Rng rng{1};

  Observation next() {
    const std::uint64_t own = rng.below(works);
    const std::uint64_t other = (own + 1 + rng.below(works - 1)) % works;
    Observation row{WorkKey{own}, {{WorkKey{own}, slots()}, {WorkKey{other}, slots()}}};
    const double used = row.mix[0].slots + row.mix[1].slots;
    row.group_ms = static_cast<double>(1 + own * stride % 7) * (1 + used / 8) * noise();
    row.watts = {(50 + 10 * used) * noise(), 2 * noise()};
    row.context = {rng.uniform()};
    return row;
  }

  std::uint32_t slots() { return static_cast<std::uint32_t>(1 + rng.below(4)); }
  double noise() { return 0.95 + 0.1 * rng.uniform(); }
};

struct Score {
  double time_error = 0;
  double power_error = 0;
  double coverage = 0;
};

void expect_sane(const Estimate& estimate) {
  EXPECT_GT(estimate.low, 0);
  EXPECT_LE(estimate.low, estimate.value);
  EXPECT_LE(estimate.value, estimate.high);
  EXPECT_TRUE(std::isfinite(estimate.high));
}

class OnlineModel : public testing::TestWithParam<std::unique_ptr<Model> (*)(const ModelShape&)> {
 protected:
  void restart(std::uint64_t seed) {
    model_ = GetParam()({.contexts = 1, .rails = 2, .seed = seed});
    board_ = {};
  }

  void SetUp() override { restart(1); }
  void learn(const Observation& row) { model_->learn({&row, 1}); }

  Score run(int rows) {
    Score score;
    for (int i = 0; i < rows; ++i) {
      const Observation row = board_.next();
      const Estimate time = model_->group_ms(row);
      score.time_error += std::abs(time.value / row.group_ms - 1) / rows;
      score.power_error += std::abs(model_->watts(row, 0).value / row.watts[0] - 1) / rows;
      if (time.low <= row.group_ms && row.group_ms <= time.high) score.coverage += 1.0 / rows;
      learn(row);
    }
    return score;
  }

  std::unique_ptr<Model> model_;
  Board board_;
};

TEST_P(OnlineModel, LearnsTimeAndPowerWithHonestIntervals) {
  for (std::uint64_t seed = 1; seed <= 3; ++seed) {
    restart(seed);
    run(2000);
    const Score score = run(2000);
    EXPECT_LT(score.time_error, 0.06) << seed;
    EXPECT_LT(score.power_error, 0.06) << seed;
    EXPECT_NEAR(score.coverage, 0.9, 0.03) << seed;
  }
}

TEST_P(OnlineModel, RecoversFromDrift) {
  run(20'000);
  board_.stride = 3;
  EXPECT_GT(run(50).time_error, 0.2);
  run(2000);
  EXPECT_LT(run(1000).time_error, 0.06);
}

TEST_P(OnlineModel, RecoversFromAWildTiming) {
  run(2000);
  Observation wild = board_.next();
  wild.group_ms = kMostMeasurement;
  learn(wild);
  run(5000);
  EXPECT_LT(run(1000).time_error, 0.08);
}

TEST_P(OnlineModel, LearnsANewWorkThatIsFarSlower) {
  run(2000);
  const Observation slow{WorkKey{99}, {{WorkKey{99}, 1}}, 1e5};
  for (int i = 0; i < 500; ++i) {
    learn(slow);
    run(1);
  }
  EXPECT_NEAR(model_->group_ms(slow).value, 1e5, 1e4);
  EXPECT_LT(run(1000).time_error, 0.08);
}

TEST_P(OnlineModel, TakesNewWorksAtAnyTime) {
  board_.works = 3;
  run(3000);
  board_.works = 7;
  run(4000);
  EXPECT_LT(run(1000).time_error, 0.07);
}

TEST_P(OnlineModel, UsesContextAndGroupSizeOnAnyScale) {
  Rng rng(1);
  double error = 0;
  for (int i = 0; i < 3000; ++i) {
    const double load = rng.uniform();
    const double size = 1 + 3 * rng.uniform();
    const Observation row{.mix = {{WorkKey{}, 1}},
                          .group_ms = size + 2 * load,
                          .group_size = 1e9 * size,
                          .context = {-1e-6 * load}};
    if (i >= 2000) error += std::abs(model_->group_ms(row).value / row.group_ms - 1) / 1000;
    learn(row);
  }
  EXPECT_LT(error, 0.02);
}

TEST_P(OnlineModel, StaysFiniteAndPositiveOnAnyInput) {
  constexpr double kHuge = std::numeric_limits<double>::max();
  constexpr std::array<double, 11> kOdd{0,     -1,     1,    1e-300, 1e-9,    1e12,
                                        kHuge, -kHuge, 1e30, NAN,    INFINITY};
  Rng rng(1);
  const auto odd = [&] { return kOdd[rng.below(kOdd.size())]; };
  for (int i = 0; i < 5000 && !HasFailure(); ++i) {
    Observation row = board_.next();
    row.group_ms = odd();
    row.group_size = odd();
    row.context.assign(rng.below(3), odd());
    row.watts.assign(rng.below(4), odd());
    row.mix[1].slots = static_cast<std::uint32_t>(rng.next());
    expect_sane(model_->group_ms(row));
    for (std::size_t rail = 0; rail < 3; ++rail) expect_sane(model_->watts(row, rail));
    learn(row);
  }
}

TEST_P(OnlineModel, FollowsItsSeedAlone) {
  const double first = run(1000).time_error;
  restart(1);
  for (int i = 0; i < 10; ++i) {
    model_->group_ms({WorkKey{99}, {{WorkKey{99}, 1}}});
    model_->snapshot();
  }
  EXPECT_EQ(run(1000).time_error, first);
  restart(2);
  EXPECT_NE(run(1000).time_error, first);
}

TEST_P(OnlineModel, SnapshotsAgreeWithTheModelAndNeverChange) {
  run(1000);
  Observation row = board_.next();
  learn(row);
  const double time = model_->group_ms(row).value;
  double watts = 0;
  for (const MixEntry& entry : row.mix) {
    const Observation other{entry.work, row.mix};
    watts += (model_->watts(other, 0).value + model_->watts(other, 1).value) / 2;
  }
  const std::shared_ptr<const Predictor> snapshot = model_->snapshot();
  EXPECT_EQ(model_->snapshot(), snapshot);

  board_.stride = 3;
  run(2000);
  EXPECT_NE(model_->snapshot()->predict(row.work, row.mix)->group_ms, time);
  model_.reset();
  EXPECT_EQ(snapshot->predict(row.work, row.mix)->group_ms, time);
  EXPECT_NEAR(snapshot->predict(row.work, row.mix)->log_sigma, 0.06, 0.05);
  EXPECT_DOUBLE_EQ(*snapshot->watts(row.mix), watts);
}

TEST_P(OnlineModel, SnapshotsAreEmptyForWhatWasNeverMeasured) {
  const Mix pair{{WorkKey{1}, 1}, {WorkKey{2}, 1}};
  const Mix with_stranger{{WorkKey{1}, 1}, {WorkKey{3}, 1}};
  EXPECT_FALSE(model_->snapshot()->predict(WorkKey{1}, pair));

  learn({.work = WorkKey{1}, .mix = pair, .group_ms = 2});
  EXPECT_DOUBLE_EQ(model_->snapshot()->predict(WorkKey{1}, with_stranger)->group_ms, 2);
  EXPECT_FALSE(model_->snapshot()->predict(WorkKey{2}, pair));
  EXPECT_FALSE(model_->snapshot()->predict(WorkKey{3}, with_stranger));
  EXPECT_FALSE(model_->snapshot()->watts(pair));

  learn({.work = WorkKey{2}, .mix = pair, .group_ms = NAN, .watts = {30, 4}});
  EXPECT_FALSE(model_->snapshot()->predict(WorkKey{2}, pair));
  EXPECT_DOUBLE_EQ(*model_->snapshot()->watts(pair), 34);
  EXPECT_FALSE(model_->snapshot()->watts(with_stranger));
}

TEST_P(OnlineModel, ForgetsTheStalestWorksBeyondItsLimit) {
  constexpr std::uint64_t kWorks = 3 * online::kMaxWorks;
  const WorkKey resident{kWorks};
  for (std::uint64_t i = 0; i < kWorks; ++i) {
    learn({WorkKey{i}, {{WorkKey{i}, 1}, {resident, 1}}, 1});
    if (i == 0) learn({resident, {{resident, 1}}, 1});
  }
  const std::shared_ptr<const Predictor> snapshot = model_->snapshot();
  for (std::uint64_t i = 0; i <= kWorks; ++i) {
    const Mix alone{{WorkKey{i}, 1}};
    EXPECT_EQ(snapshot->predict(WorkKey{i}, alone).has_value(), i > kWorks - online::kMaxWorks)
        << i;
  }
}

INSTANTIATE_TEST_SUITE_P(Thesis, OnlineModel,
                         testing::Values(make_hoeffding_tree, make_adaptive_forest),
                         [](const auto& kind) { return kind.index == 0 ? "Tree" : "Forest"; });

}  // namespace
}  // namespace ct
