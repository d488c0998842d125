// On a made-up device whose true power is known for each job.
#include <gtest/gtest.h>

#include <array>
#include <cmath>

#include "core/rng.hpp"
#include "energy/governor.hpp"
#include "energy/live_meter.hpp"
#include "energy/splitter.hpp"

namespace ct::energy {
namespace {

using namespace std::chrono_literals;

constexpr double kIdleW = 120;
constexpr Nanos kTick = 1ms;
constexpr std::uint32_t kSlots = 8;

struct Kind {
  double slot_w;
  double joules_per_group;  // a slot finishes one in a tick, unless it is slowed
};

// Tenant k runs kind k. The first slows down as the device fills.
constexpr std::array<Kind, 3> kKinds{{{10, 0.1}, {8, 0.004}, {30, 0.02}}};

class Rig {
 public:
  explicit Rig(double noise = 0.01) : noise_(noise) { run(1s); }

  void set(std::uint32_t slot, std::optional<std::uint32_t> kind) {
    if (running_[slot]) splitter.release(now, slot);
    running_[slot] = kind;
    if (kind) splitter.hold(now, slot, {JobId{++jobs_}, TenantId{*kind}, WorkKey{*kind}, 1, true});
  }

  void run(Nanos time) {
    for (const Nanos until = now + time; now < until;) {
      tick();
      if (now % 100ms == 0ms) close_step();
    }
  }

  // Jobs of a few ticks each, so that no step has one mix.
  void churn(Nanos time) {
    for (const Nanos until = now + time; now < until; run(3ms)) {
      const auto kind = static_cast<std::uint32_t>(rng_.below(kKinds.size() + 1));
      set(rng_.below(kSlots), kind < kKinds.size() ? std::optional(kind) : std::nullopt);
    }
  }

  void open_books() {
    truth = billed = {};
    total = {};
    opened_ = now;
  }

  Splitter splitter{kSlots, 700};
  Nanos now{};
  double stranger_w = 0;
  double sensor_scale = 1;
  std::optional<double> other_processors;
  std::array<double, 3> truth{};
  std::array<double, 3> billed{};
  Split total;

 private:
  void tick() {
    const auto busy = std::ranges::count_if(running_, [](auto kind) { return kind.has_value(); });
    joules_ += (kIdleW + stranger_w) * to_seconds(kTick);
    busy_ += static_cast<double>(busy) / 100;
    for (std::uint32_t slot = 0; slot < kSlots; ++slot) {
      if (!running_[slot]) continue;
      const Kind& kind = kKinds[*running_[slot]];
      const std::uint64_t hundredths = *running_[slot] == 0 ? 100 - 8 * (busy - 1) : 100;
      const double joules = kind.slot_w * to_seconds(kTick) +
                            kind.joules_per_group * static_cast<double>(hundredths) / 100;
      splitter.count_chunk(slot, hundredths, now, now + kTick);
      truth[*running_[slot]] += joules;
      joules_ += joules;
    }
    now += kTick;
  }

  void close_step() {
    const double read = std::exchange(joules_, 0) * (1 + noise_ * (2 * rng_.uniform() - 1));
    const double ours = std::exchange(busy_, 0);
    const Split split =
        splitter.split({now - 100ms, now, read * sensor_scale,
                        other_processors ? std::optional(ours + *other_processors) : std::nullopt});
    Microjoules sum = split.idle + split.unassigned;
    for (const Share& share : split.shares) {
      ASSERT_GE(share.energy, 0);
      billed[raw(share.tenant)] += to_joules(share.energy);
      sum += share.energy;
    }
    for (const Revision& revision : split.revisions) {
      for (const Share& change : revision.changes) {
        if (revision.step_end > opened_) billed[raw(change.tenant)] += to_joules(change.energy);
        sum += change.energy;
      }
    }
    ASSERT_EQ(sum, split.meter);
    ASSERT_GE(std::min(split.idle, split.unassigned), 0);
    total.meter += split.meter;
    total.idle += split.idle;
    total.unassigned += split.unassigned;
  }

