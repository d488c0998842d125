// Scratch belongs to one kernel on one slot, starts as zeros, is set up once, and lasts.
#include "tests/conformance/harness.hpp"

namespace ct::conformance {
namespace {

// What `tally` reports for its groups `first` to `last` on a slot, counted from 1.
Words tallies(std::uint32_t first, std::uint32_t last) {
  Words seen;
  for (std::uint32_t count = first; count <= last; ++count) seen.insert(seen.end(), {1, count, 0});
  return seen;
}

constexpr std::uint64_t kTallyBytes = 3 * sizeof(std::uint32_t);

}  // namespace

TEST_P(Conformance, EachSlotKeepsItsOwnScratchBetweenJobs) {
  LoadedKernel& tally = load("tally");
  std::vector<Arg> seen;
  for (std::uint32_t slot = 0; slot < kSlots; ++slot) seen.push_back(zeros(5 * kTallyBytes));
  on_slots(kSlots, [&](Slot& slot, SlotIndex index) {
    const Work work = make_work(tally, {seen[index]});
    must(drive(slot, work, 2));
    EXPECT_EQ(seen[index].read<std::uint32_t>(), tallies(1, 5));
    must(drive(slot, work));
    EXPECT_EQ(seen[index].read<std::uint32_t>(), tallies(6, 10));
  });
}

TEST_P(Conformance, AKernelLoadedAgainGetsFreshScratch) {
  const Arg seen = zeros(2 * kTallyBytes);
  for (int round = 0; round < 2; ++round) {
    const auto tally = must(device().load({"tally", must(GetParam().code("tally"))}));
    run(make_work(*tally, {seen}));
    EXPECT_EQ(seen.read<std::uint32_t>(), tallies(1, 2));
  }
}

TEST_P(Conformance, ScratchUpIsRestoredOnlyWhereItHasATwin) {
  const Arg seen = zeros(3 * sizeof(std::uint32_t));
  run(make_work(load("relay"), {seen}));
  const bool twin = device().info().memory_bytes != 0;
  EXPECT_EQ(seen.read<std::uint32_t>(), twin ? (Words{41, 41, 41}) : (Words{41, 42, 43}));
}

TEST_P(Conformance, ASetupThatFailsFailsOnlyItsJob) {
  const Work unready = make_work(load("unready"), {});
  const Arg seen = zeros(kTallyBytes);
  const Work tally = make_work(load("tally"), {seen});
  on_slots(1, [&](Slot& slot, SlotIndex) {
    for (int attempt = 0; attempt < 2; ++attempt) {
      const Error error = error_of(drive(slot, unready));
      EXPECT_EQ(error.status, COTENANT_KERNEL_FAILED);
      EXPECT_THAT(error.message, testing::HasSubstr("17"));
    }
    must(drive(slot, tally));
  });
  EXPECT_EQ(seen.read<std::uint32_t>(), tallies(1, 1));
}

}  // namespace ct::conformance
