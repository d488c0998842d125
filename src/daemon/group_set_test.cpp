#include "daemon/group_set.hpp"

#include <gtest/gtest.h>

#include "core/rng.hpp"

namespace ct::daemon {
namespace {

TEST(GroupSet, AgreesWithAPlainListOfFlags) {
  Rng rng(11);
  for (int round = 0; round < 200; ++round) {
    std::vector<bool> undone(1 + rng.below(60), true);
    GroupSet set(undone.size());
    while (set.count() != 0) {
      const GroupRange done{rng.below(undone.size() + 2), rng.below(5)};
      const auto first = undone.begin() + static_cast<long>(std::min(done.first, undone.size()));
      const bool valid = done.count != 0 && done.end() <= undone.size() &&
                         std::count(first, first + static_cast<long>(done.count), false) == 0;
      ASSERT_EQ(set.remove(done), valid);
      if (valid) std::fill_n(first, done.count, false);
      ASSERT_EQ(set.count(), std::count(undone.begin(), undone.end(), true));
      const auto run = std::find(undone.begin(), undone.end(), true);
      ASSERT_EQ(set.front().count, std::find(run, undone.end(), false) - run);
      ASSERT_TRUE(run == undone.end() ||
                  undone.begin() + static_cast<long>(set.front().first) == run);
    }
  }
}

TEST(GroupSet, RefusesARangeThatWrapsRound) {
  GroupSet set(10);
  EXPECT_FALSE(set.remove({5, ~std::uint64_t{0}}));
  EXPECT_EQ(set.count(), 10U);
}

}  // namespace
}  // namespace ct::daemon
