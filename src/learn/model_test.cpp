#include "learn/model.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "core/rng.hpp"

namespace ct {
namespace {

constexpr WorkKey kHog{0};
constexpr WorkKey kCalm{3};

// Six kinds that ask for different shares of one bus, which slows its users once it is full.
double true_ms(WorkKey work, const Mix& mix) {
  constexpr double kDemand[] = {0.6, 0.4, 0.2, 0, 0, 0.1};
  double load = 0;
  for (const MixEntry& entry : mix) load += kDemand[raw(entry.work)] * entry.slots;
  return 0.1 * static_cast<double>(1 + raw(work)) *
         (kDemand[raw(work)] > 0 ? std::hypot(1, load) : 1);
}

class ModelTest : public ::testing::Test {
 protected:
  Mix random_mix() {
    Mix mix;
    for (std::uint64_t slots = 1 + rng.below(8); slots > 0; --slots) {
      const WorkKey work{rng.below(6)};
      auto entry = std::ranges::find(mix, work, &MixEntry::work);
      if (entry == mix.end()) entry = mix.insert(entry, {work, 0});
      ++entry->slots;
    }
    return mix;
  }

  void train(int mixes, double scale = 1, double wild_share = 0) {
    for (int i = 0; i < mixes; ++i) {
      const Mix mix = random_mix();
      for (const MixEntry& entry : mix) {
        const double noise = rng.uniform() < wild_share ? 30 : 0.97 + 0.06 * rng.uniform();
        model->learn({entry.work, mix, scale * noise * true_ms(entry.work, mix), 5});
      }
      if (i % 20 == 0) model->snapshot();
    }
  }

  struct Score {
    double error = 0;     // mean relative
    double coverage = 0;  // of 90% intervals
  };

  Score score(double scale = 1) {
    const auto predictor = model->snapshot();
    constexpr int kTrials = 500;
    Score sum;
    for (int i = 0; i < kTrials; ++i) {
      const Mix mix = random_mix();
      const Prediction prediction = predictor->predict(mix[0].work, mix).value();
      const double ratio = prediction.group_ms / (scale * true_ms(mix[0].work, mix));
      sum.error += std::abs(ratio - 1) / kTrials;
      if (std::abs(std::log(ratio)) < 1.645 * prediction.log_sigma) sum.coverage += 1.0 / kTrials;
    }
    return sum;
  }

  Prediction predict(WorkKey work, const Mix& mix) {
    return model->snapshot()->predict(work, mix).value();
  }

  std::unique_ptr<Model> model = make_model(8);
  Rng rng{1};
  const Mix solo{{kHog, 1}};
};

TEST_F(ModelTest, KnowsNothingOfWorkWithoutAUsableTime) {
  for (const double ms : {0.0, -1.0, HUGE_VAL, std::nan("")}) model->learn({kHog, solo, ms, 1});
  EXPECT_FALSE(model->snapshot()->predict(kHog, solo));
  EXPECT_TRUE(model->known().empty());
}

TEST_F(ModelTest, GeneralisesWithHonestIntervals) {
  train(200);
  const Score result = score();
  EXPECT_LT(result.error, 0.06);
  EXPECT_GT(result.coverage, 0.8);
  const Mix crowded{{kHog, 7}, {kCalm, 1}};
  EXPECT_NEAR(predict(kCalm, crowded).group_ms, 0.4, 0.04);
}

TEST_F(ModelTest, IsSurerOfAMixItHasSeen) {
  for (int i = 0; i < 10; ++i) model->learn({kHog, solo, 0.5, 5});
  EXPECT_NEAR(predict(kHog, solo).group_ms, 0.5, 0.005);
  EXPECT_LT(predict(kHog, solo).log_sigma, 0.05);
  EXPECT_GT(predict(kHog, {{kHog, 4}, {kCalm, 4}}).log_sigma, 0.3);
}

TEST_F(ModelTest, ExpectsNewWorkToSufferFromAKnownHog) {
  train(200);
  const WorkKey fresh{77};
  model->learn({fresh, {{fresh, 1}}, 1, 5});
  EXPECT_GT(predict(fresh, {{fresh, 1}, {kHog, 6}}).group_ms,
            1.2 * predict(fresh, {{fresh, 1}, {kCalm, 6}}).group_ms);
}

TEST_F(ModelTest, ShrugsOffWildTimings) {
  train(300, 1, 0.05);
  EXPECT_LT(score().error, 0.08);
}

TEST_F(ModelTest, ForgetsASlowFirstRun) {
  model->learn({kHog, solo, 500, 500});
  model->learn({kHog, solo, 0.5, 5});
  EXPECT_NEAR(predict(kHog, solo).group_ms, 0.5, 0.01);
}

TEST_F(ModelTest, FollowsASuddenChangeIntoMixesItHasNotSeenSince) {
  train(200);
  const Mix other{{kHog, 2}, {kCalm, 3}};
  const double before_ms = predict(kHog, other).group_ms;
  for (int i = 0; i < 10; ++i) model->learn({kHog, solo, true_ms(kHog, solo), 5});
  for (int i = 0; i < 5; ++i) model->learn({kHog, solo, 2 * true_ms(kHog, solo), 5});
  EXPECT_NEAR(predict(kHog, solo).group_ms / true_ms(kHog, solo), 2, 0.1);
  EXPECT_NEAR(predict(kHog, other).group_ms / before_ms, 2, 0.2);
}

TEST_F(ModelTest, FollowsSlowDrift) {
  double scale = 1;
  for (int step = 0; step < 10; ++step) train(200, scale *= 1.05);
  train(400, scale);
  EXPECT_LT(score(scale).error, 0.07);
}

TEST_F(ModelTest, DoesNotExtrapolateASpeedUp) {
  model->learn({kHog, solo, 1, 5});
  model->learn({kHog, {{kHog, 1}, {kCalm, 1}}, 0.6, 5});
  EXPECT_GT(predict(kHog, {{kHog, 1}, {kCalm, 7}}).group_ms, 0.55);
}

TEST_F(ModelTest, ASnapshotIgnoresLaterLearning) {
  model->learn({kHog, solo, 1, 5});
  const auto early = model->snapshot();
  for (int i = 0; i < 20; ++i) model->learn({kHog, solo, 9, 5});
  EXPECT_NEAR(predict(kHog, solo).group_ms, 9, 0.1);
  EXPECT_NEAR(early->predict(kHog, solo).value().group_ms, 1, 0.01);
}

TEST_F(ModelTest, ForgetsTheWorkSeenLongestAgo) {
  for (std::uint64_t key = 1; key <= 2000; ++key) {
    const Mix mix{{kHog, 1}, {WorkKey{key}, 1}};
    model->learn({WorkKey{key}, mix, 1, 5});
    model->learn({kHog, mix, 2, 5});
  }
  EXPECT_LE(model->known().size(), 256);
  EXPECT_FALSE(model->snapshot()->predict(WorkKey{1}, Mix{{WorkKey{1}, 1}}));
  EXPECT_NEAR(predict(kHog, {{kHog, 1}, {WorkKey{1}, 1}}).group_ms, 2, 0.2);
}

}  // namespace
}  // namespace ct
