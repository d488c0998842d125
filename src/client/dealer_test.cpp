// The dealer among made-up devices, under a virtual clock.
#include "client/dealer.hpp"

#include <gmock/gmock.h>

#include <array>
#include <map>
#include <numeric>

#include "core/rng.hpp"

namespace ct::client {
namespace {

using namespace std::chrono_literals;

struct MadeUpDevice {
  std::uint32_t slots;
  Nanos group_time;
  double believed_speed = 0;

  double speed() const { return slots / to_seconds(group_time); }
};

struct Dealt {
  std::vector<std::uint64_t> groups;
  double efficiency;  // over the sum of the devices' speeds
};

// Each piece takes 50 µs to reach its device, whose slots take groups in the order of arrival.
Dealt deal_out(const std::vector<MadeUpDevice>& devices, std::uint64_t total) {
  struct Piece {
    std::size_t device;
    std::uint64_t groups;
  };
  Dealer dealer;
  std::vector<std::vector<Nanos>> slots_free;
  double speeds = 0;
  for (const MadeUpDevice& device : devices) {
    dealer.add_device(device.slots, device.believed_speed);
    slots_free.emplace_back(device.slots);
    speeds += device.speed();
  }
  std::vector<std::uint64_t> done(devices.size());
  std::multimap<Nanos, Piece> under_way;
  Nanos now{};
  for (std::uint64_t undealt = total;;) {
    for (std::size_t device = 0; device < devices.size(); ++device) {
      while (const std::uint64_t groups = dealer.offer(device, undealt, now)) {
        Nanos end{};
        for (std::uint64_t i = 0; i < groups; ++i) {
          Nanos& slot = *std::ranges::min_element(slots_free[device]);
          end = slot = std::max(slot, now + 50us) + devices[device].group_time;
        }
        under_way.insert({end, {device, groups}});
        dealer.dealt(device, groups, now);
        undealt -= groups;
      }
    }
    if (under_way.empty()) break;
    const auto [end, piece] = *under_way.begin();
    under_way.erase(under_way.begin());
    now = end;
    dealer.done(piece.device, piece.groups, piece.groups * devices[piece.device].group_time, now);
    done[piece.device] += piece.groups;
  }
  EXPECT_EQ(std::accumulate(done.begin(), done.end(), std::uint64_t{0}), total);
  return {done, static_cast<double>(total) / speeds / to_seconds(now)};
}

TEST(Dealer, GivesUnknownDevicesWorkInProportionToTheirSpeeds) {
  const Dealt dealt = deal_out({{8, 10us}, {2, 10us}}, 100'000);
  EXPECT_NEAR(static_cast<double>(dealt.groups[0]), 80'000, 1000);
  EXPECT_GT(dealt.efficiency, 0.97);
}

TEST(Dealer, KeepsRandomDevicesBusyWhateverItBelievedOfThem) {
  Rng rng(3);
  for (int trial = 0; trial < 100; ++trial) {
    std::vector<MadeUpDevice> devices(2 + rng.below(3));
    double speeds = 0;
    for (MadeUpDevice& device : devices) {
      device = {static_cast<std::uint32_t>(1 + rng.below(16)), 100us * (1U << rng.below(7))};
      device.believed_speed = device.speed() * std::array{0.0, 0.3, 1.0, 3.0}[rng.below(4)];
      speeds += device.speed();
    }
    EXPECT_GT(deal_out(devices, static_cast<std::uint64_t>(speeds / 2)).efficiency, 0.9) << trial;
  }
}

TEST(Dealer, EndsTogetherWhenAPieceIsMostOfTheRun) {
  for (const Nanos slow_group : {40us, 80us, 160us}) {
    std::vector<MadeUpDevice> devices{{8, 10us}, {16, slow_group}};
    for (MadeUpDevice& device : devices) device.believed_speed = device.speed();
    for (const double run_s : {0.02, 0.03, 0.05}) {
      const double groups = run_s * (devices[0].speed() + devices[1].speed());
      EXPECT_GT(deal_out(devices, static_cast<std::uint64_t>(groups)).efficiency, 0.95)
          << run_s << " s, with groups of " << slow_group.count() << " ns";
    }
  }
}

TEST(Dealer, OneSmallPieceDoesNotOverturnAKnownSpeed) {
  Dealer dealer;
  dealer.add_device(8, 100'000);
  dealer.dealt(0, 1600, 0ms);
  dealer.dealt(0, 100, 0ms);
  dealer.done(0, 100, 8ms, 4ms);
  EXPECT_GT(dealer.speed(0), 80'000);
}

TEST(Dealer, DealsEveryGroupOfAShortRun) {
  for (std::uint64_t total = 1; total < 70; ++total)
    deal_out({{16, 1ms, 16'000}, {1, 10us}, {3, 5ms, 1}}, total);
}

TEST(Dealer, LeavesOutADeviceWhoseOneGroupWouldOutlastTheRest) {
  EXPECT_THAT(deal_out({{4, 100us, 40'000}, {4, 1s, 4}}, 10'000).groups,
              testing::ElementsAre(10'000, 0));
}

TEST(Dealer, FindsAStalledDeviceOnceAnotherIsIdleAndThenRestsIt) {
  Dealer dealer;
  dealer.add_device(1, 1000);
  dealer.add_device(1, 1000);
  dealer.dealt(0, 10, 0ms);
  dealer.dealt(1, 10, 0ms);
  dealer.done(0, 10, 10ms, 10ms);
  EXPECT_EQ(dealer.find_stalled(20ms), std::nullopt);
  EXPECT_EQ(dealer.find_stalled(100ms), 1U);
  dealer.undone(1, 10);
  EXPECT_EQ(dealer.offer(1, 1000, 200ms), 0U);
  EXPECT_GT(dealer.offer(0, 1000, 200ms), 0U);
  EXPECT_GT(dealer.offer(1, 1000, 2s), 0U);
}

TEST(Dealer, NeverExcludesItsLastDevice) {
  Dealer dealer;
  dealer.add_device(1, 1000);
  dealer.add_device(1, 1);
  EXPECT_TRUE(dealer.exclude(0));
  EXPECT_FALSE(dealer.exclude(1));
  EXPECT_EQ(dealer.offer(0, 5, 0ms), 0U);
  EXPECT_GT(dealer.offer(1, 5, 0ms), 0U);
  dealer.include_all();
  EXPECT_GT(dealer.offer(0, 5, 0ms), 0U);
}

}  // namespace
}  // namespace ct::client
