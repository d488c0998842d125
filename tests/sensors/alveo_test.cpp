#include <filesystem>
#include <fstream>

#include "tests/sensors/fixture.hpp"

namespace ct::sensors {
namespace {

class Alveo : public SamplerTest {
 protected:
  static constexpr std::uint64_t kOffset = 0x40000;
  static constexpr std::uint64_t kValues = 0x28000;

  void SetUp() override {
    tree.write(bar, "");
    std::filesystem::resize_file(tree.path(bar), 0x80000);
    // 24 W, 36 W, 3.3 W and 0.33 W, and VCCINT.
    for (const auto& [address, value] : std::map<std::uint64_t, std::uint32_t>{{0x28, 12000},
                                                                               {0xD0, 2000},
                                                                               {0x4C, 12000},
                                                                               {0xDC, 3000},
                                                                               {0x34, 3300},
                                                                               {0x280, 1000},
                                                                               {0x40, 3300},
                                                                               {0x2F8, 100},
                                                                               {0xE8, 850},
                                                                               {0xF4, 30000}}) {
      set_register(kValues + address, value);
    }
  }

  void set_register(std::uint64_t address, std::uint32_t value) const {
    std::fstream file(tree.path(bar), std::ios::in | std::ios::out | std::ios::binary);
    file.seekp(kOffset + address).write(reinterpret_cast<const char*>(&value), sizeof value);
  }
  std::string contents() const { return os::read_file(tree.path(bar), 1U << 20U).value(); }

  void add_xrt_chip(const std::string& name, const std::string& address) {
    const std::string chip =
        tree.add_hwmon(name, {{"power1_input", "41000000"}, {"power2_input", "75"}});
    std::filesystem::create_symlink("../../../bus/pci/devices/" + address,
                                    tree.path(chip + "/device"));
  }

  const std::string bar = "bus/pci/devices/0000:3b:00.0/resource2";
  const config::Sensors named{.cms = {{"0000:3b:00.0", 2, kOffset}}};
};

TEST_F(Alveo, IsTheMeterOfTheOnlyFpga) {
  start(named, {}, {"fpga0"});
  EXPECT_THAT(meters(), testing::ElementsAre(testing::StartsWith("fpga0(fpga0):")));
  start(named, {}, {"fpga0", "fpga1"});
  EXPECT_THAT(meters(), testing::ElementsAre(testing::StartsWith("alveo0():")));
}

TEST_F(Alveo, StartsTheCmsAndAddsItsFourSupplies) {
  std::string expected = contents();
  expected[kOffset + 0x20000] = 1;
  start(named);
  EXPECT_TRUE(contents() == expected);
  EXPECT_THAT(meters(),
              ElementsAre("alveo0(): alveo0/12v_pex alveo0/12v_aux alveo0/3v3_pex alveo0/3v3_aux"));
  EXPECT_TRUE(hears_watts(63.63));
  set_register(kValues + 0xDC, 4000);
  EXPECT_TRUE(hears_watts(75.63));
}

TEST_F(Alveo, LeavesACardThatIsNotNamedAlone) {
  const std::string before = contents();
  start();
  EXPECT_THAT(meters(), IsEmpty());
  EXPECT_TRUE(contents() == before);
}

TEST_F(Alveo, SaysWhenTheBarIsTooSmallOrAbsent) {
  start({.cms = {{"0000:3b:00.0", 2, 0x60000}, {"0000:af:00.0", 0, 0}}});
  EXPECT_THAT(meters(), IsEmpty());
  EXPECT_THAT(sampler->notes(), ElementsAre(HasSubstr("too few"), HasSubstr("No such file")));
}

TEST_F(Alveo, MarksACardThatIsSilentOrRemoved) {
  start(named);
  set_register(kValues + 0x28, 0);
  EXPECT_TRUE(hears_gap("gives no values"));
  set_register(kValues + 0x28, ~0U);
  EXPECT_TRUE(hears_gap("does not answer"));
  set_register(kValues + 0x28, 12000);
  std::filesystem::rename(tree.path(bar), tree.path("away"));
  EXPECT_TRUE(hears_gap("No such file"));
  std::filesystem::rename(tree.path("away"), tree.path(bar));
  EXPECT_TRUE(hears_watts(63.63));
}

TEST_F(Alveo, CountsEachCardOnceAndRulesOutTheWholeMachine) {
  add_xrt_chip("xilinx_u250_gen3x16_xdma_shell_4_1_user", "0000:3b:00.1");
  add_xrt_chip("xilinx_u250_gen3x16_xdma_shell_4_1_mgmt", "0000:af:00.0");
  add_xrt_chip("xilinx_u250_gen3x16_xdma_shell_4_1_user", "0000:af:00.1");
  tree.add_hwmon("power_meter", {{"power1_average", "310000000"}});
  start(named);
  EXPECT_THAT(meters(), ElementsAre(HasSubstr("alveo0/12v_pex"), "alveo1(): alveo1"));
  EXPECT_TRUE(hears_watts(41, 1));
}

}  // namespace
}  // namespace ct::sensors
