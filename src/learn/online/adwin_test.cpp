#include "learn/online/adwin.hpp"

#include <gtest/gtest.h>

#include "core/rng.hpp"

namespace ct::online {
namespace {

double noisy(Rng& rng, double mean) { return mean + 0.4 * (rng.uniform() - 0.5); }

TEST(Adwin, TakesNoiseForNoChange) {
  for (std::uint64_t seed = 1; seed <= 10; ++seed) {
    Rng rng(seed);
    Adwin window(0.002);
    for (int i = 0; i < 20'000; ++i) ASSERT_EQ(window.add(noisy(rng, 0.5)), Change::none) << seed;
    EXPECT_EQ(window.width(), 20'000U);
    EXPECT_NEAR(window.mean(), 0.5, 0.005);
  }
}

TEST(Adwin, FindsAShiftSoonAndForgetsWhatCameBefore) {
  for (const auto& [mean, expected] : {std::pair{0.7, Change::rise}, {0.3, Change::fall}}) {
    Rng rng(1);
    Adwin window(0.002);
    for (int i = 0; i < 5000; ++i) window.add(noisy(rng, 0.5));

    Change first = Change::none;
    for (int i = 0; i < 150 && first == Change::none; ++i) first = window.add(noisy(rng, mean));
    EXPECT_EQ(first, expected);

    for (int i = 0; i < 500; ++i) window.add(noisy(rng, mean));
    EXPECT_LT(window.width(), 800U);
    EXPECT_NEAR(window.mean(), mean, 0.03);
  }
}

TEST(Adwin, KeepsFewBucketsAndABoundedWindow) {
  Adwin window(0.002);
  for (std::uint64_t i = 0; i < 2 * Adwin::kMaxWidth; ++i) {
    ASSERT_EQ(window.add(0.25), Change::none);
    ASSERT_LE(window.width(), Adwin::kMaxWidth);
    ASSERT_LE(window.buckets(), 85U);
  }
  EXPECT_GT(window.width(), Adwin::kMaxWidth / 2);
  EXPECT_DOUBLE_EQ(window.mean(), 0.25);
}

}  // namespace
}  // namespace ct::online
