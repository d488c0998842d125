// The driver on our shell and on kernels in Verilog, simulated cycle for cycle.
#include "device/fpga/fpga.hpp"
#include "fpga/contract.hpp"
#include "fpga/sim/simulation.hpp"
#include "tests/conformance/fpga/harness.hpp"

namespace ct {
std::vector<std::string_view> driver_test_designs();  // kernels/*.sv, embedded by the build
}

namespace ct::conformance {
namespace {

using testing::HasSubstr;

std::unique_ptr<fpga::Fabric> simulate(std::uint32_t slots) {
  return must(fpga::open_simulation({.slots = slots, .load_cycles = 200, .hang_cycles = 100'000}));
}

Result<std::unique_ptr<Device>> open_rtl(std::uint32_t slots) {
  return fpga::open_device(simulate(slots));
}

Result<std::string> rtl_code(std::string_view name) {
  for (const std::string_view image : driver_test_designs()) {
    if (find_declaration(image, name)) return std::string(image);
  }
  return fail(COTENANT_NOT_FOUND, "kernels/ has no {}.sv", name);
}

const Target kRtl{.name = "rtl",
                  .open = open_rtl,
                  .code = rtl_code,
                  .variants = DeviceKind::cpu,
                  .can = {.fewest_slots = 4,
                          .bank_words = 4096,
                          .many_groups = 5001,
                          .builtins = {"aes", "brief", "empty", "fast", "gaussian", "hamming",
                                       "matmul", "sobel", "spin", "vadd"},
                          .ghost = ghost_image}};

INSTANTIATE_TEST_SUITE_P(On, Conformance, testing::Values(kRtl), testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(On, FpgaConformance, testing::Values(kRtl),
                         testing::PrintToStringParamName());
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(GpuConformance);

TEST(RtlDevice, SaysThatItIsSimulated) {
  const auto device = must(open_rtl(4));
  EXPECT_TRUE(device->info().simulated);
  EXPECT_THAT(device->info().model, testing::ContainsRegex("[Ss]imulat"));
  EXPECT_THAT(must(device->answer("test 3", {})), HasSubstr("finished a run"));
}

// MachSuite's vector is that of FIPS-197, C.3. The suite reads MachSuite's files only where they
// are at hand.
TEST(RtlDevice, EncryptsTheMachSuiteVectorAndKeepsTheDesignForTheNextTenant) {
  const auto device = must(open_rtl(4));
  const Buffer key(*device, {0x03020100, 0x07060504, 0x0b0a0908, 0x0f0e0d0c, 0x13121110, 0x17161514,
                             0x1b1a1918, 0x1f1e1d1c});
  const Buffer plain(*device, {0x33221100, 0x77665544, 0xbbaa9988, 0xffeeddcc});
  for (int tenant = 0; tenant < 2; ++tenant) {
    const auto aes = must(device->load({"aes", ""}));
    const Buffer cipher(*device, Words(4));
    must(drive(*must(device->open(0)), make_work(*aes, {key.arg(), plain.arg(), cipher.arg()})));
    EXPECT_EQ(cipher.read(), (Words{0xcab7a28e, 0xbf456751, 0x9049fcea, 0x8960494b}));
  }
  EXPECT_EQ(total(*device, "loads"), 1U);
}

// Undoes the driver's scrub: drops its resets but the first, and sends the words that a block held
// before wherever the driver has zeros.
class CarelessFabric final : public fpga::Fabric, private fpga::Registers, private fpga::Dma {
 public:
  const fpga::FabricInfo& info() const override { return real_->info(); }
  fpga::Registers& registers() override { return *this; }
  fpga::Dma& dma() override { return *this; }
  fpga::Reconfiguration& reconfiguration() override { return real_->reconfiguration(); }
  Nanos now() override { return real_->now(); }

 private:
  Result<std::uint32_t> read(std::uint32_t offset) override {
    return real_->registers().read(offset);
  }
  Result<void> write(std::uint32_t offset, std::uint32_t value) override {
    if (offset == fpga::control::reset(1) && std::exchange(was_reset_, true)) return {};
    return real_->registers().write(offset, value);
  }
  std::uint64_t interrupts() override { return real_->registers().interrupts(); }
  void await_interrupt(std::uint64_t seen, Nanos timeout) override {
    real_->registers().await_interrupt(seen, timeout);
  }
  Result<void> receive(std::uint32_t offset, std::span<std::uint32_t> words) override {
    return real_->dma().receive(offset, words);
  }
  Result<void> send(std::uint32_t offset, std::span<const std::uint32_t> words) override {
    Words block(words.size());
    CT_TRY(receive(offset, block));
    for (std::size_t i = 0; i < words.size(); ++i) block[i] = words[i] != 0 ? words[i] : block[i];
    return real_->dma().send(offset, block);
  }

  std::unique_ptr<fpga::Fabric> real_ = simulate(4);
  bool was_reset_ = false;
};

TEST(RtlDevice, TheSnooperFindsEveryKindOfLeftoverOnceTheScrubIsUndone) {
  const auto device = must(fpga::open_device(std::make_shared<CarelessFabric>()));
  const auto snoop = must(device->load({"snoop", must(rtl_code("snoop"))}));
  const auto slot = must(device->open(0));
  Rng rng(1);
  snoop_once(*device, *slot, *snoop, rng);
  EXPECT_THAT(snoop_once(*device, *slot, *snoop, rng),
              testing::AllOf(HasSubstr("constant bank"), HasSubstr("input bank"),
                             HasSubstr("output bank"), HasSubstr("a register")));
}

}  // namespace
}  // namespace ct::conformance
