#include <filesystem>

#include "tests/artico3/fixture.hpp"
#include "tests/artico3/model.hpp"

namespace ct::test {
namespace {

using Artico3Rtl = Artico3Test;

TEST_F(Artico3Rtl, AVerilogKernelAgreesWithTheModel) {
  become_application("hdl", {"--fpga", "sim"});
  compare_with_model({.seed = 1, .steps = 300, .on_fpga = true});
}

TEST_F(Artico3Rtl, RunsAVhdlProjectOnADaemonWithASimulatedFpga) {
  const auto run = [&] {
    const Ran ran = cotenant({"artico3", "run", project("vhdl")});
    EXPECT_EQ(ran.out, "576 right\n") << ran.err;
    EXPECT_THAT(ran.err, testing::HasSubstr("negate runs in simulation"));
    return ran.err;
  };
  start_daemon({"--no-gpu"});
  EXPECT_THAT(run(), testing::HasSubstr("private daemon"));
  finish_daemon();
  start_daemon({"--no-gpu", "--fpga", "sim"});
  EXPECT_THAT(run(), testing::Not(testing::HasSubstr("private daemon")));
}

TEST_F(Artico3Rtl, VhdlMeansWhatItSaysWhereGhdlWritesOtherwise) {
  EXPECT_EQ(succeed({"artico3", "run", project("operators")}), "0 wrong\n");
}

TEST_F(Artico3Rtl, RefusesVhdlThatGhdlLeavesWithoutFlipFlops) {
  for (const char* folder : {"p/src/application", "p/src/a3_k/vhdl"})
    std::filesystem::create_directories(path(folder));
  write("p/build.cfg", "[A3Kernel@K]\nHwSource = vhdl");
  write("p/src/application/main.c", "int main() {}");
  write(
      "p/src/a3_k/vhdl/k.vhd",
      "\xef\xbb\xbf"
      "entity other is port (clk : in bit; i : in natural range 0 to 1;\n"
      "  bits : out bit_vector(1 downto 0)); end;\n"
      "architecture a of other is begin\n"
      "  process (clk) begin if clk'event and clk = '1' then bits(i) <= '1'; end if; end process;\n"
      "end;");
  EXPECT_THAT(refusal({"artico3", "run", path("p")}),
              testing::AllOf(testing::HasSubstr("k.vhd:4"), testing::HasSubstr("no flip-flops")));
}

}  // namespace
}  // namespace ct::test
