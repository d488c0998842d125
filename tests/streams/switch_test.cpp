#include <gmock/gmock.h>

#include <algorithm>

#include "device/fpga/stream_switch.hpp"
#include "tests/streams/switch_bench.hpp"

namespace ct::test {
namespace {

using fpga::Fate;
using testing::ElementsAre;
using testing::IsEmpty;

constexpr MacAddress kAlice{0x02, 0xA1, 0xA2, 0xA3, 0xA4, 0xA5};
constexpr MacAddress kBob{0x06, 0xB1, 0xB2, 0xB3, 0xB4, 0xB5};

std::string echo(std::string frame) { return frame; }

class SwitchAlone : public testing::TestWithParam<std::uint64_t> {
 protected:
  // Of kernels that give back what they get.
  std::vector<MacAddress> chain(const std::vector<SlotIndex>& slots) {
    for (const SlotIndex slot : slots) {
      bench_.load(slot);
      bench_.port(slot).answer = echo;
    }
    return switch_.connect(slots).value();
  }

  // Returns the reply that is due.
  std::string send(const MacAddress& to, const MacAddress& from, std::size_t bytes) {
    const std::string rest = random_bytes(rng_, bytes - kAddressesBytes);
    network_.to_send.push_back(frame_of(to, from, rest));
    return frame_of(from, to, rest);
  }

  std::vector<std::string> replies_to(const MacAddress& sender) const {
    std::vector<std::string> replies;
    for (const std::string& frame : network_.received) {
      if (frame.starts_with(std::string(sender.begin(), sender.end()))) replies.push_back(frame);
    }
    return replies;
  }

  void settle() {
    ASSERT_TRUE(bench_.run_until([&] { return network_.to_send.empty(); }));
    bench_.run(5000);
  }

  std::uint32_t count(Fate fate) { return switch_.fates().value()[raw(fate)]; }

