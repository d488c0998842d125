// Registers, interrupts and transfers through each driver.
#include <filesystem>
#include <numeric>
#include <thread>

#include "fpga/boards/boards.hpp"
#include "tests/boards/fixture.hpp"

namespace ct::test {
namespace {

class EveryTransport : public FakeBoard, public testing::WithParamInterface<ExampleBoard> {
 protected:
  void SetUp() override {
    attach(GetParam().yaml);
    value_of(open());
  }
};

Words counting(std::size_t count, std::uint32_t first) {
  Words words(count);
  std::iota(words.begin(), words.end(), first);
  return words;
}

Words echo(fpga::Fabric& fabric, std::uint32_t offset, const Words& words) {
  value_of(fabric.dma().send(offset, words));
  Words back(words.size());
  value_of(fabric.dma().receive(offset, back));
  return back;
}

TEST_P(EveryTransport, ReachesRegistersAndRefusesOffsetsThatAreNone) {
  fpga::Registers& registers = fabric->registers();
  value_of(registers.write(0xFFFFC, 0xC0FFEE));
  EXPECT_EQ(shell.read(0xFFFFC), 0xC0FFEEU);
  EXPECT_EQ(value_of(registers.read(0xFFFFC)), 0xC0FFEEU);
  EXPECT_FALSE(fabric->info().simulated);
  EXPECT_EQ(fabric->monitor_registers(), nullptr);
  for (const std::uint32_t offset : {2U, 0x100000U}) {
    EXPECT_EQ(refusal_of(registers.read(offset)).status, COTENANT_INVALID);
    EXPECT_EQ(refusal_of(registers.write(offset, 1)).status, COTENANT_INVALID);
    EXPECT_EQ(refusal_of(fabric->dma().send(offset, Words(1))).status, COTENANT_INVALID);
  }
}

TEST_P(EveryTransport, MovesAnyLengthAtAnyOffset) {
  // The last two pass the ends of the buffers, and of the window.
  for (const auto& [offset, count] :
       {std::pair{0x10000U, 1}, {0x20004U, 1366}, {0x1002CU, 66000}, {0xFFF04U, 1000}}) {
    const Words words = counting(count, offset);
    EXPECT_TRUE(echo(*fabric, offset, words) == words) << count << " words";
    EXPECT_EQ(shell.first_offset, offset);
  }
  EXPECT_THAT(echo(*fabric, 0x10000, {}), IsEmpty());
}

TEST_P(EveryTransport, ServesThreadsOtherThanTheOneThatOpenedIt) {
  for (std::uint32_t round = 0; round < 3; ++round) {
    const Words words = counting(50, 100 * round);
    std::thread([&] { EXPECT_EQ(echo(*fabric, 0x10000, words), words); }).join();
  }
}

TEST_P(EveryTransport, EndsEveryWaitForAnInterruptThatNeverComes) {
  fpga::Registers& registers = fabric->registers();
  const std::uint64_t seen = registers.interrupts();
  {
    std::vector<std::jthread> waiters;
    while (waiters.size() < 3)
      waiters.emplace_back([&] { registers.await_interrupt(seen, std::chrono::hours(1)); });
  }
  EXPECT_GT(registers.interrupts(), seen);
}

TEST_P(EveryTransport, IsRefusedToASecondDaemonUntilTheFirstEnds) {
  board.timeouts.lock = kBrief;
  EXPECT_THAT(refusal_of(fpga::open_board(kernel->host(), board)).message,
              HasSubstr("another daemon drives it"));
  fabric.reset();
  value_of(open());
}

TEST_P(EveryTransport, RefusesAnAddressWithNoShell) {
  for (const std::uint32_t slots : {0, 17}) {
    shell.slots = slots;
    EXPECT_THAT(refusal_of(open()).message, HasSubstr("there is no shell at 0x"));
  }
}

INSTANTIATE_TEST_SUITE_P(, EveryTransport, testing::ValuesIn(example_boards()),
                         testing::PrintToStringParamName());

TEST_F(FakeBoard, TakesOneInterruptAfterAnother) {
  for (const std::string& yaml : {kZynq, kCard}) {
    attach(yaml);
    value_of(open());
    for (int pulses = 1; pulses <= 3; ++pulses) {
      shell.pulsed = true;
      fabric->registers().await_interrupt(fabric->registers().interrupts(), kBrief);
      EXPECT_EQ(kernel->interrupts, pulses);
    }
    EXPECT_THAT(kernel->fpga.complaints(), IsEmpty());
  }
}

TEST_F(FakeBoard, PollsWhereTheDeviceTreeGivesNoInterrupt) {
  attach(kZynq);
  mishaps().no_interrupt = true;
  value_of(open());
  fabric->registers().await_interrupt(0, kBrief);
  EXPECT_EQ(fabric->registers().interrupts(), 1U);
}

TEST_F(FakeBoard, IsLostAfterAnUnfinishedTransferUntilItIsOpenedAgain) {
  const std::string artico3 = kZynq + "access: artico3\n";
  const std::tuple<std::string, bool Mishaps::*, const char*> cases[] = {
      {kZynq + kCdma, &Mishaps::transfer_hangs, "CDMA did not finish"},
      {kZynq + kCdma, &Mishaps::transfer_fails, "slave error"},
      {artico3, &Mishaps::transfer_hangs, "load its module again"},
      {artico3, &Mishaps::transfer_fails, "`data` at 0x8aa00000"},
      {artico3, &Mishaps::other_word_size, "bits too?"},
      {kCard, &Mishaps::transfer_hangs, "timed out"},
      {kCard, &Mishaps::transfer_fails, "xdma0_h2c_0: Input/output error"}};
  for (const auto& [yaml, mishap, message] : cases) {
    attach(yaml);
    board.timeouts.transfer = kBrief;
    value_of(open());
    mishaps().*mishap = true;
    const Error error = refusal_of(fabric->dma().send(0x10000, Words(8)));
    EXPECT_EQ(error.status, COTENANT_DEVICE_LOST);
    EXPECT_THAT(error.message, HasSubstr(message));
    mishaps() = {};
    EXPECT_EQ(refusal_of(fabric->dma().send(0x10000, Words(8))).message, error.message);
    EXPECT_EQ(refusal_of(fabric->registers().read(0)).status, COTENANT_DEVICE_LOST);
    value_of(open());
    EXPECT_EQ(echo(*fabric, 0x10000, {1, 2}), (Words{1, 2}));
    EXPECT_THAT(kernel->fpga.complaints(), IsEmpty());
  }
}

TEST_F(FakeBoard, GoesOnAfterAShortTransferButNotAfterAnEmptyOne) {
  attach(kCard);
  value_of(open());
  mishaps().bytes_per_call = 36;
  EXPECT_EQ(echo(*fabric, 0x10008, counting(100, 7)), counting(100, 7));
  mishaps().bytes_per_call = 0;
  EXPECT_THAT(refusal_of(fabric->dma().send(0x10000, Words(8))).message,
              HasSubstr("stopped after 0 of 32 bytes"));
}

TEST_F(FakeBoard, DoesNotTakeAVanishedCardForReady) {
  attach(kCard);
  value_of(open());
  mishaps().card_is_gone = true;
  EXPECT_EQ(refusal_of(fabric->registers().read(fpga::control::kReady)).status,
            COTENANT_DEVICE_LOST);
  EXPECT_THAT(refusal_of(open()).message, HasSubstr("does not answer"));
}

TEST_F(FakeBoard, OffersTheMonitorAndTheSwitchThatItNames) {
  attach(R"(version: 1
part: xc7z020
access: artico3
windows: {control: 0x7AA00000, data: 0x8AA00000, stream_switch: 0x7AC00000, monitor: 0x7AB00000,
          monitor_power: 0xB0100000, monitor_events: {address: 0xB0180000, size: 256KiB}})");
  value_of(open());
  value_of(fabric->monitor_registers()->write(8, 1));
  value_of(fabric->stream_switch()->write(8, 2));
  EXPECT_EQ(kernel->fpga.read(0x7AB00008), 1U);
  EXPECT_EQ(kernel->fpga.read(0x7AC00008), 2U);
  kernel->fpga.write(0xB0100004, 3);
  kernel->fpga.write(0xB01BFFFC, 4);
  EXPECT_EQ(value_of(fabric->monitor_power()->read(4)), 3U);
  EXPECT_EQ(value_of(fabric->monitor_events()->read(0x3FFFC)), 4U);
  EXPECT_FALSE(fabric->monitor_events()->read(0x40000));
}

TEST_F(FakeBoard, TakesTheArtico3DriverWhereItIsLoaded) {
  attach(kZynq + "access: artico3\n");
  board.access = fpga::Board::Access::automatic;
  value_of(open());
  EXPECT_EQ(fabric->info().model, "test (xc7z020, through the ARTICo3 driver)");
}

TEST_F(FakeBoard, SaysWhatIsMissing) {
  const std::tuple<std::string, const char*, const char*> cases[] = {
      {kZynq, "sys/class/fpga_manager", "CONFIG_FPGA"},
      {kZynq, "sys/class/fpga_manager/fpga0/firmware", "mainline"},
      {kZynq, "sys/class/uio/uio1", "maps the data window"},
      {kZynq, "lib", "cannot create"},
      {kZynq + kCdma, "sys/class/u-dma-buf", "modprobe u-dma-buf"},
      {kZynq + "access: artico3\n", "dev/artico3", "kernel module"},
      {kZynq + kByOverlay, "sys/kernel", "mount -t configfs"},
      {kZynq + kByOverlay, "sys/firmware/devicetree/base/fpga-full/s2", "no node /fpga-full/s2"},
      {kCard, "dev/xdma0_h2c_1", "enable it in the design"},
      {kCard, "dev", "restart the machine"}};
  for (const auto& [yaml, file, advice] : cases) {
    attach(yaml);
    kernel->remove(file);
    EXPECT_THAT(refusal_of(open()).message, HasSubstr(advice));
  }
}

TEST_F(FakeBoard, SaysWhatIsWrong) {
  attach(kZynq + kCdma + kSlotGates);
  kernel->refused["dev/uio0"] = EACCES;
  EXPECT_THAT(refusal_of(open()).message, AllOf(HasSubstr("dev/uio0"), HasSubstr("udev rule")));
  kernel->refused.clear();
  shell.slots = 1;
  EXPECT_THAT(refusal_of(open()).message, HasSubstr("a gate for slot 1, and the shell has 1"));
  kernel->write("sys/class/u-dma-buf/udmabuf1/size", "64");
  EXPECT_THAT(refusal_of(open()).message, HasSubstr("give it at least 4"));
  kernel->write("sys/class/uio/uio0/maps/map0/size", "0x10000");
  EXPECT_THAT(refusal_of(open()).message, HasSubstr("uio0 has only 0x10000 bytes"));

  attach(kCard);
  board.control.address = 0x42000000;
  EXPECT_THAT(refusal_of(open()).message, HasSubstr("lies beyond the end of"));
}

TEST(BoardHost, KeepsATrialAwayFromRealDevices) {
  for (const auto& [sysfs, devices] : {std::pair{"/sys", "/dev"},
                                       {"", "/dev"},
                                       {"/host/sys/", "/host/dev"},
                                       {"/tmp/tree", "/tmp/tree/dev"}}) {
    EXPECT_EQ(fpga::Host::at(sysfs).devices, devices);
  }
  EXPECT_EQ(fpga::Host::at("/sys").firmware, "/lib/firmware");
}

// Ordinary files stand for the nodes, so that the real system calls are made.
TEST_F(FakeBoard, WorksThroughTheRealSystemCalls) {
  for (const auto& [yaml, node, at] :
       {std::tuple{kZynq, "dev/uio0", 0}, std::tuple{kCard, "dev/xdma0_user", 0x100000}}) {
    attach(yaml);
    kernel->write(node, std::string(at + fpga::control::kSlotCount, '\0') + '\4' +
                            std::string(1U << 20U, '\0'));
    kernel->write("dev/uio1", std::string(1U << 20U, '\0'));
    kernel->write("board.yaml", yaml);
    if (yaml == kCard) {
      kernel->remove("dev/xdma0_c2h_0");
      std::filesystem::create_symlink("xdma0_h2c_0", kernel->path("dev/xdma0_c2h_0"));
    }
    fabric = value_of(fpga::open_fabric(kernel->path("board.yaml"), kernel->path("sys")));
    value_of(fabric->registers().write(0x18, 77));
    EXPECT_EQ(value_of(fabric->registers().read(0x18)), 77U);
    EXPECT_EQ(echo(*fabric, 0x30004, counting(9, 1)), counting(9, 1));
    fabric->registers().await_interrupt(0, kBrief);
    EXPECT_EQ(fabric->registers().interrupts(), 1U);
  }
}

}  // namespace
}  // namespace ct::test
