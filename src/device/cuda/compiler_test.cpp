#include "device/cuda/compiler.hpp"

#include <gtest/gtest.h>

namespace ct::cuda {
namespace {

TEST(ChooseCapability, TakesTheNewestThatTheCardRunsOrElseTheOldest) {
  const std::vector<int> known{100, 75, 80, 90};
  EXPECT_EQ(choose_capability(known, 90), 90);
  EXPECT_EQ(choose_capability(known, 89), 80);
  EXPECT_EQ(choose_capability(known, 130), 100);
  EXPECT_EQ(choose_capability(known, 0), 75);
}

}  // namespace
}  // namespace ct::cuda
