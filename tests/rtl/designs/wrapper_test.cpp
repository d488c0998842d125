// The wrapper and the harness, around probe.sv and small_filter.sv.
#include <dlfcn.h>
#include <gmock/gmock.h>

#include <numeric>
#include <thread>

#include "core/rng.hpp"
#include "fpga/contract.hpp"
#include "fpga/verilog/builtin.hpp"
#include "tests/rtl/designs/slot_bench.hpp"

namespace ct {
std::vector<std::string_view> wrapper_test_images();  // embedded by the build
}

namespace ct::test {
namespace {

fpga::Design probe() { return fpga::parse_image(wrapper_test_images()[0]).value(); }

TEST(Wrapper, LaysBanksEndToEndAndKeepsThemOverAReset) {
  SlotBench slot(probe());
  Words words(17);
  std::iota(words.begin(), words.end(), 100);
  slot.write(0, words);
  slot.reset();
  words[15] = words[16] = 0;
  EXPECT_EQ(slot.read(0, 17), words);
  ASSERT_NE(slot.run(), 0U);
  words[1] = words[0];
  slot.flip(5, 0x11);
  slot.flip(15, 0x11);
  words[5] ^= 0x11U;
  EXPECT_EQ(slot.read(0, 17), words);
}

TEST(Wrapper, BeginsWithBanksThatFollowTheSeed) {
  const Words first = SlotBench(probe(), 7).read(0, 15);
  EXPECT_THAT(first, testing::Each(testing::Ne(0U)));
  EXPECT_EQ(SlotBench(probe(), 7).read(0, 15), first);
  EXPECT_NE(SlotBench(probe(), 8).read(0, 15), first);
}

TEST(Wrapper, KeepsRegistersUntilAReset) {
  SlotBench slot(probe());
  slot.set_register(0, 0xabcdef01);
  slot.set_register(2, 5);
  EXPECT_EQ(slot.get_register(0), 0xabcdef01);
  EXPECT_EQ(slot.get_register(2), 0U);
  slot.reset();
  EXPECT_EQ(slot.get_register(0), 0U);
  EXPECT_EQ(SlotBench(*fpga::builtin_design("empty")).get_register(0), 0xDEADBEEF);
}

TEST(Wrapper, CountsValuesSinceTheLastReadAndNotWhileHeld) {
  SlotBench slot(probe());
  const auto values = [&] { return slot.run() == 0 ? UINT32_MAX : slot.get_register(1); };
  slot.write(0, Words(7));
  EXPECT_EQ(values(), 7U);
  slot.write(0, Words(2));
  EXPECT_EQ(values(), 9U);
  slot.read(0, 1);
  EXPECT_EQ(values(), 0U);

  slot.write(0, Words(3));
  slot.set_register(fpga::kHoldRegister, 1);
  slot.write(0, {1, 2});
  EXPECT_EQ(slot.run(), 1U) << "it stays ready";
  for (int cycle = 0; cycle < 40; ++cycle) slot.tick();
  EXPECT_EQ(slot.read(1, 1), Words{2});
  slot.set_register(fpga::kHoldRegister, 11U << 1U);
  slot.write(0, Words(1));
  EXPECT_EQ(values(), 12U);

  slot.set_register(fpga::kHoldRegister, 1);
  slot.reset();
  EXPECT_EQ(values(), 0U);
}

TEST(Wrapper, IsNotReadyUntilAKernelWhoseReadyFallsLateHasEnded) {
  SlotBench slot(probe());
  slot.tick();
  EXPECT_EQ(slot.pins().ready, 0);
  EXPECT_GT(slot.run(), 30U);
  EXPECT_GT(slot.run(), 30U);
  for (int cycle = 0; cycle < 40; ++cycle) slot.tick();
  EXPECT_EQ(slot.pins().ready, 1);
}

TEST(Harness, StopsOnlyTheSlotForFinishStopFatalAndEndlessLogic) {
  SlotBench slot(probe());
  for (const std::uint32_t mischief : {1, 1, 2, 3, 4}) {
    slot.set_register(0, mischief);
    testing::internal::CaptureStderr();
    const std::uint32_t cycles = slot.run(200);
    EXPECT_THAT(testing::internal::GetCapturedStderr(), testing::HasSubstr("the slot has stopped"));
    EXPECT_EQ(cycles, 0U) << mischief;
    slot.reset();
    EXPECT_NE(slot.run(), 0U) << mischief;
  }
}

TEST(Harness, MovesBetweenThreadsAndUnloads) {
  std::string path;
  {
    SlotBench slot(probe());
    path = slot.object_path();
    std::thread([&] { EXPECT_NE(slot.run(), 0U); }).join();
    slot.set_register(0, 3);
    EXPECT_EQ(slot.run(200), 0U);
  }
  EXPECT_EQ(::dlopen(path.c_str(), RTLD_NOW | RTLD_NOLOAD), nullptr);
  EXPECT_THAT(os::read_file("/proc/self/maps", 1U << 24U).value(),
              testing::Not(testing::HasSubstr(path)));
}

// What comes out for `beats`, when each side pauses in `pauses` of eight cycles.
Words streamed(const Words& beats, std::uint64_t pauses, int& cycles) {
  SlotBench slot(fpga::parse_image(wrapper_test_images()[1]).value());
  cotenant_slot_pins& pins = slot.pins();
  Rng rng(pauses);
  Words received;
  std::size_t sent = 0;
  slot.tick();
  for (cycles = 0; cycles < 10'000 && received.size() < beats.size(); ++cycles) {
    if (pins.in.valid == 0 && sent < beats.size() && rng.below(8) >= pauses)
      pins.in = {beats[sent++], 15, 0, 1};
    pins.out_ready = rng.below(8) >= pauses ? 1 : 0;
    if (pins.out.valid != 0 && pins.out_ready != 0) {
      received.push_back(pins.out.data);
      EXPECT_EQ(pins.out.keep, 15);
      EXPECT_EQ(pins.out.last != 0, received.size() % 12 == 0);
    }
    const bool taken = pins.in_ready != 0;
    slot.tick();
    if (taken) pins.in.valid = 0;
  }
  return received;
}

TEST(Wrapper, StreamsABeatInEachCycleAndLosesNoneInPauses) {
  Rng rng(1);
  Words images(120, 0x37373737);
  for (std::size_t i = 12; i < 108; ++i) images[i] = static_cast<std::uint32_t>(rng.next());
  int cycles = 0;
  const Words blurred = streamed(images, 0, cycles);
  ASSERT_EQ(blurred.size(), images.size());
  EXPECT_LE(cycles, 160) << "ten images of four rows, and a row between them";
  EXPECT_THAT(std::span(blurred).last(12), testing::Each(0x37373737U));
  for (const std::uint64_t pauses : {1, 4, 7}) EXPECT_EQ(streamed(images, pauses, cycles), blurred);
}

}  // namespace
}  // namespace ct::test
