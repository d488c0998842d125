// What a GPU must do beyond any device: live within its own memory, and report its faults.
#include <cstdlib>
#include <iostream>

#include "tests/conformance/harness.hpp"

namespace ct::conformance {

using testing::HasSubstr;

TEST_P(GpuConformance, PtxThatDoesNotLoadComesBackWithTheLog) {
  const Error error = error_of(device().load(
      {"broken", ".version 7.0\n.entry nonsense\n// cotenant-kernel/1 broken 1x1 ()\n"}));
  EXPECT_EQ(error.status, COTENANT_KERNEL_FAILED);
  EXPECT_THAT(error.message, testing::ContainsRegex("CUDA_ERROR_.*\n.+"));
}

TEST_P(GpuConformance, TooManySlotsAreRefused) {
  if (device().info().slots == 1) GTEST_SKIP() << device().info().slot_description;
  EXPECT_EQ(error_of(GetParam().open(kMaxSlots)).status, COTENANT_LIMIT);
  EXPECT_EQ(error_of(device().open(kSlots)).status, COTENANT_INVALID);
}

TEST_P(GpuConformance, RunningOutOfMemoryFailsOnlyTheJob) {
  // Declares 512 GiB of scratch for code that uses 16 KiB of it.
  std::string code = must(GetParam().code("tally"));
  const std::string_view declared = "scratch u32 counts[4096]";
  code.replace(code.find(declared), declared.size(), "scratch u64 counts[68719476736]");
  const auto greedy = must(device().load({"tally", code}));
  const Arg seen = zeros(3 * sizeof(std::uint32_t));
  const Work modest = make_work(load("tally"), {seen});
  on_slots(1, [&](Slot& slot, SlotIndex) {
    const Error error = error_of(drive(slot, make_work(*greedy, {seen})));
    EXPECT_EQ(error.status, COTENANT_LIMIT);
    EXPECT_THAT(error.message, HasSubstr("GiB"));
    EXPECT_THAT(error.message, HasSubstr("counts"));
    must(drive(slot, modest));
  });
  EXPECT_EQ(seen.read<std::uint32_t>(), (Words{1, 1, 0}));
}

TEST_P(GpuConformance, AResidentBufferChangesOnTheHostOnlyWhenDownloaded) {
  const Arg y = zeros(sizeof(std::uint32_t), Residence::device);
  run(make_work(load("twice"), {holding(Words{21}), y}));
  EXPECT_EQ(y.read<std::uint32_t>(), Words{0});
  must(y.memory->download());
  EXPECT_EQ(y.read<std::uint32_t>(), Words{42});
}

// First many groups that together exceed a slot's staging, then two that each do.
TEST_P(GpuConformance, JobsMayBeLargerThanASlotsStaging) {
  constexpr std::size_t kWords = 12'000'000;
  const Arg scale = holding(Words{3});
  const Arg table = holding(Words{5});
  const Arg x = zeros(kWords * sizeof(std::uint32_t));
  const Arg before = zeros(x.bytes);
  const Arg sum = holding(Words(kWords, 1));
  LoadedKernel& blend = load("blend");
  on_slots(1, [&](Slot& slot, SlotIndex) {
    for (const std::uint64_t groups : {1000, 2}) {
      must(drive(slot, make_work(blend, {scale, table, x, sum, before}, groups)));
    }
  });
  EXPECT_TRUE(before.read<std::uint32_t>() == Words(kWords, 16));
  EXPECT_TRUE(sum.read<std::uint32_t>() == Words(kWords, 31));
}

// In a process of its own, since the fault lasts as long as that does.
TEST_P(GpuConformance, AFaultLosesEverySlotAndLeavesInoutAsItWas) {
  const auto provoke = [&] {
    const Arg few = holding(Words{7});
    const Arg many = holding(Words(8192, 7));
    const Work trespass = make_work(load("trespass"), {few, many});
    const Work bystander = make_work(load_builtin("empty"), {});
    std::array<Error, 2> errors;
    std::atomic<bool> faulted = false;
    on_slots(2, [&](Slot& slot, SlotIndex index) {
      if (index == 0) {
        errors[0] = error_of(drive(slot, trespass));
        faulted = true;
        faulted.notify_all();
      }
      faulted.wait(false);
      if (index + 1 == std::min(device().info().slots, 2U)) {
        errors[1] = error_of(drive(slot, bystander));
      }
    });
    const bool lost =
        errors[0].status == COTENANT_DEVICE_LOST && errors[1].status == COTENANT_DEVICE_LOST;
    const bool intact =
        few.read<std::uint32_t>() == Words{7} && many.read<std::uint32_t>() == Words(8192, 7);
    std::cerr << "lost " << lost << ", intact " << intact << ": " << errors[0].message << '\n';
    std::_Exit(0);
  };
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(provoke(), testing::ExitedWithCode(0),
              "lost 1, intact 1: .*CUDA_ERROR_ILLEGAL_ADDRESS");
}

}  // namespace ct::conformance
