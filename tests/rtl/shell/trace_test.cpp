// `cotenant trace fpga`, on a real daemon with a simulated FPGA.
#include <algorithm>
#include <csignal>

#include "client/control.hpp"
#include "tests/support/command.hpp"

namespace ct::test {
namespace {

using testing::HasSubstr;

class TraceFpga : public CommandTest {
 protected:
  void SetUp() override { start_daemon({"--cpu-slots", "1", "--no-gpu", "--fpga", "sim"}); }

  // Returns once the monitor is armed.
  Background begin_capture(Arguments options) const {
    options.insert(options.begin(), {"trace", "fpga", "--for", "4m"});
    Background command = start(options);
    const std::string errors = fmt::format("/proc/{}/fd/2", command.pid());
    EXPECT_TRUE(eventually([&] {
      return !is_running(command.pid()) ||
             os::read_file(errors, 1U << 16U).value_or("").starts_with("recording");
    }));
    return command;
  }

  static Ran interrupt(Background& command) {
    ::kill(command.pid(), SIGINT);
    return command.finish();
  }

  void multiply() const {
    const std::string matrix = write("matrix.bin", std::string(4096, 1));
    succeed({"call", "matmul", "--on", "fpga", "--in", "a=" + matrix, "--in", "b=" + matrix,
             "--out", "product=/dev/null"});
  }

  // In microseconds of the fabric's time.
  static std::vector<Json> runs_in(const std::string& trace) {
    std::vector<Json> runs = Json::parse(trace)["traceEvents"];
    std::erase_if(runs, [](const Json& event) { return event.value("cat", "") != "run"; });
    return runs;
  }
};

TEST_F(TraceFpga, ShowsEachRunToTheCycleWithEstimatedPower) {
  Background capture = begin_capture({"--save", path("saved")});
  multiply();
  multiply();
  const Ran ran = interrupt(capture);
  ASSERT_EQ(ran.exit_code, 0) << ran.err;
  EXPECT_THAT(ran.err, HasSubstr("power is estimated"));
  EXPECT_THAT(ran.out, testing::AllOf(HasSubstr("simulated estimate"), HasSubstr("fpga0"),
                                      HasSubstr("axi 0"), HasSubstr("axi 1")));
  const std::vector<Json> runs = runs_in(ran.out);
  ASSERT_EQ(runs.size(), 2U);
  for (const Json& run : runs) {
    EXPECT_EQ(run["name"], "simulated accelerator");
    EXPECT_NEAR(run["dur"].get<double>(), 32 * 32 * 32 / 100.0, 0.1);
  }

  const std::vector<Json> saved = runs_in(succeed({"trace", path("saved"), "--board", "sim"}));
  ASSERT_EQ(saved.size(), 2U);
  EXPECT_EQ(saved[1]["ts"], runs[1]["ts"]);
  EXPECT_GT(read("saved/CON.BIN").size() / 4, 2 * 327U);
}

TEST_F(TraceFpga, BeginsAtATrigger) {
  Background capture = begin_capture({"--on-probes", "0x55"});
  multiply();
  const Ran ran = interrupt(capture);
  ASSERT_EQ(ran.exit_code, 0) << ran.err;
  const std::vector<Json> runs = runs_in(ran.out);
  ASSERT_EQ(runs.size(), 1U);
  EXPECT_EQ(runs[0]["ts"], 0);

  EXPECT_THAT(refusal({"trace", "fpga0", "--for", "10ms", "--on-axi", "0x21"}),
              HasSubstr("nothing triggered"));
}

TEST_F(TraceFpga, TellsWhoseCaptureWasReplaced) {
  Background first = begin_capture({});
  succeed({"trace", "fpga", "--for", "1ms", "-o", path("idle.svg")});
  EXPECT_THAT(read("idle.svg"), HasSubstr("<svg"));
  EXPECT_THAT(first.finish().err, HasSubstr("another was begun"));
}

TEST_F(TraceFpga, RefusesWhatItCannotDo) {
  for (const auto& [arguments, complaint] : std::vector<std::pair<Arguments, std::string>>{
           {{"trace", "fpga3"}, "no device 'fpga3'"},
           {{"trace", "fpga", "--last", "1s"}, "from now on"},
           {{"trace", "fpga", "--board", "usb"}, "is simulated"},
           {{"trace", "fpga", "--on-probes", "0"}, "never triggers"},
           {{"trace", "fpga", "--on-probes", "1 axi 2"}, "one number"},
           {{"trace", "fpga", "--on-axi", "start"}, "as a number"},
           {{"trace", "--save", "folder"}, "trace fpga"}})
    EXPECT_THAT(refusal(arguments), HasSubstr(complaint));

  const auto control = client::Control::connect(path("socket"), "test").value();
  const auto ask = [&](const std::string& words) {
    const Result<std::string> answer = control->tell(wire::AskDevice{}, "monitor " + words);
    return answer ? *answer : answer.error().message;
  };
  const std::string capture = ask("arm");
  EXPECT_THAT(ask("read " + capture + " con 0"), HasSubstr("stop it first"));
  for (int stop = 0; stop < 2; ++stop) EXPECT_THAT(ask("stop " + capture), HasSubstr("done"));
  EXPECT_EQ(ask("read " + capture + " sig-axi 0").size(), 16U);
  EXPECT_EQ(ask("read " + capture + " sig-axi 0xFFFFFFFC"), "");
  EXPECT_THAT(ask("read " + capture + " con 2"), HasSubstr("does not begin a word"));
  EXPECT_THAT(ask("begin"), HasSubstr("arm, status, stop or read"));
}

}  // namespace
}  // namespace ct::test
