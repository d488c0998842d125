#include "daemon/hang_ledger.hpp"

#include <gmock/gmock.h>

namespace ct::daemon {
namespace {

class Hangs : public testing::Test {
 protected:
  HangLedger::Finding hang(std::uint64_t kernel, const std::vector<SlotIndex>& slots,
                           std::uint64_t groups_done = 0) {
    return ledger.note_hang(KernelId{kernel}, slots, groups_done, jobs[kernel]);
  }

  static auto goes_on(SlotIndex avoid) { return testing::FieldsAre(kNone, avoid, false); }
  static auto gives_up() { return testing::FieldsAre(kNone, testing::_, true); }
  static auto suspects(SlotIndex slot) {
    return testing::FieldsAre(std::vector{slot}, slot, false);
  }

  static inline const std::vector<SlotIndex> kNone;
  HangLedger ledger;
  std::map<std::uint64_t, Resets> jobs;
};

TEST_F(Hangs, KernelsThatHangEverywhereCostNoSlot) {
  for (std::uint64_t kernel = 1; kernel < 10; ++kernel) {
    EXPECT_THAT(hang(kernel, {3}), goes_on(3));
    EXPECT_THAT(hang(kernel, {2}), goes_on(2));
    EXPECT_THAT(hang(kernel, {3}), gives_up());
  }
}

TEST_F(Hangs, OneKernelAloneNeverCondemnsTheOnlySlotThatItGets) {
  for (int job = 0; job < 5; ++job) {
    jobs.clear();
    EXPECT_THAT(hang(1, {0}), goes_on(0));
    EXPECT_THAT(hang(1, {0}), goes_on(0));
    EXPECT_THAT(hang(1, {0}), gives_up());
  }
  EXPECT_THAT(hang(2, {0}), suspects(0));
}

TEST_F(Hangs, AChunkThatEndsClearsItsSlot) {
  hang(1, {0});
  hang(2, {0});
  ledger.note_chunk(KernelId{3}, 0);
  EXPECT_THAT(hang(4, {0}), goes_on(0));
  EXPECT_THAT(hang(5, {0}), goes_on(0));
  EXPECT_THAT(hang(6, {0}), suspects(0));
}

TEST_F(Hangs, ASlotIsSuspectedIfItsKernelWorksOnAnother) {
  hang(1, {0});
  ledger.note_chunk(KernelId{1}, 1);
  hang(1, {0});
  EXPECT_THAT(hang(1, {0}), suspects(0));
  EXPECT_THAT(hang(1, {1}), gives_up()) << "it was the input after all";
}

TEST_F(Hangs, AGangTriesWithoutEachOfItsSlots) {
  EXPECT_THAT(hang(1, {1, 2, 3}), goes_on(1));
  EXPECT_THAT(hang(1, {0, 2, 3}), goes_on(2));
  EXPECT_THAT(hang(1, {0, 1, 3}), goes_on(3));
  EXPECT_THAT(hang(1, {0, 1, 2}), gives_up());
}

TEST_F(Hangs, AJobThatGetsOnBetweenThemEndsAtLast) {
  for (std::uint64_t done = 1; done < 16; ++done) {
    EXPECT_THAT(hang(1, {0}, done), goes_on(0));
    ledger.note_chunk(KernelId{1}, 0);
  }
  EXPECT_THAT(hang(1, {0}, 16), gives_up());
}

}  // namespace
}  // namespace ct::daemon
