// `cotenant trace`, and the captures of a real daemon.
#include <fcntl.h>

#include <csignal>
#include <filesystem>

#include "os/process.hpp"
#include "tests/trace/fixture.hpp"

namespace ct::test {
namespace {

using testing::StartsWith;

class TraceCommand : public TraceTest {
 protected:
  static std::vector<Json> events(const Json& trace, const std::string& key,
                                  const std::string& value) {
    std::vector<Json> found = trace["traceEvents"];
    std::erase_if(found, [&](const Json& event) { return event.value(key, "") != value; });
    return found;
  }

  Json captures() const { return json_of({"trace", "--captures", "--json"}); }
  bool captures_reach(int id) const {
    return eventually([&] {
      const Json list = captures();
      return !list.empty() && list.back()["id"] >= id;
    });
  }

  static std::string errors_of(const Background& command) {
    return os::read_file(fmt::format("/proc/{}/fd/2", command.pid()), 1U << 16U).value_or("");
  }
};

TEST_F(TraceCommand, WritesEachFormatAndSelects) {
  serve_traced();
  ASSERT_EQ(call({"run", "--slots", "2", "true", "</script><img>"}).exit_code, 0);
  Client({.socket = path("ana"), .daemon_fed = true}).kernel("empty")().get();

  EXPECT_EQ(events(json_of({"trace"}), "cat", "run").size(), 3U);
  EXPECT_EQ(
      events(json_of({"trace", "--job", "1", "--json"}), "name", "true '</script><img>'").size(),
      2U);
  EXPECT_THAT(
      events(json_of({"trace", "--tenant", "ana", "--device", "cpu", "--since", "1h"}), "cat",
             "run"),
      ElementsAre(testing::ResultOf([](const Json& run) { return run["args"]["job"]; }, 2)));
  EXPECT_THAT(events(json_of({"trace", "--last", "0.000001"}), "cat", "run"), testing::IsEmpty());
  for (const char* name : {"t.CSV", "t.svg", "t.trace"}) succeed({"trace", "-o", path(name)});
  EXPECT_THAT(read("t.CSV"), AllOf(StartsWith("kind,"), HasSubstr(",true '</script><img>',")));
  EXPECT_THAT(read("t.svg"),
              AllOf(StartsWith("<svg"), HasSubstr("ana: empty"), Not(HasSubstr("<img"))));
  EXPECT_THAT(call({"trace", "--format", "csv"}, "ana").out,
              AllOf(HasSubstr("empty"), Not(HasSubstr("script"))));
  EXPECT_THAT(call({"trace", "--job", "1"}, "ana").err, HasSubstr("no such job"));

  finish_daemon();
  EXPECT_EQ(events(json_of({"trace", path("t.trace")}), "cat", "run").size(), 3U);
  EXPECT_THAT(refusal({"trace", write("cut.trace", read("t.trace").substr(0, 50))}),
              HasSubstr("cut.trace is damaged"));
}

TEST_F(TraceCommand, RefusesWhatItCannotDoBeforeItAsks) {
  const std::string input = write("a.trace", "x");
  for (const auto& [arguments, words] : std::vector<std::pair<Arguments, std::string>>{
           {{"trace", "-o", path("t.png")}, "cannot tell a format"},
           {{"trace", "--format", "png"}, "write chrome"},
           {{"trace", "--json", "--format", "csv"}, "disagree"},
           {{"trace", "--last", "soon"}, "--last is 'soon'"},
           {{"trace", "--for", "1s", "--last", "1s"}, "only one of"},
           {{"trace", "--for", "1h", "-o", path("absent/t.json")}, "absent"},
           {{"trace", "--board", "kria"}, "CON.BIN"},
           {{"trace", "--capture", "first"}, "give latest"},
           {{"trace", input, "-o", input}, "is the input"},
           {{"trace", input}, "is no capture"}}) {
    EXPECT_THAT(refusal(arguments), HasSubstr(words));
  }
}

TEST_F(TraceCommand, SaysWhatToDoOnATerminal) {
  const os::Fd terminal(::posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC));
  if (!terminal || ::unlockpt(terminal.get()) != 0) GTEST_SKIP() << "there is no pseudo-terminal";
  const os::Fd screen(::open(::ptsname(terminal.get()), O_RDWR | O_NOCTTY | O_CLOEXEC));
  auto errors = os::make_pipe().value();
  const pid_t pid =
      os::spawn({.argv = {beside_tests("cotenant"), "trace"},
                 .fds = {{STDOUT_FILENO, screen.get()}, {STDERR_FILENO, errors.second.get()}},
                 .environment = {"COTENANT_SOCKET=" + path("socket")}})
          .value();
  errors.second = {};
  EXPECT_THAT(os::read_to_end(errors.first), HasSubstr("-o trace.json"));
  EXPECT_NE(os::wait_for_exit(pid).value(), 0);
}

TEST_F(TraceCommand, RecordsMoreThanTheRingHoldsUntilItIsInterrupted) {
  serve_traced("trace: {ring: 64KiB}");
  run_empty_jobs(1000);
  EXPECT_THAT(call({"trace"}).err, HasSubstr("the ring held all jobs for only the last"));
  Background recording = begin({"trace", "--for", "1h", "--format", "csv"});
  ASSERT_TRUE(eventually([&] { return errors_of(recording).starts_with("recording"); }));
  // However slow it is, it has gone round once when it has slept a few times.
  const auto sleeps = [&] {
    const std::string status =
        os::read_file(fmt::format("/proc/{}/status", recording.pid()), 1U << 16U).value();
    return std::stoul(status.substr(status.find("\nvoluntary_ctxt_switches:") + 25));
  };
  for (int batch = 0; batch < 5; ++batch) {
    run_empty_jobs(200);
    ASSERT_TRUE(eventually([&, enough = sleeps() + 10] { return sleeps() > enough; }));
  }
  ::kill(recording.pid(), SIGINT);
  const Ran ran = recording.finish();
  EXPECT_THAT(ran.err, Not(HasSubstr("warning")));
  std::size_t runs = 0;
  for (std::size_t at = 0; (at = ran.out.find("\nrun,", at + 1)) != std::string::npos;) ++runs;
  EXPECT_EQ(runs, 1000U);
  EXPECT_GE(json_of({"trace", "--for", "50ms"})["otherData"]["length_us"], 50'000);
}

TEST_F(TraceCommand, CapturesAFailureForOperatorsAlone) {
  serve_traced("trace: {capture: {on_failure: true, before: 1h, after: 10ms, hold_off: 0}}");
  run_empty_jobs(12'000);
  EXPECT_THAT(refusal({"trace", "--capture", "latest"}), HasSubstr("has no capture"));
  EXPECT_EQ(call({"run", "false"}).exit_code, 1);
  ASSERT_TRUE(captures_reach(1));
  EXPECT_EQ(captures()[0]["trigger"], "failure");
  EXPECT_THAT(succeed({"trace", "--captures"}), HasSubstr("failure"));
  EXPECT_THAT(succeed({"trace", "--capture", "latest", "--format", "csv"}),
              AllOf(HasSubstr("job 12001 failed"), HasSubstr(",empty,"), HasSubstr(",false,")));
  EXPECT_THAT(refusal({"trace", "--capture", "2"}), HasSubstr("no capture 2"));
  EXPECT_THAT(call({"trace", "--captures"}, "ana").err, HasSubstr("only an operator"));
  EXPECT_THAT(call({"trace", "--capture", "1"}, "ana").err, HasSubstr("only an operator"));

  finish_daemon();
  restart();
  EXPECT_EQ(call({"run", "false"}).exit_code, 1);
  EXPECT_TRUE(captures_reach(2));
}

TEST_F(TraceCommand, CapturesALongWaitWhileItLasts) {
  serve_traced();
  const Future job = sleep_job(connect(), 100'000, 2000);
  ASSERT_TRUE(reaches("1", "running"));
  reload("trace: {capture: {wait_over: 100ms, after: 0, hold_off: 0}}");
  succeed({"drain", "--wait", "cpu"});
  ASSERT_TRUE(captures_reach(1));
  EXPECT_THAT(succeed({"trace", "--capture", "1"}), HasSubstr("job 1 had waited"));
  submit("true");
  ASSERT_TRUE(captures_reach(2));
  EXPECT_THAT(succeed({"trace", "--capture", "2"}), HasSubstr("job 2 had waited"));
}

TEST_F(TraceCommand, KeepsFewPeriodicCapturesAndOutlivesAFolderThatCannotBeWritten) {
  serve_traced("trace: {capture: {every: 100ms, keep: 2}}");
  ASSERT_TRUE(captures_reach(4));
  reload("");
  ASSERT_TRUE(eventually([&] { return captures().size() == 2; }));

  finish_daemon();
  std::filesystem::rename(path("state/traces"), path("kept"));
  write("state/traces", "in the way");
  configure("trace: {capture: {every: 100ms}}");
  restart();
  const std::string log = fmt::format("/proc/{}/fd/2", daemon_pid());
  EXPECT_TRUE(eventually([&] {
    return os::read_file(log, 1U << 20U).value().find("a capture was not kept") !=
           std::string::npos;
  }));
  expect_idle();
  std::filesystem::remove(path("state/traces"));
  EXPECT_TRUE(captures_reach(1));
}

TEST_F(TraceCommand, ReadsAMonitorsFolderWithoutADaemon) {
  const auto write_words = [&](const std::string& name, const std::vector<std::uint32_t>& words) {
    return write(name, {reinterpret_cast<const char*>(words.data()), 4 * words.size()});
  };
  const std::string con = write_words("con.bin", {2048, 1024, 100'000});
  const std::string sig = write_words("Sig.BIN", {0, 2, 10'000, 3, 30'000, 3});
  const Ran ran = cotenant({"trace", path(""), "--format", "csv", "--clock", "200", "--vref", "4",
                            "--gain", "50", "--shunt", "10,20", "--vdd", "1"});
  EXPECT_THAT(ran.out, AllOf(HasSubstr("run,0.000050000,0.000150000,,fpga,0,"),
                             HasSubstr("0.000500000,,,,,,PS,,4,W"), HasSubstr(",PL,,1,W")));
  EXPECT_THAT(ran.err, AllOf(HasSubstr("assumed: a ZCU102"), HasSubstr("200 MHz")));
  EXPECT_THAT(succeed({"trace", "--con", con, "--board", "kria", "--format", "csv"}),
              HasSubstr(",2.048,W"));
  EXPECT_EQ(events(json_of({"trace", sig}), "ph", "X").size(), 1U);
  EXPECT_THAT(refusal({"trace", "--con", sig, "--sig", con}),
              HasSubstr("Sig.BIN seems to be swapped"));
  EXPECT_THAT(refusal({"trace", "--con", con, "--channels", "3"}), HasSubstr("1 or 2 channels"));
}

}  // namespace
}  // namespace ct::test
