#include "worker/chunk_sizer.hpp"

#include <gtest/gtest.h>

namespace ct::worker {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t kPlenty = 1'000'000;

std::uint64_t settled_size(ChunkSizer& sizer, Nanos per_group) {
  for (int i = 0; i < 10; ++i) {
    const std::uint64_t groups = sizer.size(kPlenty, 1);
    sizer.record({.groups = {0, groups}, .end = per_group * groups});
  }
  return sizer.size(kPlenty, 1);
}

TEST(ChunkSizer, ReachesItsTargetWithinTheDevicesLimits) {
  ChunkSizer sizer({.efficient_groups = 2, .max_groups = 1000});
  EXPECT_EQ(sizer.size(kPlenty, 1), 2U);
  EXPECT_EQ(settled_size(sizer, 4us), ChunkLimits{}.duration / 4us);
  EXPECT_EQ(settled_size(sizer, 1s), 2U);
  EXPECT_EQ(settled_size(sizer, 0ns), 1000U);
}

TEST(ChunkSizer, ShrinksTowardsTheEnd) {
  ChunkSizer sizer({});
  settled_size(sizer, 1us);
  EXPECT_EQ(sizer.size(80, 4), 10U);
  EXPECT_EQ(sizer.size(3, 4), 1U);
}

TEST(ChunkSizer, QueuesAheadOnlyShortChunksThatNoOtherReplicaNeeds) {
  ChunkSizer sizer({.depth = 3});
  EXPECT_TRUE(sizer.may_start(0, 0, 8));
  EXPECT_FALSE(sizer.may_start(1, kPlenty, 8)) << "nothing is known yet";
  settled_size(sizer, 100us);
  EXPECT_TRUE(sizer.may_start(2, kPlenty, 8));
  EXPECT_FALSE(sizer.may_start(3, kPlenty, 8));
  EXPECT_FALSE(sizer.may_start(1, 7, 8));
  settled_size(sizer, 1s);
  EXPECT_FALSE(sizer.may_start(1, kPlenty, 8));
}

}  // namespace
}  // namespace ct::worker
