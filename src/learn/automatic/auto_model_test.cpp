#include "learn/automatic/auto_model.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "core/rng.hpp"
#include "learn/automatic/learner.hpp"

namespace ct {
namespace {

constexpr WorkKey kHog{1};
constexpr WorkKey kCalm{4};
constexpr WorkKey kFresh{77};

// Six kinds that ask for different shares of one bus, which slows its users once it is full.
double demand_of(WorkKey work) {
  constexpr std::array kDemands{0.1, 0.6, 0.4, 0.2, 0.0, 0.0};
  return kDemands[raw(work) % kDemands.size()];
}

double load_of(const Mix& mix) {
  double load = 0;
  for (const MixEntry& entry : mix) load += demand_of(entry.work) * entry.slots;
  return load;
}

double true_ms(WorkKey work, const Mix& mix) {
  return 0.1 * static_cast<double>(raw(work)) *
         (demand_of(work) > 0 ? std::hypot(1, load_of(mix)) : 1);
}

double true_watts(const Mix& mix) {
  double watts = 100 + 150 * std::tanh(load_of(mix));
  for (const MixEntry& entry : mix)
    watts += 4.0 * static_cast<double>(raw(entry.work) * entry.slots);
  return watts;
}

struct Score {
  double error = 0;  // mean relative
  double coverage = 0;
  double predicted = 0;
  double actual = 0;
  double rows = 0;

  void add(const Estimate& estimate, double value) {
    ++rows;
    error += (std::abs(estimate.value / value - 1) - error) / rows;
    coverage += ((value >= estimate.low && value <= estimate.high ? 1 : 0) - coverage) / rows;
    predicted += estimate.value;
    actual += value;
  }
};

class AutoModelTest : public ::testing::Test {
 protected:
  Mix random_mix() {
    Mix mix;
    for (std::uint64_t left = 1 + rng.below(slots); left > 0; --left) {
      const WorkKey work{1 + rng.below(kinds)};
      auto entry = std::ranges::find(mix, work, &MixEntry::work);
      if (entry == mix.end()) entry = mix.insert(entry, {work, 0});
      ++entry->slots;
    }
    return mix;
  }

  double jitter() { return 0.98 + 0.04 * rng.uniform(); }

  // Predicts each mix and then learns it. `world` changes the truth, and `accident` only what the
  // model is told.
  Score run(int mixes) {
    Score time;
    power = {};
    for (int i = 0; i < mixes; ++i) {
      const Mix mix = random_mix();
      const double watts = true_watts(mix) * jitter();
      std::vector<Observation> rows;
      for (const MixEntry& entry : mix) {
        Observation& row = rows.emplace_back(Observation{
            entry.work, mix, true_ms(entry.work, mix) * jitter(), 5, {}, 0, {}, {watts}});
        world(row);
        time.add(model->group_ms(row), row.group_ms);
        row.group_ms *= accident();
      }
      power.add(model->watts(rows[0], 0), watts);
      model->learn(rows);
    }
    return time;
  }

  void learn(WorkKey work, const Mix& mix, double ms, int times = 1) {
    const Observation row{work, mix, ms, 5};
    for (int i = 0; i < times; ++i) model->learn({&row, 1});
  }

  Prediction predict(WorkKey work, const Mix& mix) {
    return model->snapshot()->predict(work, mix).value();
  }