  double noise_;
  Nanos opened_{};
  Rng rng_{7};
  std::array<std::optional<std::uint32_t>, kSlots> running_;
  std::uint64_t jobs_ = 0;
  double joules_ = 0;
  double busy_ = 0;
};

TEST(Splitter, LearnsFromJobsThatAreShorterThanAStep) {
  Rig rig;
  rig.churn(10s);
  rig.open_books();
  rig.churn(10s);
  for (std::size_t k = 0; k < kKinds.size(); ++k)
    EXPECT_NEAR(rig.billed[k], rig.truth[k], 0.1 * rig.truth[k]) << k;
  EXPECT_NEAR(to_joules(rig.total.idle), 10 * kIdleW, 0.2 * kIdleW);
  EXPECT_LT(rig.splitter.model().error_percent().value(), 2);
}

TEST(Splitter, ChargesASlowedKernelLess) {
  Rig rig;
  for (const std::uint32_t kind : {0, 1}) {
    for (std::uint32_t slot = 0; slot < 4; ++slot, rig.run(200ms)) rig.set(slot, kind);
    for (std::uint32_t slot = 0; slot < 4; ++slot) rig.set(slot, std::nullopt);
  }
  rig.open_books();
  for (std::uint32_t slot = 0; slot < kSlots; ++slot) rig.set(slot, slot % 2);
  rig.run(5s);
  EXPECT_NEAR(rig.billed[0], rig.truth[0], 0.03 * rig.truth[0]);
  EXPECT_NEAR(rig.billed[1], rig.truth[1], 0.12 * rig.truth[1]);
  EXPECT_EQ(rig.billed[2], 0);
}

TEST(Splitter, SharesAgainWhatItCouldNotTellApart) {
  Rig rig;
  for (std::uint32_t slot = 0; slot < kSlots; ++slot) rig.set(slot, 1 + slot % 2);
  rig.run(10s);
  EXPECT_NEAR(rig.billed[1], rig.billed[2], 0.1 * rig.billed[2]);
  for (std::uint32_t slot = 1; slot < kSlots; slot += 2) rig.set(slot, std::nullopt);
  rig.run(1s);
  EXPECT_NEAR(rig.billed[1], rig.truth[1], 0.1 * rig.truth[1]);
  EXPECT_NEAR(rig.billed[2], rig.truth[2], 0.03 * rig.truth[2]);
}

TEST(Splitter, BillsNobodyForAStranger) {
  Rig rig;
  rig.open_books();
  rig.stranger_w = 200;
  rig.run(5s);
  EXPECT_NEAR(to_joules(rig.total.unassigned), 1000, 50);
  EXPECT_NEAR(to_joules(rig.total.idle), 600, 50);
}

TEST(Splitter, LeavesOtherProgramsOnTheCpuUnassigned) {
  Rig rig;
  rig.other_processors = 0;
  rig.set(0, 2);
  rig.run(2s);
  rig.open_books();
  rig.other_processors = 3;
  rig.stranger_w = 150;
  rig.run(4s);
  EXPECT_NEAR(rig.billed[2], rig.truth[2], 0.1 * rig.truth[2]);
  EXPECT_NEAR(to_joules(rig.total.unassigned), 600, 40);
}

TEST(Splitter, FollowsACommandsPhasesAtOnce) {
  Rig rig;
  rig.other_processors = 1.5;
  rig.run(2s);
  rig.open_books();
  rig.splitter.hold(rig.now, 0, {JobId{1}, TenantId{0}, WorkKey{9}});
  for (int phase = 0; phase < 3; ++phase) {
    rig.run(3s);
    rig.stranger_w = 200;
    rig.run(500ms);
    rig.stranger_w = 0;
  }
  EXPECT_NEAR(rig.billed[0], 300, 30);
}

TEST(Splitter, FollowsAKernelThatHasChangedForGood) {
  Rig rig;
  rig.set(0, 1);
  rig.run(5s);
  rig.open_books();
  rig.stranger_w = 200;
  rig.run(5s);
  EXPECT_NEAR(rig.billed[1], rig.truth[1] + 1000, 80);
}

TEST(Splitter, DoesNotChargeNoiseToATinyJob) {
  Rig rig(0.04);
  rig.churn(5s);
  for (std::uint32_t slot = 0; slot < kSlots; ++slot) rig.set(slot, std::nullopt);
  rig.run(1s);
  rig.open_books();
  for (int i = 0; i < 50; ++i) {
    rig.set(0, 2);
    rig.run(1ms);
    rig.set(0, std::nullopt);
    rig.run(299ms);
  }
  EXPECT_NEAR(rig.billed[2], rig.truth[2], 0.3 * rig.truth[2]);
}

TEST(Splitter, LearnsNothingFromZerosAndLittleFromAWildStep) {
  Rig rig;
  rig.set(0, 2);
  rig.run(3s);
  const Mix mix{{WorkKey{2}, 1}};
  const double before = rig.splitter.terms().watts(mix, nullptr);
  EXPECT_NEAR(before, kIdleW + 50, 2);
  rig.sensor_scale = 0;
  rig.run(3s);
  EXPECT_EQ(rig.splitter.terms().watts(mix, nullptr), before);
  rig.sensor_scale = 3;
  rig.run(100ms);
  EXPECT_NEAR(rig.splitter.terms().watts(mix, nullptr), before, 0.03 * before);
}

TEST(Splitter, ResumesFromItsTerms) {
  Rig first;
  first.churn(20s);
  Rig second;
  second.splitter.restore(first.splitter.terms());
  second.open_books();
  for (std::uint32_t slot = 0; slot < kSlots; ++slot) second.set(slot, slot % 2);
  second.run(2s);
  EXPECT_NEAR(second.billed[0], second.truth[0], 0.06 * second.truth[0]);
}

TEST(PowerModel, StaysBoundedAndFiniteAmongCountlessWorks) {
  PowerModel model(64, std::nullopt);
  Rng rng(1);
  for (std::uint64_t row = 0; row < 400; ++row) {
    std::vector<Load> loads;
    for (std::uint64_t k = 0, count = 1 + rng.below(64); k < count; ++k) {
      loads.push_back({WorkKey{row * 5 + k}, std::pow(10, -6 * rng.uniform()),
                       std::pow(10, 9 * rng.uniform() - 3), k % 2 == 0});
    }
    for (const double watts : model.learn({loads, 1, 50, 1000 * rng.uniform()}))
      ASSERT_TRUE(std::isfinite(watts) && watts >= 0);
  }
  EXPECT_LE(model.terms(50).works.size(), PowerModel::kMostWorks);
}

std::shared_ptr<const Predictor> hundred_watts_a_slot() {
  return with_power(nullptr,
                    std::make_shared<PowerTerms>(PowerTerms{.idle_w = 100, .unknown_slot_w = 100}));
}

TEST(LiveMeter, SupposesWhatTheSensorHasYetToSay) {
  LiveMeter meter;
  meter.set_model(1s, hundred_watts_a_slot());
  const double start = meter.joules(1s);
  meter.change(1050ms, WorkKey{1}, 2);
  EXPECT_NEAR(meter.joules(1150ms) - start, 5 + 30, 1e-6);
  meter.correct(1s, 1100ms, 12);
  EXPECT_NEAR(meter.joules(1150ms) - start, 12 + 15, 1e-6);
  meter.correct(1100ms, 1200ms, std::nullopt);
  EXPECT_NEAR(meter.joules(1200ms) - start, 12 + 30, 1e-6);
}

TEST(LiveMeter, KnowsAMixOnlyIfItFilledAStep) {
  LiveMeter meter;
  const Mix mix{{WorkKey{1}, 2}};
  meter.change(1050ms, WorkKey{1}, 2);
  meter.correct(1s, 1100ms, 20);
  EXPECT_EQ(meter.measured_watts(mix), std::nullopt);
  meter.change(1150ms, WorkKey{1}, -1);
  meter.change(1152ms, WorkKey{1}, 1);
  meter.correct(1100ms, 1200ms, 30);
  EXPECT_NEAR(meter.measured_watts(mix).value(), 300, 1e-6);
  EXPECT_EQ(meter.measured_watts(Mix{{WorkKey{1}, 1}}), std::nullopt);
}

TEST(Governor, HoldsEveryTwoSecondsToTheCapByResting) {
  Governor governor(400);
  std::vector<double> joules{0};
  for (Nanos now{}; now < 10s; now += kTick) {
    const auto turn = governor.turns_at(governor.rests() ? 100 : 700, Governor::kCredit);
    const bool rested = governor.rests();
    governor.settle(now, joules.back(), Governor::kCredit);
    if (governor.rests() != rested) {
      ASSERT_LE(turn.value(), now + 1us);
    }
    joules.push_back(joules.back() + (governor.rests() ? 0.1 : 0.7));
  }
  for (std::size_t i = 2000; i < joules.size(); ++i)
    ASSERT_NEAR((joules[i] - joules[i - 2000]) / 2, 400, 8);
}

TEST(Governor, AllowsTheSlotsThatFit) {
  Governor governor(400);
  EXPECT_EQ(governor.slots(100, 75), 4);
  governor.note_step(4, 160);
  EXPECT_EQ(governor.slots(100, 75), 7);
  EXPECT_EQ(governor.slots(500, 75), 1);
}

}  // namespace
}  // namespace ct::energy
