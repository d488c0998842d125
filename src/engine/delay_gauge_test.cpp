#include "engine/delay_gauge.hpp"

#include <gtest/gtest.h>

namespace ct {
namespace {

using namespace std::chrono_literals;

TEST(DelayGauge, IgnoresStallsButFollowsALastingChange) {
  DelayGauge gauge;
  EXPECT_EQ(gauge.usual(), 0ms);
  for (int i = 0; i < 40; ++i) gauge.record(i % 2 == 0 ? 500ms : 2ms);
  EXPECT_EQ(gauge.usual(), 2ms);
  for (int i = 0; i < 16; ++i) gauge.record(7ms);
  EXPECT_EQ(gauge.usual(), 7ms);
}

}  // namespace
}  // namespace ct
