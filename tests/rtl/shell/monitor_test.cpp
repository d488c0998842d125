// The monitor's registers and memories.
#include <algorithm>

#include "fpga/sim/power_model.hpp"
#include "tests/rtl/shell/rig.hpp"

namespace ct::fpga {
namespace {

class MonitorRtl : public testing::Test {
 protected:
  static constexpr std::uint32_t kStart = 4, kStop = 8, kAxiTrigger = 32;
  static constexpr std::uint32_t kBusy = 1, kDone = 2;

  std::uint32_t read(std::uint32_t offset) {
    return must(rig_.fabric->monitor_registers()->read(offset));
  }
  void write(std::uint32_t offset, std::uint32_t value) {
    must(rig_.fabric->monitor_registers()->write(offset, value));
  }

  // Stamp, nothing, AXI bits and probes.
  Words record(std::uint32_t index) {
    Words words;
    for (std::uint32_t i = 0; i < 4; ++i)
      words.push_back(must(rig_.fabric->monitor_events()->read(16 * index + 4 * i)));
    return words;
  }

  Rig rig_;
};

TEST_F(MonitorRtl, GoesFromIdleThroughCapturingAndDoneToIdle) {
  EXPECT_EQ(read(0), 0U);
  write(0, 3);
  EXPECT_EQ(read(0), 0U) << "choosing Vref starts nothing";
  write(0, kStart);
  EXPECT_EQ(read(0), kBusy);
  rig_.pass(1000);
  write(0, kStop);
  EXPECT_EQ(read(0), kBusy | kDone);
  const std::uint32_t elapsed = read(4);
  EXPECT_NEAR(elapsed, 1015, 10);
  write(0, kStart);
  rig_.pass(500);
  EXPECT_EQ(read(4), elapsed);
  EXPECT_EQ(read(8) + 1, 10U);
  EXPECT_EQ(read(12) + 1, 1U);
  write(0, kStop);
  EXPECT_EQ(read(0), 0U);
}

TEST_F(MonitorRtl, RecordsLevelsAndThenToggles) {
  rig_.start_run(0, 1);
  write(0, kStart);
  rig_.start_run(2, 300);
  rig_.pass(400);
  write(0, kStop);
  EXPECT_THAT(record(0), testing::ElementsAre(0, 0, 0, 0b10));
  std::vector<Words> changes;
  for (std::uint32_t i = 1; i <= read(12); ++i) {
    if (record(i)[3] != 0) changes.push_back(record(i));
  }
  ASSERT_EQ(changes.size(), 3U);
  EXPECT_EQ((Words{changes[0][3], changes[1][3], changes[2][3]}), (Words{16, 16, 32}));
  EXPECT_EQ(changes[1][0] - changes[0][0], 1U);
  EXPECT_EQ(changes[2][0] - changes[1][0], 300U);
}

TEST_F(MonitorRtl, IsTriggeredByAMaskedProbe) {
  write(12, 1U << 6U);
  rig_.start_run(1, 10);
  EXPECT_EQ(read(0), 0U);
  rig_.start_run(3, 10);
  EXPECT_EQ(read(0), kBusy);
  EXPECT_EQ(record(0)[3], 0b01001000U);
}

TEST_F(MonitorRtl, LeavesOutStartsWhileASlotIsHeld) {
  write(12, 1);
  rig_.set_register(0, kHoldRegister, 1);
  rig_.fill(0, {1, 2});
  EXPECT_EQ(read(0), 0U);
  rig_.write(control::reset(15), 0);
  rig_.fill(0, {1, 2});
  EXPECT_EQ(read(0), kBusy);
}

TEST_F(MonitorRtl, IsTriggeredByAnAxiPatternWhileThatIsEnabled) {
  rig_.set_tables({{1}, {2}});
  write(8, 0x21);  // a write to kernel 2
  write(0, kAxiTrigger);
  EXPECT_EQ(read(0), 4U);
  write(0, 0);
  rig_.send(2, 0, 50, Words(50));
  EXPECT_EQ(read(0), 0U);
  write(0, kAxiTrigger);
  rig_.send(1, 0, 50, Words(50));
  EXPECT_EQ(read(0), 4U);
  rig_.send(2, 0, 50, Words(50));
  EXPECT_EQ(read(0), 4U | kBusy);
  EXPECT_EQ(record(0)[2], 0x21U);
  EXPECT_EQ(record(1)[2], 0x21U);
  EXPECT_NEAR(record(1)[0], 50, 2);
}

TEST_F(MonitorRtl, SamplesPowerThatFollowsActivity) {
  write(0, kStart);
  rig_.pass(300);
  rig_.start_run(0, 1000);
  rig_.pass(1400);
  write(0, kStop);
  Words samples;
  for (std::uint32_t i = 0; i <= read(8); ++i)
    samples.push_back(must(rig_.fabric->monitor_power()->read(4 * i)));
  const std::uint32_t idle = PowerModel::kStaticMilliwatts + 4 * PowerModel::kClockedMilliwatts;
  EXPECT_EQ(samples.back(), idle);
  EXPECT_NEAR(std::ranges::count(samples, idle + PowerModel::kRunningMilliwatts), 10, 1);
}

TEST_F(MonitorRtl, EndsWhenAMemoryIsFull) {
  rig_.set_register(0, PROBE_RUN_CYCLES, 3);
  write(0, kStart);
  for (int run = 0; run < 6000 && read(0) == kBusy; ++run) rig_.write(control::start(15), 0);
  EXPECT_EQ(read(0), kBusy | kDone);
  EXPECT_EQ(read(12) + 1, 16384U);
  EXPECT_EQ(record(0)[0], 0U);
  EXPECT_NEAR(record(16383)[0], read(4), 3);
}

}  // namespace
}  // namespace ct::fpga