  Rng rng_{GetParam()};
  SwitchBench bench_{GetParam()};
  fpga::StreamSwitch switch_{bench_};
  SwitchBench::Port& network_ = bench_.port(SwitchBench::kNetwork);
};

TEST_P(SwitchAlone, TwoChainsLoseAndMixNothingUnderRandomBackPressure) {
  const MacAddress alices = chain({2, 0, 3})[0];
  const MacAddress bobs = chain({1})[0];
  for (std::uint32_t port = 0; port <= SwitchBench::kSlots; ++port) {
    bench_.port(port).offer_percent = 20 + rng_.below(81);
    bench_.port(port).ready_percent = 20 + rng_.below(81);
  }
  std::vector<std::string> for_alice;
  std::vector<std::string> for_bob;
  for (const std::size_t bytes : {14, 15, 16, 17, 1517, 1518})
    for_alice.push_back(send(alices, kAlice, bytes));
  for (int i = 0; i < 60; ++i) {
    const std::size_t bytes = 14 + rng_.below(i % 4 == 0 ? 1505 : 100);
    rng_.below(2) == 0 ? for_alice.push_back(send(alices, kAlice, bytes))
                       : for_bob.push_back(send(bobs, kBob, bytes));
  }
  ASSERT_TRUE(bench_.run_until([&] { return network_.received.size() == 66; }));
  EXPECT_EQ(replies_to(kAlice), for_alice);
  EXPECT_EQ(replies_to(kBob), for_bob);
  for (SlotIndex slot = 0; slot < SwitchBench::kSlots; ++slot) {
    const std::size_t frames = (slot == 1 ? for_bob : for_alice).size();
    EXPECT_EQ(bench_.port(slot).received.size(), frames);
    const fpga::SlotTraffic traffic = switch_.traffic(slot).value();
    EXPECT_THAT((std::array{traffic.entered, traffic.emitted, traffic.dropped}),
                ElementsAre(frames, frames, 0));
  }
}

TEST_P(SwitchAlone, DropsAndCountsWhatMayNotEnter) {
  const MacAddress address = chain({1})[0];
  for (std::size_t bit = 0; bit < 48; ++bit) {
    MacAddress near = address;
    near[bit / 8] ^= 1U << (bit % 8);
    send(near, kAlice, 60);
  }
  for (std::size_t bytes = 1; bytes < 14; ++bytes)
    network_.to_send.push_back(frame_of(address, kAlice, "x").substr(0, bytes));
  for (const std::size_t bytes : {1519, 1524, 1525, 9000}) send(address, kAlice, bytes);
  send(address, {0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF}, 60);
  const std::string reply = send(address, kAlice, 60);
  settle();
  EXPECT_THAT(network_.received, ElementsAre(reply));
  EXPECT_EQ(bench_.port(1).received.size(), 1);
  // Of the fourth byte's bits, two lead to other slots and six to none.
  EXPECT_EQ(switch_.fates().value(), (fpga::FateCounts{2, 13, 4, 6, 2, 40, 0, 1}));
}

TEST_P(SwitchAlone, AKernelCannotChooseWhereItsFramesGo) {
  const MacAddress bobs = chain({3})[0];
  const std::vector<MacAddress> alices = chain({0, 1});
  bench_.port(0).answer = bench_.port(1).answer = [&](const std::string& frame) {
    return frame_of(bobs, kBob, frame.substr(kAddressesBytes));
  };
  const std::string reply = send(alices[0], kAlice, 100);
  settle();
  EXPECT_THAT(network_.received, ElementsAre(reply));
  EXPECT_THAT(bench_.port(1).received,
              ElementsAre(frame_of(alices[1], kAlice, reply.substr(kAddressesBytes))));
  EXPECT_THAT(bench_.port(3).received, IsEmpty());
}

TEST_P(SwitchAlone, ANextHopThatHasPassedToAnotherTenantGetsNothing) {
  const std::vector<MacAddress> alices = chain({0, 1});
  send(alices[0], kAlice, 100);
  settle();
  chain({1});
  bench_.port(1).to_send.push_back(frame_of(kAlice, kBob, "unasked"));
  send(alices[0], kAlice, 100);
  send(alices[1], kAlice, 100);
  settle();
  EXPECT_THAT(bench_.port(1).received, IsEmpty());
  EXPECT_EQ(network_.received.size(), 1);
  EXPECT_EQ(count(Fate::wrong_key), 2);
  EXPECT_EQ(count(Fate::no_sender), 1);
}

TEST_P(SwitchAlone, AStalledSlotDelaysOthersOnceAndMayRecover) {
  ASSERT_TRUE(switch_.set_patience(3000));
  const MacAddress alices = chain({0})[0];
  const MacAddress bobs = chain({1})[0];
  bench_.port(0).ready_percent = 0;
  std::vector<std::string> for_bob;
  for (int i = 0; i < 10; ++i) {
    send(alices, kAlice, 200);
    for_bob.push_back(send(bobs, kBob, 200));
  }
  bench_.run(2 * 3000);
  EXPECT_EQ(network_.received, for_bob);
  EXPECT_EQ(count(Fate::stalled), 9);
  EXPECT_EQ(switch_.traffic(0)->dropped, 9);

  bench_.port(0).ready_percent = 30;
  bench_.run(1000);
  for (int i = 0; i < 5; ++i) send(alices, kAlice, 200);
  settle();
  EXPECT_EQ(replies_to(kAlice).size(), 6);
}

TEST_P(SwitchAlone, NeitherAnEndlessFrameNorAFloodHoldsUpAnother) {
  const std::array addresses{chain({0})[0], chain({1})[0], chain({2})[0], chain({3})[0]};
  for (const MacAddress& address : addresses) send(address, kAlice, 60);
  settle();
  bench_.port(0).ends_frames = bench_.port(1).ends_frames = false;
  bench_.port(0).to_send.emplace_back(400'000, 'e');
  bench_.port(1).to_send.emplace_back(100, 'h');
  for (int i = 0; i < 2000; ++i) bench_.port(2).to_send.emplace_back(60 + 4 * GetParam(), 'f');
  network_.ready_percent = 25;
  std::vector<std::string> for_bob(20);
  for (std::string& reply : for_bob) reply = send(addresses[3], kBob, 60);
  ASSERT_TRUE(bench_.run_until([&] { return replies_to(kBob) == for_bob; }));
  EXPECT_LT(replies_to(kAlice).size(), 4 + 2 * for_bob.size());
  EXPECT_EQ(count(Fate::oversize), 1);
}

TEST_P(SwitchAlone, NoPartOfAFrameOutlastsItsConnection) {
  // From before the first frame has come in until after the second has gone out.
  for (std::uint64_t cycles = GetParam(); cycles < 260; cycles += 3) {
    const MacAddress alices = chain({0, 1})[0];
    send(alices, kAlice, 80);
    send(alices, kAlice, 80);
    bench_.run(cycles);
    if (cycles % 2 == 0) {
      ASSERT_TRUE(switch_.disconnect(0) && switch_.disconnect(1));
    }
    const std::vector<MacAddress> bobs = chain({1, 0});
    EXPECT_EQ(bench_.data_towards(0) | bench_.data_towards(1), 0);
    const std::string reply = send(bobs[0], kBob, 50);
    bench_.run(400);
    const std::string rest = reply.substr(kAddressesBytes);
    ASSERT_THAT(bench_.port(1).received, ElementsAre(frame_of(bobs[0], kBob, rest))) << cycles;
    ASSERT_THAT(bench_.port(0).received, ElementsAre(frame_of(bobs[1], kBob, rest))) << cycles;
    ASSERT_THAT(replies_to(kBob), ElementsAre(reply)) << cycles;
    for (const std::string& frame : replies_to(kAlice)) EXPECT_EQ(frame.size(), 80);
    network_.received.clear();
  }
}

TEST_P(SwitchAlone, ASlotConnectsOnceForEachLoadAndNotDuringOne) {
  constexpr std::uint32_t kControlOfSlot0 = 0x400;
  const MacAddress address = chain({0})[0];
  ASSERT_TRUE(switch_.disconnect(0));
  EXPECT_FALSE(switch_.connect(std::array<SlotIndex, 1>{0}));
  for (const bool isolated : {false, true}) {
    bench_.set_isolated(0, isolated);
    bench_.run(2);
    ASSERT_TRUE(bench_.write(kControlOfSlot0, 3));
    send(address, kAlice, 60);
    settle();
  }
  EXPECT_THAT(bench_.port(0).received, IsEmpty());
  EXPECT_EQ(count(Fate::not_connected), 2);
}

INSTANTIATE_TEST_SUITE_P(Seeds, SwitchAlone, testing::Values(1, 2, 3));

}  // namespace
}  // namespace ct::test