  std::unique_ptr<Model> model = make_auto_model({.contexts = 2, .rails = 1});
  std::function<void(Observation&)> world = [](Observation&) {};
  std::function<double()> accident = [] { return 1.0; };
  std::uint64_t kinds = 6;
  std::uint64_t slots = 8;
  Score power;
  Rng rng{1};
  const Mix solo{{kHog, 1}};
};

TEST_F(AutoModelTest, KnowsNothingOfWorkWithoutAUsableTime) {
  for (const double ms : {0.0, -1.0, HUGE_VAL, std::nan("")}) learn(kHog, solo, ms);
  EXPECT_FALSE(model->snapshot()->predict(kHog, solo));
  EXPECT_FALSE(model->snapshot()->watts(solo));
  const Estimate guess = model->group_ms({kHog, solo});
  EXPECT_GT(guess.high / guess.low, 20);
}

TEST_F(AutoModelTest, GeneralisesToMixesItHasNotSeen) {
  run(300);
  const Score time = run(400);
  EXPECT_LT(time.error, 0.025);
  EXPECT_NEAR(time.coverage, 0.9, 0.04);
  EXPECT_NEAR(time.predicted / time.actual, 1, 0.02);
  EXPECT_LT(power.error, 0.025);
  EXPECT_NEAR(power.coverage, 0.9, 0.05);
  const Mix crowded{{kHog, 7}, {kCalm, 1}};
  EXPECT_NEAR(predict(kCalm, crowded).group_ms, 0.4, 0.04);
  EXPECT_NEAR(model->snapshot()->watts(crowded).value() / true_watts(crowded), 1, 0.1);
}

TEST_F(AutoModelTest, NeedsNoOtherSettingsForALargeDevice) {
  slots = 128;
  run(300);
  EXPECT_LT(run(200).error, 0.05);
}

TEST_F(AutoModelTest, IsSurerOfWhatItHasSeen) {
  learn(kHog, solo, 0.5, 10);
  EXPECT_NEAR(predict(kHog, solo).group_ms, 0.5, 0.005);
  EXPECT_LT(predict(kHog, solo).log_sigma, 0.05);
  const Mix pair{{kHog, 4}, {kCalm, 4}};
  const double at_first = predict(kHog, pair).log_sigma;
  EXPECT_GT(at_first, 0.3);
  run(300);
  EXPECT_LT(predict(kHog, pair).log_sigma, at_first / 3);
  EXPECT_GT(predict(kHog, {{kHog, 4}, {kFresh, 4}}).log_sigma, 2 * predict(kHog, pair).log_sigma);
}

TEST_F(AutoModelTest, ExpectsNewWorkToSufferFromAKnownHog) {
  run(300);
  learn(kFresh, {{kFresh, 1}}, 1);
  EXPECT_NEAR(predict(kFresh, {{kFresh, 1}}).group_ms, 1, 0.05);
  EXPECT_GT(predict(kFresh, {{kFresh, 1}, {kHog, 6}}).group_ms,
            1.1 * predict(kFresh, {{kFresh, 1}, {kCalm, 6}}).group_ms);
}

TEST_F(AutoModelTest, TakesNewKernelsAsTheyCome) {
  kinds = 3;
  run(300);
  kinds = 11;
  run(300);
  EXPECT_LT(run(200).error, 0.04);
}

TEST_F(AutoModelTest, UsesContextThatMattersAndIgnoresTheRest) {
  world = [this](Observation& row) {
    row.context = {1e6 * rng.uniform(), 100 * rng.uniform()};
    row.group_ms *= 1 + row.context[1] / (row.work == kCalm ? 50 : 200);
  };
  run(400);
  // Without it, the error would be over 0.12.
  EXPECT_LT(run(300).error, 0.04);
}

TEST_F(AutoModelTest, SurvivesGlitchesInTheContext) {
  int row_number = 0;
  world = [&](Observation& row) {
    const double load = ++row_number < 60 ? 0 : rng.uniform();
    row.context = {row_number % 700 == 1 ? 65535 : load};
    row.group_ms *= 1 + load;
  };
  slots = 1;
  run(1500);
  EXPECT_LT(run(500).error, 0.03);
}

TEST_F(AutoModelTest, FollowsAStepWhenAMixHasManyRows) {
  for (const std::uint64_t works : {1, 100}) {
    model = make_auto_model({});
    Mix mix;
    for (std::uint64_t key = 1; key <= works; ++key) mix.push_back({WorkKey{key}, 1});
    for (int i = 0; i < 40; ++i) {
      const double ms = i < 20 ? 1 : 2;
      std::vector<Observation> rows;
      for (std::size_t row = 0; row < 100; ++row) {
        rows.push_back({mix[row % works].work, mix, ms * jitter()});
      }
      if (i >= 32) {
        ASSERT_NEAR(model->group_ms(rows[0]).value, ms, 0.1) << works << " works, mix " << i;
      }
      model->learn(rows);
    }
  }
}

TEST_F(AutoModelTest, TakesItsFastestMixForWorkThatNeverRanAlone) {
  for (int i = 0; i < 1500; ++i) {
    const Mix mix = random_mix();
    if (mix.size() > 1) learn(mix[0].work, mix, true_ms(mix[0].work, mix) * jitter());
  }
  for (std::uint64_t key = 1; key <= kinds; ++key) {
    const Mix alone{{WorkKey{key}, 1}};
    EXPECT_NEAR(predict(WorkKey{key}, alone).group_ms / true_ms(WorkKey{key}, alone), 1, 0.1)
        << key;
  }
}

TEST_F(AutoModelTest, FollowsAThresholdInTheContext) {
  world = [this](Observation& row) {
    row.context = {60 + 30 * rng.uniform()};
    row.group_ms *= row.context[0] > 84 ? 1.6 : 1;
  };
  run(500);
  // Ignoring it would give over 0.09, and a line through it no less.
  EXPECT_LT(run(300).error, 0.06);
}

TEST_F(AutoModelTest, TellsGroupSizesApartAndGuessesNewOnes) {
  const auto sized = [](Observation& row, double size) {
    row.family = family_of(WorkKey{scramble(raw(row.work))});
    const WorkKey work = at_size(row.family, std::lround(4 * std::log2(size)));
    std::ranges::find(row.mix, row.work, &MixEntry::work)->work = work;
    row.work = work;
    row.group_size = size;
    row.group_ms *= 0.5 + size / 8;
  };
  world = [&](Observation& row) { sized(row, std::exp2(2.0 * static_cast<double>(rng.below(4)))); };
  run(600);
  EXPECT_LT(run(200).error, 0.05);
  Observation unseen{kCalm, {{kCalm, 1}}, 0.4};
  sized(unseen, 32);
  EXPECT_NEAR(model->group_ms(unseen).value / unseen.group_ms, 1, 0.15);
}

TEST_F(AutoModelTest, CopesWithMoreSizesThanItCanKeep) {
  Score time;
  for (int i = 0; i < 5000; ++i) {
    const Mix plain = random_mix();
    Mix mix = plain;
    std::vector<Observation> rows;
    for (MixEntry& entry : mix) {
      const std::uint64_t size_class = rng.below(2000);
      const double size = std::exp2(static_cast<double>(size_class) / 200);
      const WorkKey family = family_of(WorkKey{scramble(raw(entry.work))});
      const double ms = true_ms(entry.work, plain) * size * jitter();
      entry.work = at_size(family, size_class);
      rows.push_back({entry.work, {}, ms, 5, family, size});
    }
    for (Observation& row : rows) {
      row.mix = mix;
      if (i >= 4500) time.add(model->group_ms(row), row.group_ms);
    }
    model->learn(rows);
  }
  EXPECT_LT(time.error, 0.06);
  EXPECT_NEAR(time.coverage, 0.9, 0.07);
}

TEST_F(AutoModelTest, ShrugsOffWildTimings) {
  accident = [this] { return rng.uniform() < 0.05 ? 30 : 1; };
  run(500);
  EXPECT_LT(run(300).error, 0.05);
}

TEST_F(AutoModelTest, FindsTheCoreUnderAHeavyTail) {
  slots = 2;
  accident = [this] { return rng.uniform() < 0.25 ? 1.1 + 0.3 * rng.uniform() : 1; };
  run(1000);
  // The mean lies 6% above the core.
  EXPECT_LT(run(500).error, 0.03);
}

TEST_F(AutoModelTest, RaisesEstimatesUntilTotalsAddUp) {
  slots = 2;
  world = [this](Observation& row) { row.group_ms *= 1 - 0.35 * std::log(1 - rng.uniform()); };
  run(2000);
  // The values of least percentage error fall 13% short.
  const Score time = run(3000);
  EXPECT_NEAR(time.predicted / time.actual, 1, 0.06);
  EXPECT_NEAR(time.coverage, 0.9, 0.02);
}

TEST_F(AutoModelTest, BelievesALargeSlowdownThatKeepsComingWithOneNeighbour) {
  const auto suffers = [](const Observation& row) {
    return row.work == kCalm && std::ranges::count(row.mix, WorkKey{7}, &MixEntry::work) > 0;
  };
  world = [&](Observation& row) { row.group_ms *= suffers(row) ? 10 : 1; };
  run(300);
  kinds = 7;
  run(600);
  const Mix unseen{{kCalm, 3}, {WorkKey{7}, 2}, {kHog, 1}, {WorkKey{2}, 1}, {WorkKey{5}, 1}};
  EXPECT_GT(predict(kCalm, unseen).group_ms, 2.5);
}

TEST_F(AutoModelTest, ForgetsASlowFirstRun) {
  learn(kHog, solo, 500);
  learn(kHog, solo, 0.5);
  EXPECT_NEAR(predict(kHog, solo).group_ms, 0.5, 0.02);
  EXPECT_LT(predict(kHog, {{kHog, 2}}).group_ms, 1);
}

TEST_F(AutoModelTest, ForgetsASlowFirstRunInAnotherMix) {
  learn(kHog, solo, 500);
  for (std::uint32_t n = 2; n <= 5; ++n) learn(kHog, {{kHog, n}}, 0.5);
  EXPECT_LT(predict(kHog, {{kHog, 6}}).group_ms, 1);
  EXPECT_LT(predict(kHog, solo).group_ms, 1);
}

TEST_F(AutoModelTest, FollowsASuddenChangeIntoMixesItHasNotSeenSince) {
  run(300);
  const Mix other{{kHog, 2}, {kCalm, 3}};
  const double before_ms = predict(kHog, other).group_ms;
  learn(kHog, solo, 2 * true_ms(kHog, solo), 8);
  EXPECT_NEAR(predict(kHog, solo).group_ms / true_ms(kHog, solo), 2, 0.1);
  EXPECT_NEAR(predict(kHog, other).group_ms / before_ms, 2, 0.2);
}

TEST_F(AutoModelTest, FollowsAChangeInOneMixWithoutSpoilingTheOthers) {
  run(300);
  const Mix pair{{kHog, 1}, {kCalm, 1}};
  learn(kHog, pair, true_ms(kHog, pair), 30);
  learn(kHog, pair, 2 * true_ms(kHog, pair), 12);
  EXPECT_NEAR(predict(kHog, pair).group_ms / true_ms(kHog, pair), 2, 0.2);
  EXPECT_NEAR(predict(kHog, solo).group_ms / true_ms(kHog, solo), 1, 0.1);
}

TEST_F(AutoModelTest, FollowsAKernelThatBeginsToPressOnOthers) {
  run(500);
  world = [](Observation& row) {
    const auto presser = std::ranges::find(row.mix, kCalm, &MixEntry::work);
    if (presser != row.mix.end()) row.group_ms *= 1 + 0.4 * presser->slots;
  };
  EXPECT_GT(run(30).error, 0.1);
  run(1200);
  EXPECT_LT(run(200).error, 0.06);
}

TEST_F(AutoModelTest, FollowsSlowDrift) {
  double scale = 1;
  world = [&](Observation& row) { row.group_ms *= scale *= 1.0002; };
  run(700);
  EXPECT_LT(run(300).error, 0.035);
  EXPECT_GT(scale, 1.6);
}

TEST_F(AutoModelTest, DoesNotExtrapolateASpeedUp) {
  learn(kHog, solo, 1);
  learn(kHog, {{kHog, 1}, {kCalm, 1}}, 0.6);
  EXPECT_GT(predict(kHog, {{kHog, 1}, {kCalm, 7}}).group_ms, 0.55);
}

TEST_F(AutoModelTest, ASnapshotIgnoresLaterLearning) {
  learn(kHog, solo, 1);
  const auto early = model->snapshot();
  learn(kHog, solo, 9, 20);
  EXPECT_NEAR(predict(kHog, solo).group_ms, 9, 0.3);
  EXPECT_NEAR(early->predict(kHog, solo).value().group_ms, 1, 0.01);
}

TEST_F(AutoModelTest, RepeatsItselfAndIsNotMovedByQuestions) {
  const auto twin = make_auto_model({.contexts = 2, .rails = 1});
  for (int i = 0; i < 200; ++i) {
    const Mix mix = random_mix();
    const Observation row{mix[0].work, mix, true_ms(mix[0].work, mix) * jitter()};
    model->learn({&row, 1});
    model->group_ms({kFresh, {{kFresh, 1}}});
    model->snapshot();
    twin->learn({&row, 1});
    ASSERT_EQ(twin->group_ms(row).value, model->group_ms(row).value);
    ASSERT_EQ(predict(row.work, mix).group_ms, model->group_ms(row).value);
  }
}

TEST(Learner, ForgetsWhatHasBeenOutOfUseLongestAndKeepsTheRest) {
  using namespace automatic;
  Learner learner(Quantity::time, 0, 1);
  const auto teach = [&](WorkKey work, const Mix& mix, float value) {
    const Lesson lesson{.question = {work, mix}, .value = value};
    learner.learn({&lesson, 1});
  };
  const Mix solo{{kHog, 1}};
  for (std::uint64_t key = 100; key < 100 + kMaxCells / 2 + 500; ++key) {
    const Mix mix{{kHog, 1}, {WorkKey{key}, 1}};
    teach(WorkKey{key}, mix, 3);
    teach(kHog, mix, 1.5F);
    if (key % 100 == 0) teach(kHog, solo, 1);
  }
  const Knowledge& known = learner.knowledge();
  EXPECT_EQ(known.works.size(), kMaxPlaces);
  EXPECT_EQ(known.cells.size(), kMaxCells);
  EXPECT_FALSE(known.forecast({WorkKey{100}, Mix{{WorkKey{100}, 1}}}, {}).timed);
  EXPECT_NEAR(known.forecast({kHog, solo}, {}).centre, 1, 0.05);
}

TEST_F(AutoModelTest, StaysFiniteWhateverItIsTold) {
  const std::array odd{0.0, -1.0, 1e-9, 1e-300, 1e12, 1e300, HUGE_VAL, std::nan(""), 1.0, 1.0, 2.0};
  const auto any = [&] { return odd[rng.below(odd.size())]; };
  for (int i = 0; i < 3000; ++i) {
    Observation row{WorkKey{rng.below(30)}, {}, any(), any(), WorkKey{rng.below(40)}, any()};
    for (std::uint64_t key = rng.below(40); key < 40; key += 1 + rng.below(1 + rng.below(30))) {
      row.mix.push_back(
          {WorkKey{key}, static_cast<std::uint32_t>(rng.next() >> (32 + rng.below(32)))});
    }
    row.context.assign(rng.below(4), any());
    row.watts.assign(rng.below(3), any());
    for (const Estimate& estimate : {model->group_ms(row), model->watts(row, 0)}) {
      ASSERT_TRUE(0 < estimate.low && estimate.low <= estimate.value &&
                  estimate.value <= estimate.high && std::isfinite(estimate.high))
          << "row " << i << ": " << estimate.low << " " << estimate.value << " " << estimate.high;
    }
    const std::vector rows(1 + rng.below(2), row);
    model->learn(rows);
  }
  // And it recovers.
  run(2500);
  EXPECT_LT(run(200).error, 0.15);
}

}  // namespace
}  // namespace ct
