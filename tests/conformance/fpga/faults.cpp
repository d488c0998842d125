// Upsets are outvoted or reported, and a slot that hangs is reset alone.
#include "tests/conformance/fpga/harness.hpp"

namespace ct::conformance {
namespace {

using testing::ElementsAre;

// `twice` on ten words. Its results begin at word 1000 of the slot.
class Replicated {
 public:
  Replicated(Device& device, LoadedKernel& twice, SlotIndex leader,
             std::vector<SlotIndex> followers)
      : x_(device, Words(10, 21)),
        y_(device, Words(10)),
        followers_(std::move(followers)),
        work_(make_work(twice, {x_.arg(), y_.arg()})),
        slot_(must(device.open(leader))) {
    work_.followers = followers_;
  }

  Result<Completion> run() {
    CT_ASSIGN(const auto completions, drive(*slot_, work_));
    return completions.at(0);
  }

  Words results() const { return y_.read(); }

 private:
  Buffer x_;
  Buffer y_;
  std::vector<SlotIndex> followers_;
  Work work_;
  std::unique_ptr<Slot> slot_;
};

}  // namespace

TEST_P(FpgaConformance, AnUpsetIsCorrectedUnderTmr) {
  ASSERT_TRUE(device().votes());
  const std::array<SlotIndex, 3> members{2, 0, 1};
  Replicated job(device(), load("twice"), members[0], {members[1], members[2]});
  EXPECT_THAT(must(job.run()).mismatches, ElementsAre(0, 0, 0));
  for (std::size_t struck = 0; struck < members.size(); ++struck) {
    ask(fmt::format("fault upset {} 1003 0x10", members[struck]));
    const Completion done = must(job.run());
    EXPECT_EQ(job.results(), Words(10, 42));
    EXPECT_FALSE(done.disputed);
    EXPECT_THAT(done.mismatches, ElementsAre(struck == 0, struck == 1, struck == 2));
    EXPECT_EQ(count("mismatches", members[struck]), 1U);
  }
}

TEST_P(FpgaConformance, AnUpsetIsReportedUnderDmr) {
  Replicated job(device(), load("twice"), 0, {2});
  ask("fault upset 2 1000 1");
  const Completion done = must(job.run());
  EXPECT_TRUE(done.disputed);
  EXPECT_THAT(done.mismatches, ElementsAre(1, 1, 0));
  EXPECT_THAT(job.results(), ElementsAre(43, 42, 42, 42, 42, 42, 42, 42, 42, 42));
  EXPECT_FALSE(must(job.run()).disputed);
  EXPECT_EQ(job.results(), Words(10, 42));
}

TEST_P(FpgaConformance, AnUpsetGoesUnnoticedWithoutRedundancy) {
  Replicated job(device(), load("twice"), 1, {});
  ask("fault upset 1 1009 1");
  EXPECT_FALSE(must(job.run()).disputed);
  EXPECT_EQ(job.results().back(), 43U);
}

// The voter's counters read 1, 1, 1 after both.
TEST_P(FpgaConformance, ThreeUpsetsAreDisputedOnlyIfTheyLeaveAWordNoMajority) {
  Replicated job(device(), load("twice"), 0, {1, 2});
  for (int slot = 0; slot < 3; ++slot) ask(fmt::format("fault upset {} {} 1", slot, 1000 + slot));
  const Completion apart = must(job.run());
  EXPECT_FALSE(apart.disputed);
  EXPECT_THAT(apart.mismatches, ElementsAre(1, 1, 1));
  EXPECT_EQ(job.results(), Words(10, 42));

  ask("fault upset 0 1000 1");
  ask("fault upset 2 1000 4");
  const Completion together = must(job.run());
  EXPECT_TRUE(together.disputed);
  EXPECT_THAT(together.mismatches, ElementsAre(1, 1, 1));
  EXPECT_EQ(job.results().front(), 46U);
}

TEST_P(FpgaConformance, AnUpsetInScratchIsMendedForTheNextChunk) {
  const Arg seen = zeros(2 * 3 * sizeof(std::uint32_t));
  const std::array<SlotIndex, 2> followers{1, 2};
  Work tally = make_work(load("tally"), {seen});
  tally.followers = followers;
  const auto slot = open(0);
  must(slot->bind(tally));
  ask("fault upset 0 8200 0xff");
  for (const std::uint64_t group : {0, 1}) {
    must(slot->start({group, 1}));
    EXPECT_THAT(must(slot->reap()).mismatches, ElementsAre(group == 0, 0, 0));
  }
  EXPECT_EQ(seen.read<std::uint32_t>(), (Words{1, 1, 0, 1, 2, 0}));
}

TEST_P(FpgaConformance, DisputedScratchIsNotKept) {
  const Arg seen = zeros(3 * sizeof(std::uint32_t));
  const std::array<SlotIndex, 1> follower{1};
  Work tally = make_work(load("tally"), {seen});
  tally.followers = follower;
  const auto slot = open(0);
  must(drive(*slot, tally));
  ask("fault upset 1 8200 0xff");
  EXPECT_TRUE(must(drive(*slot, tally)).at(0).disputed);
  must(drive(*slot, tally));
  EXPECT_EQ(seen.read<std::uint32_t>(), (Words{1, 2, 0}));
}

TEST_P(FpgaConformance, BadFollowersAreRefused) {
  LoadedKernel& twice = load("twice");
  EXPECT_EQ(error_of(Replicated(device(), twice, 0, {0}).run()).status, COTENANT_INVALID);
  EXPECT_EQ(error_of(Replicated(device(), twice, 0, {1, 1}).run()).status, COTENANT_INVALID);
  EXPECT_EQ(error_of(Replicated(device(), twice, 0, {99}).run()).status, COTENANT_INVALID);
  EXPECT_EQ(error_of(Replicated(device(), twice, 0, {1, 2, 3}).run()).status, COTENANT_LIMIT);
}

TEST_P(FpgaConformance, AHungSlotIsResetAloneWhileItsNeighboursFinish) {
  LoadedKernel& tally = load("tally");
  ask("fault hang 1");
  std::atomic<bool> was_reset = false;
  on_slots(kSlots, [&](Slot& slot, SlotIndex index) {
    const Buffer seen(device(), Words(3));
    const Work work = make_work(tally, {seen.arg()});
    if (index == 1) {
      const Error error = error_of(drive(slot, work));
      was_reset = true;
      EXPECT_EQ(error.status, COTENANT_TIMEOUT);
      EXPECT_THAT(error.message, testing::HasSubstr("slot 1"));
    }
    // A reset of a neighbour would end its run, or lose its count.
    for (std::uint32_t runs = 1, after_reset = 0; after_reset < 2; ++runs) {
      after_reset += was_reset ? 1 : 0;
      must(drive(slot, work));
      ASSERT_EQ(seen.read(), (Words{1, runs, 0}));
    }
  });
  EXPECT_EQ(count("resets", 1), 1U);
  EXPECT_EQ(total(device(), "resets"), 1U);
  EXPECT_EQ(total(device(), "loads"), kSlots);
}

TEST_P(FpgaConformance, ASlotThatHangsAgainAfterItsResetIsLoadedAnew) {
  Replicated job(device(), load("twice"), 0, {1, 2});
  for (int hang = 0; hang < 2; ++hang) {
    ask("fault hang 2");
    EXPECT_EQ(error_of(job.run()).status, COTENANT_TIMEOUT);
    EXPECT_EQ(count("loads", 2), 1U);
  }
  must(job.run());
  EXPECT_EQ(job.results(), Words(10, 42));
  EXPECT_EQ(count("loads", 2), 2U);
  EXPECT_EQ(total(device(), "loads"), 4U);
  EXPECT_EQ(count("resets", 2), total(device(), "resets"));
}

}  // namespace ct::conformance
