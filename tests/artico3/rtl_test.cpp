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

}  // namespace
}  // namespace ct::test
