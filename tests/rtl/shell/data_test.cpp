// The data window: the order of accelerators, replication, voting and bursts.
#include <map>

#include "fpga/sim/circuit.hpp"
#include "tests/rtl/shell/rig.hpp"

namespace ct::fpga {
namespace {

using testing::Each;
using testing::ElementsAre;

// The logical accelerators of a kernel, in the contract's order.
std::vector<std::vector<SlotIndex>> accelerators_of(const std::vector<Member>& members,
                                                    std::uint32_t id) {
  std::map<std::pair<int, std::uint32_t>, std::vector<SlotIndex>> ranked;
  for (SlotIndex slot = 0; slot < members.size(); ++slot) {
    const Member& member = members[slot];
    if (member.id != id) continue;
    ranked[member.tmr != 0   ? std::pair{0, member.tmr}
           : member.dmr != 0 ? std::pair{1, member.dmr}
                             : std::pair{2, slot}]
        .push_back(slot);
  }
  std::vector<std::vector<SlotIndex>> order;
  for (const auto& [rank, slots] : ranked) order.push_back(slots);
  return order;
}

TEST(DataWindow, ServesTmrGroupsThenDmrGroupsThenSingleSlots) {
  Rig rig({.slots = 8, .load_cycles = 1});
  rig.set_tables({{1}, {1, 0, 9}, {1, 7}, {1, 0, 1}, {1}, {1, 2}, {1, 7}, {1, 0, 9}});
  rig.send(1, 0, 1, {10, 11, 12, 13, 14, 15});
  Words landed;
  for (SlotIndex slot = 0; slot < 8; ++slot) landed.push_back(rig.contents(slot, 1)[0]);
  EXPECT_THAT(landed, ElementsAre(14, 13, 11, 12, 15, 10, 11, 13));
}

TEST(DataWindow, FollowsRandomTables) {
  Rng rng(7);
  for (const std::uint32_t slots : {4U, 5U, 8U, 11U, 16U}) {
    Rig rig({.slots = slots, .load_cycles = 1});
    Words starts(slots);
    for (int round = 0; round < 25; ++round) {
      std::vector<Member> members(16);
      for (Member& member : members) {
        member.id = Words{0, 2, 14, 14}[rng.below(4)];
        const std::uint32_t group = Words{1, 6, 8, 15}[rng.below(4)];
        if (rng.below(3) != 0) (rng.below(2) == 0 ? member.tmr : member.dmr) = group;
      }
      members[rng.below(slots)].id = 14;
      rig.set_tables(members);
      members.resize(slots);  // the rest are not fitted
      const auto order = accelerators_of(members, 14);
      const std::uint32_t block = 1 + rng.below(300);
      const std::uint32_t offset = rng.below(kMaxSlotWords - block + 1);
      const Words words = random_words(order.size() * block, rng.next());
      rig.send(14, offset, block, words);
      ASSERT_EQ(rig.receive(14, offset, block, words.size()), words);

      auto expected = words.begin();
      for (const std::vector<SlotIndex>& accelerator : order) {
        for (const SlotIndex slot : accelerator) {
          rig.address_alone(slot);
          ASSERT_EQ(rig.receive(15, offset, block, block), Words(expected, expected + block));
          ++starts[slot];
        }
        expected += block;
      }
    }
    EXPECT_THAT(rig.errors(), Each(0U));
    for (SlotIndex slot = 0; slot < slots; ++slot) {
      EXPECT_EQ(rig.get_register(slot, PROBE_STARTS), starts[slot]);
      EXPECT_EQ(rig.get_register(slot, PROBE_OVERHEARD), 0U);
    }
  }
}

TEST(DataWindow, VotesOnWholeWordsByTheNumberOfMembers) {
  struct Case {
    Words held;
    std::uint32_t returned;
    Words blamed;
  };
  const std::vector<Case> cases{
      {{5}, 5, {0}},
      {{5, 5}, 5, {0, 0}},
      {{5, 6}, 6, {1, 1}},
      {{5, 5, 5}, 5, {0, 0, 0}},
      {{6, 5, 5}, 5, {1, 0, 0}},
      {{5, 6, 5}, 5, {0, 1, 0}},
      {{5, 5, 6}, 5, {0, 0, 1}},
      {{3, 5, 6}, 6, {1, 1, 1}},  // bit by bit, it would be 7
      {{5, 6, 5, 6, 6}, 5, {0, 1, 0, 0, 0}},
      {{5, 0}, 0, {1, 1}},
  };
  for (const Words& places : {Words{0, 1, 2, 4, 5}, Words{3, 8, 13, 14, 15}}) {
    Rig rig({.slots = places.back() + 1, .load_cycles = 1});
    for (const Member member : {Member{.id = 1, .tmr = 3}, Member{.id = 1, .dmr = 3}}) {
      for (const Case& one : cases) {
        SCOPED_TRACE(testing::PrintToString(one.held));
        std::vector<Member> members(rig.slots);
        Words blamed(rig.slots);
        for (std::size_t i = 0; i < one.held.size(); ++i) {
          rig.fill(places[i], {one.held[i], 1, one.held[i]});
          members[places[i]] = member;
          blamed[places[i]] = 2 * one.blamed[i];
        }
        rig.set_tables(members);
        EXPECT_THAT(rig.receive(1, 0, 3, 3), ElementsAre(one.returned, 1, one.returned));
        EXPECT_EQ(rig.errors(), blamed);
        EXPECT_THAT(rig.errors(), Each(0U)) << "reading clears them";
      }
    }
  }
}

TEST(DataWindow, StartsEachAcceleratorAsItsBlockEnds) {
  Rig rig;
  for (SlotIndex slot = 0; slot < 2; ++slot) {
    rig.set_register(slot, PROBE_RUN_CYCLES, 1);
    rig.set_register(slot, PROBE_ADDEND, 100);
    rig.set_register(slot, PROBE_WORDS, 3);
  }
  rig.set_tables({{1}, {1}});
  rig.send(1, 0, 3, {1, 2, 3, 4, 5});
  EXPECT_EQ(rig.read(control::kReady), 0b01U);
  must(rig.fabric->dma().send(data_offset(9, 500), Words{6}));  // only the first address matters
  EXPECT_EQ(rig.read(control::kReady), 0b11U);
  EXPECT_THAT(rig.receive(1, 0, 3, 6), ElementsAre(101, 102, 103, 104, 105, 106));
}

TEST(DataWindow, MovesAWordACycleEvenPastItsKernelsPartOfTheWindow) {
  Rig rig;
  rig.set_tables({{15}, {15}, {15}, {15}});
  const Words words = random_words(4 * kMaxSlotWords, 3);
  const std::uint64_t began = rig.cycles();
  rig.send(15, 0, kMaxSlotWords, words);
  const std::uint64_t sent = rig.cycles();
  EXPECT_TRUE(rig.receive(15, 0, kMaxSlotWords, words.size()) == words);
  EXPECT_LT(sent - began, words.size() * 1.02);
  EXPECT_LT(rig.cycles() - sent, words.size() * 1.04);
}

TEST(DataWindow, RefusesWordsThatNoAcceleratorTakes) {
  Rig rig;
  Dma& dma = rig.fabric->dma();
  rig.set_tables({{1}});
  rig.write(control::kBlockWords, 2);
  Words three{1, 2, 3};
  for (const std::uint32_t id : {0, 1, 2}) {
    EXPECT_FALSE(dma.send(data_offset(id, 0), three));
    EXPECT_FALSE(dma.receive(data_offset(id, 0), three));
  }
  rig.write(control::kBlockWords, 0);
  EXPECT_FALSE(dma.send(data_offset(1, 0), three));
  EXPECT_TRUE(dma.send(data_offset(1, 0), {}));
  EXPECT_FALSE(dma.send(2, three));
  EXPECT_FALSE(rig.fabric->registers().read(1U << 20U));
  EXPECT_EQ(rig.get_register(0, PROBE_WRITES), 2U);
  EXPECT_EQ(rig.get_register(1, PROBE_WRITES), 0U);
}

TEST(DataWindow, ForgetsAnUnfinishedTransferWhenTheBlockSizeIsWritten) {
  Rig rig;
  rig.set_tables({{1}, {2}});
  rig.send(1, 0, 8, {1, 2, 3});
  rig.send(2, 0, 2, {7, 8});
  EXPECT_THAT(rig.contents(1, 2), ElementsAre(7, 8));
  EXPECT_EQ(rig.get_register(0, PROBE_WRITES), 3U);
  EXPECT_EQ(rig.get_register(0, PROBE_STARTS), 0U);
}

// Beneath the Fabric, where the masters' habits can be chosen and accesses overlap exactly.
class BareCircuit : public testing::TestWithParam<std::tuple<int, int>> {
 protected:
  void finish(const AxiMaster& master) {
    for (int cycle = 0; cycle < 100'000 && !master.is_idle(); ++cycle) circuit_->tick();
    ASSERT_TRUE(master.is_idle());
  }

  void write(std::uint32_t offset, std::uint32_t value) {
    circuit_->control.begin_write(offset, {&value, 1});
    finish(circuit_->control);
  }

  // Meanwhile another kernel is reduced and reset, over and over.
  void finish_transfer() {
    for (int round = 0; round < 1000 && !circuit_->data.is_idle(); ++round) {
      std::uint32_t sum = 0;
      circuit_->control.begin_read(control::sum(2), {&sum, 1});
      finish(circuit_->control);
      EXPECT_EQ(sum, 70U * 3);
      write(control::reset(2), 0);
    }
    EXPECT_TRUE(circuit_->data.is_idle());
    EXPECT_FALSE(circuit_->data.was_refused());
  }

  std::unique_ptr<Circuit> circuit_ = must(Circuit::create(4));
};

TEST_P(BareCircuit, KeepsATransferWholeAmidStallsAndCommands) {
  const AxiMaster::Habits habits{
      .burst_words = static_cast<std::uint32_t>(std::get<0>(GetParam())),
      .stall_percent = static_cast<std::uint32_t>(std::get<1>(GetParam()))};
  circuit_->data.set_habits(habits);
  circuit_->control.set_habits(habits);
  for (Region& region : circuit_->regions)
    region.program(must(SlotDesign::open("probe", probe_design().simulation, 1, {})));
  write(control::kClocks, 0xF);
  write(control::kIds, 0x1211);
  write(control::kBlockWords, 70);
  const Words threes(70, 3);
  circuit_->data.begin_write(data_offset(2, 0), threes);
  finish(circuit_->data);

  const Words words = random_words(3 * 70, 5);
  circuit_->data.begin_write(data_offset(1, 1000), words);
  finish_transfer();
  Words back(words.size());
  circuit_->data.begin_read(data_offset(1, 1000), back);
  finish_transfer();
  EXPECT_EQ(back, words);
}

INSTANTIATE_TEST_SUITE_P(BurstsAndStalls, BareCircuit,
                         testing::Combine(testing::Values(1, 16, 256), testing::Values(0, 30, 90)));

}  // namespace
}  // namespace ct::fpga
