#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

#include "client/free_list.hpp"
#include "client/pace.hpp"
#include "core/rng.hpp"

namespace ct::client {
namespace {

using namespace std::chrono_literals;

TEST(FreeList, NeverHandsOutAByteTwiceAndMergesBackToOne) {
  constexpr std::uint64_t kBytes = 1000;
  FreeList list(kBytes);
  std::vector<int> owners(kBytes);
  std::vector<std::pair<std::uint64_t, std::uint64_t>> taken;
  Rng rng(5);
  for (int step = 0; step < 20'000 || !taken.empty(); ++step) {
    const std::uint64_t bytes = 1 + rng.below(90);
    const auto offset = step < 20'000 && rng.below(2) == 0 ? list.take(bytes) : std::nullopt;
    if (offset) {
      for (std::uint64_t i = 0; i < bytes; ++i) ASSERT_EQ(owners.at(*offset + i)++, 0);
      taken.emplace_back(*offset, bytes);
    } else if (!taken.empty()) {
      std::swap(taken[rng.below(taken.size())], taken.back());
      std::fill_n(&owners[taken.back().first], taken.back().second, 0);
      list.give_back(taken.back().first, taken.back().second);
      taken.pop_back();
    }
  }
  EXPECT_EQ(list.take(kBytes), 0U);
  EXPECT_FALSE(list.take(1));
}

TEST(Pace, TrustsOnlySizesThatWereQuick) {
  Pace pace;
  EXPECT_FALSE(pace.is_quick(0));
  pace.record(100, 1us);
  pace.record(5000, 50ms);
  EXPECT_TRUE(pace.is_quick(100));
  EXPECT_FALSE(pace.is_quick(101));
}

TEST(Pace, ForgivesAnInterruptionButNotAHabit) {
  Pace pace;
  pace.record(4, 1us);
  pace.record(4, 30ms);
  EXPECT_TRUE(pace.is_quick(4));
  for (int i = 0; i < 5; ++i) {
    pace.record(4, 1us);
    pace.record(4, 30ms);
  }
  EXPECT_FALSE(pace.is_quick(4));
  for (int i = 0; i < 100; ++i) pace.record(4, 1us);
  EXPECT_TRUE(pace.is_quick(4));
}

}  // namespace
}  // namespace ct::client
