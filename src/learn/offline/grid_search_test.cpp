#include "learn/offline/grid_search.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <set>

#include "core/rng.hpp"

namespace ct::offline {
namespace {

// Mixes of 3 samples, of which `run` in a row are equal.
std::vector<Sample> runs_of(std::uint32_t mixes, std::uint32_t run) {
  Rng rng(1);
  std::vector<Sample> samples;
  for (std::uint32_t i = 0; i < 3 * mixes; ++i) {
    const Observation row{.work = WorkKey{1}, .mix = {{WorkKey{1}, 1 + i / 3 / run}}};
    samples.push_back({row, 1 + rng.uniform(), i / 3});
  }
  return samples;
}

std::vector<const Sample*> all_of(const std::vector<Sample>& samples) {
  return draw_samples(samples, samples.size(), 1);
}

TEST(Folds, AreEvenAndKeepRunsOfOneMixTogether) {
  const std::vector<Sample> samples = runs_of(200, 4);
  const std::vector<std::size_t> fold_of = assign_folds(all_of(samples), 5, 1);
  for (std::size_t i = 0; i < samples.size(); ++i) EXPECT_EQ(fold_of[i], fold_of[i - i % 12]);
  for (std::size_t fold = 0; fold < 5; ++fold) EXPECT_EQ(std::ranges::count(fold_of, fold), 120);
  EXPECT_NE(fold_of, assign_folds(all_of(samples), 5, 2));
}

TEST(Folds, PartOneLongRunButNeverAMix) {
  const std::vector<Sample> samples = runs_of(5, 5);
  const std::vector<std::size_t> fold_of = assign_folds(all_of(samples), 5, 1);
  for (std::size_t i = 0; i < samples.size(); ++i) EXPECT_EQ(fold_of[i], fold_of[i - i % 3]);
  EXPECT_EQ(std::set(fold_of.begin(), fold_of.end()).size(), 5U);
  EXPECT_THAT(assign_folds(all_of(samples), 6, 1), testing::IsEmpty());
}

TEST(DrawSamples, TakesFromAllPartsInOrder) {
  const std::vector<Sample> samples = runs_of(1000, 1);
  const std::vector<const Sample*> drawn = draw_samples(samples, 300, 1);
  ASSERT_EQ(drawn.size(), 300U);
  EXPECT_TRUE(std::ranges::is_sorted(drawn));
  EXPECT_NEAR(drawn[150]->mix_number, 500, 100);
}

TEST(GridSearch, IsNotFooledByACandidateThatMemorisesNoise) {
  // Each mix has its own slots and its own random time.
  std::vector<Sample> samples = runs_of(40, 1);
  for (std::size_t i = 0; i < samples.size(); ++i) samples[i].value = samples[i - i % 3].value;
  const std::vector<const Sample*> all = all_of(samples);
  const std::vector<Candidate>& grid = tree_method().grid;
  const auto deepest = std::ranges::find(grid, "depth=32 leaf=1", &Candidate::parameters);
  ASSERT_NE(deepest, grid.end());
  ASSERT_NEAR(Fit(Target::time, all, *deepest, 1).log_estimate(samples[9].row),
              std::log(samples[9].value), 1e-6);

  const SearchResult result = search_grid(Target::time, all, assign_folds(all, 4, 1), grid, 1);
  double error = 0;
  for (const double log_error : result.log_errors) error += std::abs(log_error);
  EXPECT_GT(error / samples.size(), 0.1);
}

}  // namespace
}  // namespace ct::offline
