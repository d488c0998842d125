// The control window: the shell's own registers, and the operations on kernels.
#include <algorithm>
#include <numeric>

#include "tests/rtl/shell/rig.hpp"

namespace ct::fpga {
namespace {

using testing::Each;
using testing::ElementsAre;

TEST(ShellRegisters, StartAtZeroAndKeepWhatIsWritten) {
  const auto fabric = must(open_simulation({}));
  Registers& registers = fabric->registers();
  const Words values = random_words(10, 1);
  for (std::uint32_t i = 0; i < 10; ++i) {
    EXPECT_EQ(must(registers.read(4 * i)), 0U);
    must(registers.write(4 * i, values[i]));
  }
  for (std::uint32_t i = 0; i < 10; ++i) EXPECT_EQ(must(registers.read(4 * i)), values[i]);
}

TEST(ShellRegisters, ShowEverySlotCountWithItsPlaceholders) {
  for (std::uint32_t slots = 4; slots <= 16; ++slots) {
    const auto fabric = must(open_simulation({.slots = slots}));
    Registers& registers = fabric->registers();
    must(registers.write(control::kSlotCount, 99));
    must(registers.write(control::kReady, 0));
    EXPECT_EQ(must(registers.read(control::kSlotCount)), slots);
    EXPECT_EQ(must(registers.read(control::kReady)), (1U << slots) - 1);
    EXPECT_EQ(must(registers.read(control::errors(slots, slots))), 0U);
  }
}

TEST(ShellRegisters, CountEachSlotsCyclesFromStartToReady) {
  for (const std::uint32_t slots : {4U, 6U, 16U}) {
    Rig rig({.slots = slots, .load_cycles = 1});
    for (SlotIndex slot = 0; slot < slots; ++slot) rig.start_run(slot, 1 + 70 * slot);
    ASSERT_TRUE(rig.await_ready((1U << slots) - 1));
    rig.pass(100);
    for (SlotIndex slot = 0; slot < slots; ++slot)
      EXPECT_EQ(rig.read(control::cycles(slot)), 1 + 70 * slot);
    EXPECT_THAT(rig.errors(), Each(0U));

    rig.start_run(3, 50);
    EXPECT_LT(rig.read(control::cycles(3)), 30U) << "a start zeroes it";
    ASSERT_TRUE(rig.await_ready(8));
    EXPECT_EQ(rig.read(control::cycles(3)), 50U) << "the last run's ready does not stop it";
  }
}

TEST(ShellRegisters, InterruptOnceForEachChangeOfReady) {
  Rig rig;
  Registers& registers = rig.fabric->registers();
  const std::uint64_t before = registers.interrupts();
  EXPECT_EQ(rig.read(control::kReady), 0U);
  rig.start_run(2, 500);
  EXPECT_EQ(registers.interrupts(), before);
  const std::uint64_t began = rig.cycles();
  registers.await_interrupt(before, std::chrono::seconds(1));
  EXPECT_NEAR(rig.cycles() - began, 490, 10);
  EXPECT_EQ(rig.read(control::kReady), 4U);
  EXPECT_EQ(registers.interrupts(), before + 1);

  rig.start_run(2, 500);
  EXPECT_EQ(rig.read(control::kReady), 0U);
  EXPECT_EQ(registers.interrupts(), before + 2);
  rig.pass(1000);
  EXPECT_EQ(registers.interrupts(), before + 3);
}

TEST(ShellRegisters, StopOnlyTheClocksThatAreOff) {
  Rig rig;
  rig.start_run(0, 300);
  rig.start_run(1, 300);
  rig.write(control::kClocks, 0b1101);
  rig.pass(1000);
  EXPECT_EQ(rig.read(control::kReady), 0b01U);
  rig.write(control::kClocks, 0b1111);
  EXPECT_TRUE(rig.await_ready(0b11, 300));
}

TEST(KernelRegisters, ReachAllMembersOfTheFirstAcceleratorOnly) {
  Rig rig;
  rig.set_tables({{.id = 3}, {.id = 3, .dmr = 2}, {.id = 5}, {.id = 3, .dmr = 2}});
  rig.write(control::kernel_register(3, PROBE_ADDEND), 77);
  EXPECT_EQ(rig.read(control::kernel_register(3, PROBE_ADDEND)), 77U);
  EXPECT_EQ(rig.read(control::kernel_register(3, 0x3FF)), 0U);
  EXPECT_EQ(rig.read(control::kernel_register(9, PROBE_TICKS)), 0U) << "no slot has this ID";
  for (SlotIndex slot = 0; slot < 4; ++slot) {
    EXPECT_EQ(rig.get_register(slot, PROBE_ADDEND), slot % 2 == 1 ? 77U : 0U);
    EXPECT_EQ(rig.get_register(slot, PROBE_STARTS), 0U);
  }
}

TEST(KernelRegisters, AreReadThroughTheVoter) {
  Rig rig;
  for (SlotIndex slot = 0; slot < 3; ++slot)
    rig.set_register(slot, PROBE_ADDEND, slot == 0 ? 9 : 4);
  rig.set_tables({{1, 1}, {1, 1}, {1, 1}});
  EXPECT_EQ(rig.read(control::kernel_register(1, PROBE_ADDEND)), 4U);
  EXPECT_THAT(rig.errors(), ElementsAre(1, 0, 0, 0));
}

TEST(KernelOperations, StartAllOfTheKernelsSlotsAndNoOthers) {
  Rig rig;
  rig.set_tables({{.id = 1}, {.id = 2}, {.id = 2, .tmr = 1}, {}});
  rig.send(1, 0, 1, {5});
  rig.write(control::kBlockWords, 0);
  rig.write(control::start(2), 0);
  rig.write(control::start(2), 0);
  rig.write(control::start(0), 0);
  rig.write(control::operation(2, 7), 0);
  for (const auto& [slot, starts] : {std::pair{0U, 1U}, {1, 2}, {2, 2}, {3, 0}})
    EXPECT_EQ(rig.get_register(slot, PROBE_STARTS), starts) << slot;
}

TEST(KernelOperations, ResetRegistersButNotBanksOrNeighbours) {
  Rig rig;
  for (SlotIndex slot = 0; slot < 4; ++slot) {
    rig.fill(slot, {slot, 42});
    rig.start_run(slot, 2000);
  }
  rig.set_tables({{.id = 1}, {.id = 2}, {.id = 1}, {}});
  rig.write(control::reset(1), 0);
  rig.write(control::reset(0), 0);
  EXPECT_THAT(rig.receive(2, 0, 2, 2), ElementsAre(1, 42));
  rig.pass(3000);
  EXPECT_EQ(rig.read(control::kReady), 0b1010U);
  for (SlotIndex slot = 0; slot < 4; ++slot) {
    EXPECT_EQ(rig.get_register(slot, PROBE_RUN_CYCLES), slot % 2 == 0 ? 0U : 2000U);
    EXPECT_THAT(rig.contents(slot, 2), ElementsAre(slot, 42));
  }
}

TEST(KernelOperations, ReduceTheVotedBlocksOfAllAccelerators) {
  Rig rig({.slots = 8, .load_cycles = 1});
  constexpr std::uint32_t kBlock = 300;
  const auto with_tail = [](Words words) {
    words.insert(words.end(), {0, 0xFFFFFFFF});
    return words;
  };
  Words all = random_words(kBlock, 1);
  for (const SlotIndex slot : {0, 4}) rig.fill(slot, with_tail(all));
  Words upset = all;
  upset[7] = 0xFFFFFFFF;
  upset[8] = 0;
  rig.fill(2, upset);
  for (const SlotIndex slot : {1, 7}) {
    const Words own = random_words(kBlock, 10 + slot);
    rig.fill(slot, with_tail(own));
    all.insert(all.end(), own.begin(), own.end());
  }
  rig.fill(3, {11, 12});
  rig.set_tables({{6, 2}, {6}, {6, 2}, {4}, {6, 2}, {}, {}, {6}});
  rig.write(control::kBlockWords, kBlock);
  EXPECT_EQ(rig.read(control::sum(6)), std::accumulate(all.begin(), all.end(), 0U));
  EXPECT_EQ(rig.read(control::maximum(6)), std::ranges::max(all));
  EXPECT_EQ(rig.read(control::minimum(6)), std::ranges::min(all));

  Words other(2);
  must(rig.fabric->dma().receive(data_offset(4, 0), other));
  EXPECT_THAT(other, ElementsAre(11, 12));
  EXPECT_THAT(rig.errors(), ElementsAre(0, 0, 6, 0, 0, 0, 0, 0));
  EXPECT_EQ(rig.read(control::sum(9)), 0U);
}

}  // namespace
}  // namespace ct::fpga
