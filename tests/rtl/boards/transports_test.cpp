// The real driver, through each transport and its fake kernel, with the simulated shell behind it.
#include <gmock/gmock.h>

#include <thread>

#include "core/rng.hpp"
#include "device/fpga/fpga.hpp"
#include "fpga/boards/board_file.hpp"
#include "fpga/boards/hardware/board_fabric.hpp"
#include "fpga/sim/simulation.hpp"
#include "fpga/verilog/builtin.hpp"
#include "os/memory.hpp"
#include "tests/boards/examples.hpp"
#include "tests/boards/fake_kernel.hpp"

namespace ct::test {
namespace {

constexpr SlotIndex kShellSlots = 4;

// A bitstream's number chooses the simulated design that goes into the slot.
class RtlShell final : public Shell {
 public:
  std::uint32_t read(std::uint32_t offset) override {
    return value_of(fabric_->registers().read(offset));
  }
  void write(std::uint32_t offset, std::uint32_t value) override {
    value_of(fabric_->registers().write(offset, value));
  }
  void send(std::uint32_t offset, std::span<const std::uint32_t> words) override {
    value_of(fabric_->dma().send(offset, words));
  }
  void receive(std::uint32_t offset, std::span<std::uint32_t> words) override {
    value_of(fabric_->dma().receive(offset, words));
  }

  // A hundredth of the time, since the simulation is slower than the host's clock by more.
  bool take_interrupt(Nanos timeout) override {
    fabric_->registers().await_interrupt(seen_, timeout / 100);
    const std::uint64_t count = fabric_->registers().interrupts();
    return std::exchange(seen_, count) != count;
  }

  void program(SlotIndex slot, std::uint32_t design) override {
    fpga::Reconfiguration& slots = fabric_->reconfiguration();
    value_of(slots.load(slot, *value_of(slots.stage(designs_.at(design), slot))));
  }

  // The image that a lab would make of a built-in design: bitstreams, and no simulation.
  std::string image_of(const std::string& name, std::uint32_t idcode) {
    fpga::Design design = designs_.emplace_back(value_of(fpga::builtin_design(name)));
    design.simulation.clear();
    const auto number = static_cast<std::uint32_t>(designs_.size() - 1);
    for (SlotIndex slot = 0; slot < kShellSlots; ++slot)
      design.bitstreams[slot] = partial_for(idcode, slot, number).swapped();
    return fpga::to_image(design);
  }

 private:
  std::unique_ptr<fpga::Fabric> fabric_ = value_of(fpga::open_simulation({.slots = kShellSlots}));
  std::vector<fpga::Design> designs_;
  std::uint64_t seen_ = 0;
};

class DriverOnBoard : public testing::TestWithParam<ExampleBoard> {
 protected:
  DriverOnBoard() {
    board_.timeouts.run = board_.timeouts.gate = std::chrono::minutes(2);
    device_ = value_of(fpga::open_device(value_of(fpga::open_board(kernel.host(), board_))));
    vadd_ = value_of(device_->load({"vadd", shell_.image_of("vadd", GetParam().idcode)}));
  }

  void TearDown() override { EXPECT_THAT(kernel.fpga.complaints(), testing::IsEmpty()); }

  // Adds two vectors of two groups and a half, and checks the sum.
  Result<void> add_on(SlotIndex index, std::span<const SlotIndex> followers = {}) {
    constexpr std::size_t count = 2500;
    constexpr std::uint64_t bytes = 4 * count;
    const os::Mapping mapping = value_of(os::Mapping::anonymous(3 * bytes));
    const std::span words(&mapping.as<std::uint32_t>(), 3 * count);
    Rng rng(index);
    for (std::uint32_t& word : words) word = static_cast<std::uint32_t>(rng.next());
    const auto memory = value_of(device_->attach(mapping.bytes(), Residence::host));
    Work work{.kernel = vadd_.get(), .followers = followers};
    for (std::size_t arg = 0; arg < 3; ++arg) work.args[arg] = {memory.get(), arg * bytes};
    value_of(lay_out(vadd_->declaration().signature, std::vector(3, bytes), 0, work.layout));

    CT_ASSIGN(const auto slot, device_->open(index));
    CT_TRY(slot->bind(work));
    for (std::uint64_t group = 0; group < work.layout.groups; ++group) {
      CT_TRY(slot->start({group, 1}));
      CT_TRY(slot->reap());
    }
    for (std::size_t i = 0; i < count; ++i) {
      if (words[2 * count + i] != words[i] + words[count + i])
        return fail(COTENANT_MISMATCH, "sum {} is wrong", i);
    }
    return {};
  }

 private:
  RtlShell shell_;
  fpga::Board board_ = value_of(fpga::parse_board(GetParam().yaml));

 protected:
  FakeKernel kernel{board_, shell_};

 private:
  std::unique_ptr<Device> device_;
  std::unique_ptr<LoadedKernel> vadd_;
};

TEST_P(DriverOnBoard, RunsJobsOnAllSlotsAtOnceAndThenOnThreeThatVote) {
  {
    std::vector<std::jthread> threads;
    threads.reserve(kShellSlots);
    for (SlotIndex slot = 0; slot < kShellSlots; ++slot)
      threads.emplace_back([&, slot] { EXPECT_EQ(refusal_of(add_on(slot)).message, "no error"); });
  }
  value_of(add_on(0, std::vector<SlotIndex>{1, 3}));
  EXPECT_THAT(kernel.fpga.take_events(),
              testing::Contains(testing::StartsWith("load slot")).Times(kShellSlots));
}

TEST_P(DriverOnBoard, FailsTheJobOfAFailedLoad) {
  kernel.fpga.mishaps = {.configuration_fails = true};
  kernel.fpga.mishaps.transfer_fails = GetParam().idcode == kAlveoU250;  // all that an HBICAP tells
  const Error error = refusal_of(add_on(1));
  EXPECT_THAT(error.message, testing::HasSubstr("loading slot 1 failed"));
  kernel.fpga.mishaps = {};
  const bool loses_all = GetParam().name == "xdma_shared_gates";
  EXPECT_EQ(error.status == COTENANT_DEVICE_LOST, loses_all);
  EXPECT_EQ(refusal_of(add_on(1)).status, loses_all ? COTENANT_DEVICE_LOST : COTENANT_OK);
}

INSTANTIATE_TEST_SUITE_P(, DriverOnBoard, testing::ValuesIn(example_boards()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace ct::test
