#include "learn/offline/offline.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <limits>

#include "core/rng.hpp"
#include "learn/offline/refitter.hpp"
#include "learn/offline/validation.hpp"

namespace ct {
namespace {

using testing::HasSubstr;
using Rows = std::vector<Observation>;

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

// Two of four kernels, of which the higher numbers are longer and press harder. The noise is even
// within 5%, which alone gives a MAPE of 2.5.
Rows draw_mix(Rng& rng) {
  const std::uint64_t first = 1 + rng.below(4);
  const std::uint64_t second = 1 + (first + rng.below(3)) % 4;
  Mix mix;
  double pressure = 0;
  for (const std::uint64_t kernel : {std::min(first, second), std::max(first, second)}) {
    mix.push_back({WorkKey{kernel}, 1U << 2 * rng.below(2)});
    pressure += static_cast<double>(kernel * mix.back().slots);
  }
  const auto noise = [&] { return 0.95 + 0.1 * rng.uniform(); };
  const double watts = (100 + 10 * pressure) * noise();
  Rows rows;
  for (const MixEntry& entry : mix) {
    const double group_ms = (static_cast<double>(raw(entry.work)) + 0.2 * pressure) * noise();
    rows.push_back({.work = entry.work, .mix = mix, .group_ms = group_ms, .watts = {watts}});
  }
  return rows;
}

std::vector<Rows> draw_mixes(std::size_t count, std::uint64_t seed = 1) {
  Rng rng(seed);
  std::vector<Rows> mixes(count);
  for (Rows& rows : mixes) rows = draw_mix(rng);
  return mixes;
}

Observation alone(std::uint64_t kernel, double group_ms) {
  return {.work = WorkKey{kernel}, .mix = {{WorkKey{kernel}, 1}}, .group_ms = group_ms};
}

bool is_sound(const Estimate& estimate) {
  return estimate.low > 0 && estimate.low <= estimate.value && estimate.value <= estimate.high &&
         std::isfinite(estimate.high);
}

struct Kind {
  const char* name;
  std::unique_ptr<Model> (*make)(const ModelShape&);
};

void PrintTo(const Kind& kind, std::ostream* out) { *out << kind.name; }

class OfflineModel : public testing::TestWithParam<Kind> {
 protected:
  std::unique_ptr<Model> trained(std::size_t mixes) {
    std::unique_ptr<Model> model = GetParam().make({.rails = 1});
    for (const Rows& rows : draw_mixes(mixes)) model->learn(rows);
    return model;
  }
};

INSTANTIATE_TEST_SUITE_P(, OfflineModel,
                         testing::Values(Kind{"svr", make_svr}, Kind{"tree", make_tree},
                                         Kind{"tree-ensemble", make_tree_ensemble}));

TEST_P(OfflineModel, NearsTheNoiseWithHonestIntervals) {
  const std::unique_ptr<Model> model = trained(600);
  double time_error = 0;
  double power_error = 0;
  int covered = 0;
  for (const Rows& rows : draw_mixes(1000, 2)) {
    const Observation& row = rows[0];
    const Estimate time = model->group_ms(row);
    time_error += std::abs(time.value / row.group_ms - 1);
    power_error += std::abs(model->watts(row, 0).value / row.watts[0] - 1);
    covered += time.low <= row.group_ms && row.group_ms <= time.high;
  }
  EXPECT_LT(time_error / 1000, 0.033);
  EXPECT_LT(power_error / 1000, 0.033);
  EXPECT_NEAR(covered, 900, 60);
}

TEST_P(OfflineModel, UsesGroupSizeAndContext) {
  const auto sized = [](double size, double load) {
    Observation row = alone(10 + std::ilogb(size), (0.1 + size / 100) * (1 + load));
    row.family = WorkKey{1};
    row.group_size = size;
    row.context = {load};
    return row;
  };
  const std::unique_ptr<Model> model = GetParam().make({.contexts = 1});
  Rng rng(1);
  for (int i = 0; i < 600; ++i) {
    model->learn(Rows{sized(16 * std::exp2(4 * rng.uniform()), rng.uniform())});
  }
  for (const Observation& row : {sized(20, 0.1), sized(20, 0.9), sized(200, 0.1)}) {
    EXPECT_NEAR(model->group_ms(row).value / row.group_ms, 1, 0.15);
  }
}

TEST_P(OfflineModel, KnowsANewKernelBeforeTheNextFit) {
  const std::unique_ptr<Model> model = trained(50);
  const Observation row = alone(9, 500);
  const Estimate guess = model->group_ms(row);
  EXPECT_GT(guess.high / guess.low, 10);
  model->learn(Rows{row});
  EXPECT_NEAR(model->group_ms(row).value, 500, 1);
}

TEST_P(OfflineModel, EstimatesAreSoundWhateverItIsFed) {
  const std::vector<double> odd{kNan, 0, -1, 1e-9, 1e12, 1e300, HUGE_VAL, 1, 1, 1};
  const std::unique_ptr<Model> model = GetParam().make({.contexts = 2, .rails = 2});
  Rng rng(1);
  const auto pick = [&] { return odd[rng.below(odd.size())]; };
  model->learn({});
  for (int i = 0; i < 150; ++i) {
    Observation row = alone(rng.below(30), pick());
    row.mix[0].slots = i % 7 == 0 ? 4'000'000'000 : 1;
    row.group_size = pick();
    row.context.assign(rng.below(3), pick());
    row.watts.assign(rng.below(3), pick());
    ASSERT_TRUE(is_sound(model->group_ms(row))) << i;
    ASSERT_TRUE(is_sound(model->watts(row, 1))) << i;
    model->learn(Rows{row});
  }
}

TEST_P(OfflineModel, LearnsAConstant) {
  const std::unique_ptr<Model> model = GetParam().make({});
  for (int i = 0; i < 50; ++i) model->learn(Rows{alone(1, 7)});
  EXPECT_NEAR(model->group_ms(alone(1, kNan)).value, 7, 1e-3);
}

TEST_P(OfflineModel, ASnapshotAgreesWithItsModelAndThenStaysPut) {
  const Observation row = draw_mixes(1, 2)[0][0];
  const auto blank = GetParam().make({.rails = 1})->snapshot();
  EXPECT_FALSE(blank->predict(row.work, row.mix));
  EXPECT_FALSE(blank->watts(row.mix));

  const std::unique_ptr<Model> model = trained(50);
  const auto snapshot = model->snapshot();
  const double group_ms = model->group_ms(row).value;
  const double watts = model->watts(row, 0).value;
  EXPECT_EQ(trained(50)->group_ms(row).value, group_ms);
  for (const Rows& rows : draw_mixes(50, 3)) model->learn(rows);
  EXPECT_NE(model->group_ms(row).value, group_ms);
  EXPECT_EQ(snapshot->predict(row.work, row.mix).value().group_ms, group_ms);
  EXPECT_EQ(snapshot->watts(row.mix), watts);
  EXPECT_FALSE(snapshot->predict(WorkKey{9}, alone(9, 1).mix));
}

TEST_P(OfflineModel, ValidatesEachTarget) {
  std::vector<double> shares;
  const auto validations =
      validate_offline(GetParam().name, draw_mixes(400), {.rails = 2}, [&](double done) {
        shares.push_back(done);
      }).value();
  ASSERT_EQ(validations.size(), 3U);
  for (const Validation& validation : std::span(validations).first(2)) {
    EXPECT_NEAR(validation.mape.mean, 2.9, 0.5);
    EXPECT_GT(validation.mape.deviation, 0);
    EXPECT_THAT(validation.parameters, HasSubstr("="));
    EXPECT_NEAR(validation.training_rows, 0.8 * validation.rows, 0.02 * validation.rows);
  }
  EXPECT_EQ(validations[0].rows, 800U);
  EXPECT_EQ(validations[1].rows, 400U);
  EXPECT_EQ(validations[2].rows, 0U);
  // The noise's deviation is 2.9% of about 235 W.
  EXPECT_NEAR(validations[1].rmse.mean, 7.8, 1.5);
  EXPECT_TRUE(std::ranges::is_sorted(shares));
  EXPECT_EQ(shares.back(), 1);
}

TEST(Validation, ScoresMoreRowsThanItSearches) {
  const auto validations = validate_offline("tree", draw_mixes(10'500), {.folds = 2}).value();
  EXPECT_EQ(validations[0].rows, 21'000U);
  EXPECT_NEAR(validations[0].mape.mean, 2.5, 0.1);
}

TEST(Validation, NamesWhatItRefuses) {
  const auto refusal = [](const char* model, std::size_t mixes, const ValidationSettings& with) {
    const auto result = validate_offline(model, draw_mixes(mixes), with);
    return result ? "accepted" : result.error().message;
  };
  EXPECT_THAT(refusal("auto", 9, {}), HasSubstr("choose svr, tree or tree-ensemble"));
  EXPECT_THAT(refusal("tree", 9, {.folds = 1}), HasSubstr("give 2 to 20"));
  EXPECT_THAT(refusal("tree", 99, {.folds = 21}), HasSubstr("give 2 to 20"));
  EXPECT_THAT(refusal("tree", 9, {.rails = 9}), HasSubstr("9 power rails"));
  EXPECT_THAT(refusal("tree", 0, {}), HasSubstr("at least 5 mixes"));
  EXPECT_THAT(refusal("tree", 4, {}), HasSubstr("at least 5 mixes"));
  EXPECT_EQ(refusal("tree", 5, {}), "accepted");
}

TEST(Refitter, ForgetsOldSamplesButNotAKernelThatPauses) {
  offline::Method method = offline::tree_method();
  method.model_rows = 100;
  offline::Refitter refitter(method, 0, 1);
  for (int i = 0; i < 20; ++i) refitter.learn(Rows{alone(1, 50)});
  for (int i = 0; i < 1000; ++i) refitter.learn(Rows{alone(2, i < 700 ? 1 : 3)});
  EXPECT_LT(refitter.samples_kept(), 200U);
  EXPECT_NEAR(refitter.estimate(alone(1, kNan)).value, 50, 0.01);
  EXPECT_NEAR(refitter.estimate(alone(2, kNan)).value, 3, 0.01);
}

}  // namespace
}  // namespace ct
