#include "sensors/phase_lock.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <random>

namespace ct::sensors {
namespace {

// In milliseconds. The defaults are an H100's.
struct SimulatedCard {
  double period = 100.006;
  double jitter = 0.1;
  double wander = 0;      // of the phase, over a minute
  double jump = 0;        // of the phase, after a minute
  double stalls = 0.002;  // the share of reads that take up to 90
  double naps = 0;        // the share of wake-ups that are up to 400 late
  double waking = 0.2;
  double reading = 2.6;
};

struct Followed {
  double reads_per_step = 0;
  double step_ms = 0;   // the median
  double error_ms = 0;  // these two at the 90th percentile
  double delay_ms = 0;
  double misplaced = 0;  // the share of steps that end nearer another change than their value's
};

double percentile_of(std::vector<double> values, double share) {
  std::sort(values.begin(), values.end());
  return values.at(static_cast<std::size_t>(share * static_cast<double>(values.size())));
}

// For two minutes, of which the first five seconds do not count.
Followed follow_card(const SimulatedCard& card, unsigned seed) {
  std::mt19937 random(seed);
  const auto uniform = [&] { return static_cast<double>(random()) / 0x1p32; };
  const auto nanos = [](double ms) { return Nanos(std::llround(ms * 1e6)); };
  const double phase = uniform() * card.period;
  const auto change_after = [&](double index) {
    const double due = phase + index * card.period;
    return due + card.jitter * (2 * uniform() - 1) + card.wander * std::sin(due / 10'000) +
           (due > 60'000 ? card.jump : 0);
  };
  PhaseLock lock(Nanos{});
  double count = 0;
  double changed_at = 0;
  double next_change = change_after(0);
  double last_end = 0;
  double reads = 0;
  std::vector<double> lengths;
  std::vector<double> errors;
  std::vector<double> delays;
  for (double now = 0; now < 120'000;) {
    if (const double due = to_millis(lock.next_read()); due > now) {
      now = due + card.waking * (0.5 + uniform()) + (uniform() < card.naps ? 400 * uniform() : 0);
    }
    const double began = now;
    const double luck = uniform();
    const double held_up = luck < card.stalls ? 87 * uniform() : luck < 0.06 ? 5 * uniform() : 0;
    const double before = count;
    for (const double seen = began + held_up * uniform(); next_change <= seen;) {
      changed_at = std::exchange(next_change, change_after(++count));
    }
    now += card.reading + held_up;
    const auto end = lock.observe(nanos(began), nanos(now), count != before);
    const bool counts = now > 5000;
    reads += counts ? 1 : 0;
    if (!end) continue;
    const double length = to_millis(*end) - std::exchange(last_end, to_millis(*end));
    if (!counts) continue;
    lengths.push_back(length);
    errors.push_back(std::abs(to_millis(*end) - changed_at));
    delays.push_back(now - changed_at);
  }
  const auto steps = static_cast<double>(lengths.size());
  const auto misplaced =
      std::ranges::count_if(errors, [&](double e) { return e > card.period / 2; });
  return {reads / steps, percentile_of(lengths, 0.5), percentile_of(errors, 0.9),
          percentile_of(delays, 0.9), static_cast<double>(misplaced) / steps};
}

void expect_lock_on(const SimulatedCard& card, double step_ms = 100) {
  for (unsigned seed = 1; seed <= 20; ++seed) {
    SCOPED_TRACE(seed);
    const Followed followed = follow_card(card, seed);
    EXPECT_LT(followed.reads_per_step, card.period < 70 ? 1.9 : 1.6);
    EXPECT_NEAR(followed.step_ms, step_ms, 1);
    EXPECT_LT(followed.error_ms, 2);
    EXPECT_LT(followed.delay_ms, 10);
    EXPECT_LT(followed.misplaced, 0.005);
  }
}

TEST(PhaseLock, FollowsAnH100) { expect_lock_on({}); }
TEST(PhaseLock, BearsJitter) { expect_lock_on({.jitter = 1}); }
TEST(PhaseLock, BearsStallsAndLateWaking) {
  expect_lock_on({.stalls = 0.02, .naps = 0.01, .waking = 1.2});
}
TEST(PhaseLock, FollowsDrift) { expect_lock_on({.wander = 20}); }

TEST(PhaseLock, DoesNotDriftAwayIfEveryReadIsSlow) {
  for (unsigned seed = 1; seed <= 20; ++seed) {
    SCOPED_TRACE(seed);
    const Followed followed = follow_card({.reading = 8}, seed);
    EXPECT_LT(followed.reads_per_step, 1.8);
    EXPECT_LT(followed.error_ms, 6);
  }
}

TEST(PhaseLock, FindsThePhaseAgainAfterAJump) {
  for (const double jump : {-45.0, -10.0, 10.0, 45.0, 70.0}) {
    SCOPED_TRACE(jump);
    expect_lock_on({.jump = jump});
  }
}

TEST(PhaseLock, MakesStepsOfWholePeriods) {
  expect_lock_on({.period = 20});
  expect_lock_on({.period = 50});
  expect_lock_on({.period = 30}, 90);
  expect_lock_on({.period = 250}, 250);
}

TEST(PhaseLock, ReadsAContinuousCounterOnceAStep) {
  const Followed followed = follow_card({.period = 0.5}, 1);
  EXPECT_LT(followed.reads_per_step, 1.1);
  EXPECT_NEAR(followed.step_ms, 100, 1);
  EXPECT_LT(followed.error_ms, 2);
}

TEST(PhaseLock, RestsBetweenSearchesOnACounterThatStandsStill) {
  PhaseLock lock(Nanos{});
  int reads = 0;
  for (; lock.next_read() < std::chrono::hours(1); ++reads) {
    ASSERT_FALSE(lock.observe(lock.next_read(), lock.next_read(), false));
  }
  EXPECT_LT(reads, 2 * 36'000);
}

}  // namespace
}  // namespace ct::sensors
