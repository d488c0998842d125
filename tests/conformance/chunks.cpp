// What a slot reports about its chunks.
#include "os/clock.hpp"
#include "tests/conformance/harness.hpp"

namespace ct::conformance {

TEST_P(Conformance, TheDeviceDescribesItself) {
  const DeviceInfo& info = device().info();
  EXPECT_TRUE(info.slots == std::max(kSlots, GetParam().can.fewest_slots) ||
              info.slot_description.starts_with("the whole card"));
  EXPECT_FALSE(info.model.empty());
  EXPECT_FALSE(info.slot_description.empty());
  EXPECT_EQ(info.memory_bytes != 0,
            info.kind == DeviceKind::cuda || info.kind == DeviceKind::opencl);
}

TEST_P(Conformance, EveryGroupKnowsItsPlace) {
  const std::uint64_t groups = GetParam().can.many_groups;
  std::vector<std::uint64_t> expected;
  for (std::uint64_t i = 0; i < groups; ++i) expected.insert(expected.end(), {i, groups});
  const Arg places = zeros(expected.size() * sizeof expected[0]);
  run(make_work(load("locate"), {places}), 2);
  EXPECT_TRUE(places.read<std::uint64_t>() == expected);
}

TEST_P(Conformance, AKernelWithoutArgumentsRunsEveryGroup) {
  const Work work = make_work(load_builtin("empty"), {}, 1000);
  on_slots(1, [&](Slot& slot, SlotIndex) {
    const auto completions = must(drive(slot, work, 300));
    ASSERT_EQ(completions.size(), 4U);
    EXPECT_EQ(completions.back().groups, (GroupRange{900, 100}));
  });
}

TEST_P(Conformance, AFailureIsReportedForItsChunkAlone) {
  const std::vector<std::int32_t> codes{0, 0, 0, 5, 0, 0, 0, 0, -9, 0, 0, 0};
  const Work work = make_work(load("refuse"), {holding(codes)});
  on_slots(1, [&](Slot& slot, SlotIndex) {
    std::vector<std::int32_t> statuses;
    for (const Completion& done : must(drive(slot, work, 2))) statuses.push_back(done.status);
    EXPECT_THAT(statuses, testing::ElementsAre(0, 5, 0, 0, -9, 0));
  });
}

TEST_P(Conformance, CompletionTimesFollowOneAnother) {
  constexpr std::size_t kGroups = 40;
  const Work work = make_work(load_builtin("spin"), {holding(Words(kGroups, 20'000)),
                                                     zeros(kGroups * sizeof(std::uint64_t))});
  std::atomic<std::uint64_t> next = 0;
  on_slots(kSlots, [&](Slot& slot, SlotIndex) {
    Nanos previous = os::now();
    for (const Completion& done : must(drive(slot, work, next, 2))) {
      EXPECT_LE(previous, done.begin);
      EXPECT_LT(done.begin, done.end);
      previous = done.end;
    }
    EXPECT_LE(previous, os::now());
  });
}

}  // namespace ct::conformance
