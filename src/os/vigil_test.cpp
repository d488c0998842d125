#include "os/vigil.hpp"

#include <gtest/gtest.h>

#include <thread>

namespace ct::os {
namespace {

using namespace std::chrono_literals;

// Work that began in the future is recent, however slowly the test runs.
Nanos just_now() { return now() + 1h; }

TEST(Vigil, ReturnsNewsThatIsThere) {
  EXPECT_TRUE(Vigil().keep(just_now(), [] { return true; }));
}

TEST(Vigil, EndsWithoutNews) {
  EXPECT_FALSE(Vigil().keep(just_now(), [] { return false; }));
}

TEST(Vigil, IsNotKeptAfterLongWork) {
  EXPECT_FALSE(Vigil().keep(now() - 1s, [] { return true; }));
}

TEST(Vigil, IsGivenUpForAWhileOnceTheCoreWasTakenAway) {
  Vigil vigil;
  vigil.keep(just_now(), [] {
    std::this_thread::sleep_for(200ms);
    return false;
  });
  EXPECT_FALSE(vigil.keep(just_now(), [] { return true; }));
}

}  // namespace
}  // namespace ct::os
