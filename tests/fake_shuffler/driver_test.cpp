// The driver on the fake shuffler. Every test here also fails if a hazard is tripped.
#include "device/fpga/fpga.hpp"
#include "device/fpga/residency.hpp"
#include "tests/conformance/fpga/harness.hpp"
#include "tests/fake_shuffler/fabric.hpp"
#include "tests/fake_shuffler/kernels.hpp"

namespace ct::conformance {
namespace {

using fake_shuffler::design_named;
using fake_shuffler::FakeFabric;
using testing::HasSubstr;
namespace control = fpga::control;

Result<std::unique_ptr<Device>> open_fake_board(std::uint32_t slots) {
  return fpga::open_device(std::make_shared<FakeFabric>(slots));
}

template <bool kHasHold>
Result<std::string> fake_code(std::string_view name) {
  fpga::Design design = design_named(name);
  design.has_hold = kHasHold;
  return fpga::to_image(design);
}

template <bool kHasHold>
Target fake_target(const char* name) {
  return {.name = name,
          .open = open_fake_board,
          .code = fake_code<kHasHold>,
          .variants = DeviceKind::cpu,
          .can = {.bank_words = 4096,
                  .many_groups = 5001,
                  .builtins = {"empty", "spin"},
                  .builtin_code = fake_code<kHasHold>,
                  .ghost = ghost_image}};
}

const auto kFakeTargets =
    testing::Values(fake_target<false>("fake_shuffler"), fake_target<true>("fake_shuffler_hold"));

INSTANTIATE_TEST_SUITE_P(On, Conformance, kFakeTargets, testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(On, FpgaConformance, kFakeTargets, testing::PrintToStringParamName());
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(GpuConformance);

// `blend` on three groups of one word, which adds 6 to each of `sum`.
class FakeBoard : public testing::Test {
 protected:
  Result<std::vector<Completion>> blend(SlotIndex slot) {
    return drive(
        *must(device_->open(slot)),
        make_work(*kernel_, {scale_.arg(), table_.arg(), x_.arg(), sum_.arg(), before_.arg()}, 3));
  }

  static KernelImage blend_image() { return {"blend", must(fake_code<true>("blend"))}; }

  std::shared_ptr<FakeFabric> fabric_ = std::make_shared<FakeFabric>(4);
  std::unique_ptr<Device> device_ = must(fpga::open_device(fabric_));
  std::unique_ptr<LoadedKernel> kernel_ = must(device_->load(blend_image()));
  Buffer scale_{*device_, {2}};
  Buffer table_{*device_, {3}};
  Buffer x_{*device_, Words(3)};
  Buffer sum_{*device_, Words(3, 1)};
  Buffer before_{*device_, Words(3)};
};

TEST_F(FakeBoard, ConstantsAndZerosAreSentOnceForAJob) {
  const Completion done = must(blend(0)).at(0);
  EXPECT_EQ(fabric_->words_sent, (2 + 3 * 2) * 4096U);
  EXPECT_GT(done.inbound, 0);
  EXPECT_GT(done.outbound, 0);
  EXPECT_LT(done.inbound + done.outbound, 1);
  EXPECT_EQ(fabric_->shuffler().read(control::kClocks), 0U);
}

TEST_F(FakeBoard, AHangLateInAChunkLeavesInoutAsItWas) {
  int sends = 0;
  fabric_->before_send = [&] {
    if (++sends == 5) fabric_->faults()->hang(0);  // the third group's
  };
  EXPECT_EQ(error_of(blend(0)).status, COTENANT_TIMEOUT);
  EXPECT_EQ(before_.read(), (Words{1, 1, 0}));
  EXPECT_EQ(sum_.read(), Words(3, 1));
  must(blend(0));
  EXPECT_EQ(sum_.read(), Words(3, 7));
}

TEST_F(FakeBoard, ATransferThatBreaksOffLosesTheDeviceBeforeAnotherCanFollowIt) {
  fabric_->sends_until_failure = 4;
  for (const SlotIndex slot : {0, 1}) {
    const Error error = error_of(blend(slot));
    EXPECT_EQ(error.status, COTENANT_DEVICE_LOST);
    EXPECT_THAT(error.message, HasSubstr("DMA engine timed out"));
  }
  EXPECT_EQ(sum_.read(), Words(3, 1));
  EXPECT_EQ(error_of(device_->answer("test 2", {})).status, COTENANT_DEVICE_LOST);
}

TEST_F(FakeBoard, AFailedLoadIsReportedAndItsSlotNotTrusted) {
  must(blend(0));
  const auto other = must(device_->load(blend_image()));
  fabric_->loads_fail = true;
  const Error error = error_of(
      must(device_->open(0))
          ->bind(make_work(*other,
                           {scale_.arg(), table_.arg(), x_.arg(), sum_.arg(), before_.arg()}, 3)));
  EXPECT_THAT(error.message, testing::ContainsRegex("slot 0 .* isolated .* CRC error"));
  EXPECT_EQ(total(*device_, "failed_loads"), 1U);
  fabric_->loads_fail = false;
  must(blend(0));
  EXPECT_EQ(sum_.read(), Words(3, 13));
}

TEST_F(FakeBoard, ADesignRunsOnlyInTheSlotsThatItHasBitstreamsFor) {
  fpga::Design design = design_named("blend");
  design.bitstreams = {{2, "blend"}};
  kernel_ = must(device_->load({"blend", fpga::to_image(design)}));
  EXPECT_THAT(error_of(blend(0)).message, HasSubstr("no bitstream for slot 0"));
  must(blend(2));
  EXPECT_EQ(sum_.read(), Words(3, 7));
  design.bitstreams = {{4, "blend"}};
  EXPECT_EQ(error_of(device_->load({"blend", fpga::to_image(design)})).status, COTENANT_NOT_FOUND);
}

TEST_F(FakeBoard, WorkThatADesignCannotDoIsRefusedAtOnce) {
  fpga::Design design = design_named("empty");
  const auto refusal = [&](std::uint64_t groups) {
    const auto kernel = must(device_->load({design.name, fpga::to_image(design)}));
    return error_of(must(device_->open(0))->bind(make_work(*kernel, {}, groups))).message;
  };
  design.registers = {{fpga::Register::Role::index}};
  EXPECT_THAT(refusal(std::uint64_t{1} << 32U), HasSubstr("split the job"));
  design.convention = fpga::Convention::stream;
  EXPECT_THAT(refusal(1), HasSubstr("cotenant stream"));
  EXPECT_EQ(total(*device_, "loads"), 0U);
}

TEST_F(FakeBoard, LostInterruptsOnlyDelayARun) {
  fabric_->loses_interrupts = true;
  const auto spin = must(device_->load({"spin", must(fake_code<false>("spin"))}));
  const Buffer rounds(*device_, {1000});
  const Buffer result(*device_, Words(2));
  must(drive(*must(device_->open(0)), make_work(*spin, {rounds.arg(), result.arg()})));
  EXPECT_NE(result.read(), Words(2));
  EXPECT_LT(fabric_->now(), fabric_->info().hang_timeout);
}

TEST_F(FakeBoard, BanksThatNoParameterUsesAreScrubbedToo) {
  fpga::Design design = design_named("snoop");
  design.parameters = "const u32 key[], in u32 x[n<=32], out u32 y[n]";
  const auto snoop = must(device_->load({"snoop", fpga::to_image(design)}));
  must(drive(*must(device_->open(0)), make_work(*snoop, {scale_.arg(), x_.arg(), sum_.arg()})));
  EXPECT_EQ(fabric_->shuffler().slot(0).read_memory(design.words() - 1), 0U);
}

TEST(FakeBoardOpening, UndoesWhatAnEarlierOwnerLeftProgrammed) {
  const auto fabric = std::make_shared<FakeFabric>(16);
  for (std::uint32_t offset = control::kIds; offset < control::kBlockWords; offset += 4)
    fabric->shuffler().write(offset, 0x11111111);
  fabric->shuffler().write(control::kClocks, 0xFFFF);
  fabric->shuffler().read(control::sum(1));
  fabric->shuffler().write(control::reset(1), 1);
  const auto device = must(fpga::open_device(fabric));
  const auto snoop = must(device->load({"snoop", must(fake_code<false>("snoop"))}));
  Rng rng(1);
  EXPECT_EQ(snoop_once(*device, *must(device->open(15)), *snoop, rng), "");
}

TEST(FakeBoardOpening, AWindowWithNoShufflerBehindItIsExplained) {
  for (const std::uint32_t slots : {0, 17})
    EXPECT_THAT(error_of(open_fake_board(slots)).message, HasSubstr("static design"));
}

TEST(FakeBoardStreams, AStreamKeepsItsSlotAndItsClockUntilAJobClaimsIt) {
  FakeFabric fabric(4);
  fpga::Residency residency(fabric);
  must(residency.shuffler().take_over());
  const auto program = [&](const char* name) {
    return std::make_shared<fpga::Program>(design_named(name), fabric.reconfiguration());
  };
  const auto stream = program("idle");
  int disconnections = 0;
  for (const SlotIndex slot : {1, 2})
    must(residency.host_stream(slot, stream, [&] { ++disconnections; }));
  residency.load_if_unclaimed(1, program("twice"), residency.state(1).claims);
  EXPECT_EQ(residency.state(1).resident, stream);
  residency.release_stream(2);
  EXPECT_EQ(fabric.shuffler().read(control::kClocks), 0b10U);
  EXPECT_EQ(disconnections, 0);
  const auto claim = residency.claim(1);
  EXPECT_EQ(disconnections, 1);
  EXPECT_EQ(residency.state(1).resident, nullptr);
}

}  // namespace
}  // namespace ct::conformance
