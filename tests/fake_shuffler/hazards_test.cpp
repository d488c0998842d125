// The fake has each hazard, and each documented way around one works on it.
#include <gmock/gmock.h>

#include "tests/fake_shuffler/kernels.hpp"
#include "tests/fake_shuffler/shuffler.hpp"

namespace ct::fake_shuffler {
namespace {

namespace control = fpga::control;
using testing::ElementsAre;

constexpr std::uint32_t kX = 1;  // in slot 0
constexpr std::uint32_t kY = 2;  // in slot 1

class Hazard : public testing::Test {
 protected:
  Hazard() {
    for (const SlotIndex slot : {0, 1})
      shuffler_.slot(slot).configure(design_named("accumulate"), kernel_named("accumulate"), rng_);
    shuffler_.write(control::kClocks, 0xF);
    shuffler_.write(control::kIds, kY << 4U | kX);
    send(kY, {20, 21});
    send(kX, {10, 11});
    finish();
  }

  void send(std::uint32_t id, const Words& words) {
    shuffler_.write(control::kBlockWords, static_cast<std::uint32_t>(words.size()));
    ASSERT_TRUE(shuffler_.send(fpga::data_offset(id, 0), words));
  }

  // With the block size as it is.
  Words receive(std::uint32_t id) {
    Words words(2);
    EXPECT_TRUE(shuffler_.receive(fpga::data_offset(id, 0), words));
    return words;
  }

  void finish() {
    for (int change = 0; change < 4; ++change) shuffler_.idle(100);
  }

  bool ready(SlotIndex slot) { return (shuffler_.read(control::kReady) >> slot & 1U) != 0; }
  std::uint64_t starts(SlotIndex slot) { return shuffler_.slot(slot).starts(); }

  Rng rng_{1};
  FakeShuffler shuffler_{4};
};

TEST_F(Hazard, AStartByCommandGoesToTheLastKernelAddressed) {
  shuffler_.write(control::start(kY), 1);
  EXPECT_EQ(starts(0), 2U);
  EXPECT_EQ(starts(1), 1U);
  EXPECT_THAT(shuffler_.tripped(), ElementsAre("start of another kernel"));
  shuffler_.read(control::kernel_register(kY, 0));
  shuffler_.write(control::start(kY), 1);
  EXPECT_EQ(starts(0), 2U);
  EXPECT_EQ(starts(1), 2U);
}

TEST_F(Hazard, ATransferAfterAReductionReturnsTheReducedKernelsData) {
  EXPECT_EQ(shuffler_.read(control::sum(kX)), 21U);
  shuffler_.write(control::kBlockWords, 2);
  EXPECT_EQ(receive(kY), (Words{10, 11}));
  EXPECT_THAT(shuffler_.tripped(), ElementsAre("transfer after a reduction"));
  shuffler_.read(control::kSlotCount);
  EXPECT_EQ(receive(kY), (Words{20, 21}));
}

TEST_F(Hazard, ATransferAfterAResetReturnsTheDataThatTheResetHasKept) {
  shuffler_.write(control::reset(kX), 1);
  EXPECT_EQ(receive(kY), (Words{10, 11}));
  EXPECT_THAT(shuffler_.tripped(), ElementsAre("transfer after a reset"));
  shuffler_.write(control::kBlockWords, 2);
  EXPECT_EQ(receive(kY), (Words{20, 21}));
  EXPECT_EQ(shuffler_.read(control::kernel_register(kX, 0)), 0U);
}

TEST_F(Hazard, AShortTransferSwallowsTheNext) {
  ASSERT_TRUE(shuffler_.send(fpga::data_offset(kX, 0), Words{12}));
  send(kY, {22});
  finish();
  shuffler_.write(control::kBlockWords, 2);
  EXPECT_EQ(receive(kX), (Words{12, 22}));
  EXPECT_EQ(receive(kY), (Words{20, 21}));
  EXPECT_THAT(shuffler_.tripped(), ElementsAre("unfinished transfer"));
}

TEST_F(Hazard, AReusedIdInheritsTheSlotsThatStillHaveIt) {
  shuffler_.write(control::kIds, shuffler_.read(control::kIds) | kX << 8U);
  EXPECT_EQ(receive(kX), (Words{10, 11}));
}

TEST_F(Hazard, HighIdsHaveLessOfTheWindow) {
  shuffler_.write(control::kIds, 0xFF);
  shuffler_.write(control::kBlockWords, fpga::kMaxSlotWords);
  const Words two_blocks(2 * fpga::kMaxSlotWords);
  EXPECT_FALSE(shuffler_.send(fpga::data_offset(15, 0), two_blocks));
  shuffler_.write(control::kIds, 0x11);
  EXPECT_TRUE(shuffler_.send(fpga::data_offset(1, 0), two_blocks));
}

TEST_F(Hazard, ReadyIsStaleJustAfterAStart) {
  send(kX, {1, 2});
  EXPECT_TRUE(ready(0));
  receive(kX);
  EXPECT_THAT(shuffler_.tripped(), ElementsAre("read during a run"));
}

TEST_F(Hazard, AVeryShortRunNeverShowsReadyLow) {
  shuffler_.slot(0).configure(design_named("locate"), kernel_named("locate"), rng_);
  send(kX, {0});
  finish();
  const std::uint64_t interrupts = shuffler_.interrupts();
  send(kX, {0});
  while (shuffler_.slot(0).is_running()) EXPECT_TRUE(ready(0));
  EXPECT_EQ(shuffler_.interrupts(), interrupts);
}

TEST_F(Hazard, ReadyIsLowAfterAResetAndHighInAnEmptySlot) {
  shuffler_.write(control::reset(kX), 1);
  finish();
  EXPECT_FALSE(ready(0));
  EXPECT_TRUE(ready(3));
}

TEST_F(Hazard, ASlotWhoseClockIsStoppedMissesItsData) {
  shuffler_.write(control::kClocks, 0);
  send(kX, {1, 2});
  shuffler_.write(control::kClocks, 0xF);
  EXPECT_EQ(receive(kX), (Words{10, 11}));
  EXPECT_THAT(shuffler_.tripped(), ElementsAre("stopped clock"));
}

}  // namespace
}  // namespace ct::fake_shuffler
