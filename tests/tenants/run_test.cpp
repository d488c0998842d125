// `cotenant run`.
#include <fcntl.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <termios.h>

#include <csignal>

#include "os/process.hpp"
#include "tests/tenants/fixture.hpp"

namespace ct::test {
namespace {

class Run : public TenantsTest {
 protected:
  void SetUp() override { serve_with("kill_after: 300ms"); }

  Json last_job() const { return json_of({"ps", "--all", "--json"}).back(); }
  bool enforces(const std::string& words) const {
    return json_of({"devices", "--json"}).back()["enforced"].dump().find(words) !=
           std::string::npos;
  }
};

TEST_F(Run, HasItsCallersStreamsFolderEnvironmentAndExitCode) {
  const os::Fd input(::open(write("input", "from stdin\n").c_str(), O_RDONLY));
  const mode_t usual = ::umask(027);
  const Ran ran =
      start({"run", "--", "sh", "-c",
             "cat; pwd; echo \"$GREETING $COTENANT_JOB\"; umask; echo oops >&2; exit 42"},
            {"GREETING=a 'b' $c"}, {.folder = path("state"), .input = input.get()})
          .finish();
  ::umask(usual);
  EXPECT_EQ(ran.out, "from stdin\n" + path("state") + "\na 'b' $c 1\n0027\n");
  EXPECT_EQ(ran.err, "oops\n");
  EXPECT_EQ(ran.exit_code, 42);
  EXPECT_EQ(last_job()["state"], "failed");
  EXPECT_EQ(last_job()["exit_code"], 42);
}

TEST_F(Run, ArgumentsStayExactlyAsTheyAre) {
  EXPECT_EQ(succeed({"run", "--priority", "-3", "printf", "<%s>", "--slots", "", "[a,b]", "--",
                     "%%", "$(id); \"\n", "\xff"}),
            "<--slots><><[a,b]><--><%%><$(id); \"\n><\xff>");
  EXPECT_EQ(last_job()["priority"], -3);
}

TEST_F(Run, ItsOwnFailuresHaveTheirOwnCodes) {
  write("plain", "");
  const auto fails = [&](const Arguments& arguments, int code, const std::string& words) {
    const Ran ran = call(arguments);
    EXPECT_EQ(ran.exit_code, code) << ran.err;
    EXPECT_THAT(ran.err, HasSubstr(words));
  };
  fails({"run", "no-such-program"}, 127, "cannot run 'no-such-program'");
  fails({"run", "./plain"}, 126, "Permission denied");
  ::chmod(write("windows", "#!/bin/sh\r\ntrue\r\n").c_str(), 0755);
  fails({"run", "./windows"}, 126, "CRLF");
  fails({"run", "sh", "-c", "kill -SEGV $$"}, 139, "SIGSEGV");
  fails({"run", "--time", "100ms", "sleep", "60"}, 124, "time limit of 0.1 s");
  fails({"run", "--slots", "3", "true"}, 125, "cpu has 2");
  fails({"run", "--slots", "0", "true"}, 125, "at least 1");
  fails({"run", "--memory", "900TiB", "true"}, 125, "at most that much");
  fails({"run", "--time", "soon", "true"}, 125, "--time is 'soon'");
  fails({"run", "--on", "tpu", "true"}, 125, "choose from cpu");
  fails({"run", "--name", "a b", "true"}, 125, "cannot name a job");
  fails({"run"}, 125, "name a program");
  fails({"run", "--slot", "2", "true"}, 2, "--slot");
  expect_idle();
}

TEST_F(Run, IsConfinedToItsCores) {
  cpu_set_t allowed;
  ::sched_getaffinity(0, sizeof allowed, &allowed);
  if (CPU_COUNT(&allowed) < 2) GTEST_SKIP() << "needs two cores";
  EXPECT_EQ(succeed({"run", "nproc"}), "1\n");
  EXPECT_EQ(succeed({"run", "--slots", "2", "nproc"}), "2\n");
  // `devices` must not claim more than holds, nor less.
  EXPECT_EQ(succeed({"run", "taskset", "ffffffffffff", "nproc"}) == "1\n", enforces("cpuset"));
}

TEST_F(Run, WithoutCgroupsHasAffinityAndSaysSo) {
  finish_daemon();
  serve_with("cgroups: false");
  EXPECT_EQ(succeed({"run", "nproc"}), "1\n");
  EXPECT_TRUE(enforces("cores, by affinity") && !enforces("memory"));
}

TEST_F(Run, BeyondItsMemoryIsKilledWhereDevicesSaysSo) {
  const Ran ran = call(
      {"run", "--memory", "20MiB", "dd", "if=/dev/zero", "of=/dev/null", "bs=100M", "count=1"});
  EXPECT_EQ(ran.err.find("memory limit of 20 MiB") != std::string::npos, enforces("memory"))
      << ran.err;
  EXPECT_EQ(ran.exit_code, enforces("memory") ? 137 : 0);
}

TEST_F(Run, CtrlCReachesTheProgramWhichMayHandleIt) {
  Background handles = begin(
      {"run", "sh", "-c", std::string("trap 'echo caught; exit 0' INT; echo $$ > pid; ") + kStay});
  pid_in("pid");
  ::kill(handles.pid(), SIGINT);
  EXPECT_THAT(handles.finish(), testing::FieldsAre(0, "caught\n", ""));

  Background dies = begin({"run", "sh", "-c", "echo $$ > pid2; exec sleep 60"});
  pid_in("pid2");
  ::kill(dies.pid(), SIGINT);
  EXPECT_THAT(dies.finish().exit_code, testing::AnyOf(130, -1))
      << "on a terminal, it dies of SIGINT";
  EXPECT_EQ(last_job()["state"], "cancelled");
}

TEST_F(Run, ThatIsCancelledNeverSeemsToHaveSucceeded) {
  const std::string script =
      std::string("trap 'exit 0' TERM; echo $$ > pid$COTENANT_JOB; ") + kStay;
  Background by_command = begin({"run", "sh", "-c", script});
  pid_in("pid1");
  succeed({"cancel", "1"});
  EXPECT_THAT(by_command.finish(), testing::FieldsAre(125, "", HasSubstr("cancelled it")));
  Background by_signal = begin({"run", "sh", "-c", script});
  pid_in("pid2");
  ::kill(by_signal.pid(), SIGTERM);
  EXPECT_EQ(by_signal.finish().exit_code, 143);
}

TEST_F(Run, CtrlCWhileItWaitsCancelsIt) {
  submit(kStay, {"--slots", "2"});
  Background waits = begin({"run", "touch", "ran"});
  ASSERT_TRUE(eventually([&] { return json_of({"ps", "--json"}).size() == 2; }));
  ::kill(waits.pid(), SIGINT);
  EXPECT_THAT(waits.finish().exit_code, testing::AnyOf(130, -1));
  open_gate();
  expect_idle();
  EXPECT_EQ(read("ran"), "(missing)");
}

TEST_F(Run, AKilledCallerTakesAllDescendantsAlongBeforeTheSlotIsFree) {
  const Footprint before = resting_footprint();
  Background caller =
      begin({"run", "--slots", "2", "sh", "-c",
             "trap '' TERM; (setsid sh -c 'echo $$ > far; exec env -i sleep 600' &); sleep 600"});
  const pid_t far = pid_in("far");
  const std::string next = submit(fmt::format("! kill -0 {}", far));
  ::kill(caller.pid(), SIGKILL);
  caller.finish();
  EXPECT_TRUE(reaches(next, "done"));
  EXPECT_TRUE(eventually([&] { return resting_footprint() == before; }));
}

TEST_F(Run, WhatAProgramLeavesBehindIsEnded) {
  EXPECT_EQ(call({"run", "sh", "-c", "setsid sleep 600 & echo $! > left"}).exit_code, 0);
  EXPECT_FALSE(is_running(pid_in("left")));
}

TEST_F(Run, AnInteractiveProgramGetsATerminalOfItsOwn) {
  const os::Fd keyboard(::posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK));
  ASSERT_EQ(::unlockpt(keyboard.get()), 0);
  const winsize size{33, 111};
  ::ioctl(keyboard.get(), TIOCSWINSZ, &size);
  const os::Fd terminal(::open(::ptsname(keyboard.get()), O_RDWR | O_NOCTTY));
  const pid_t pid =
      os::spawn({.argv = {"setsid", "--ctty", beside_tests("cotenant"), "run", "sh", "-i"},
                 .fds = {{0, terminal.get()}, {1, terminal.get()}, {2, terminal.get()}},
                 .environment = {"COTENANT_SOCKET=" + path("socket"), "PS1=ready>"}})
          .value();
  std::string screen;
  const auto shows = [&](const std::string& text) {
    return eventually([&] {
      std::array<char, 256> bytes{};
      screen.append(bytes.data(),
                    std::max<ssize_t>(::read(keyboard.get(), bytes.data(), bytes.size()), 0));
      return screen.find(text) != std::string::npos;
    });
  };
  const auto type = [&](std::string_view keys) {
    ASSERT_TRUE(os::write_all(keyboard.get(), keys));
  };
  ASSERT_TRUE(shows("ready>")) << screen;
  type("stty size < /dev/tty; sh -c 'echo as$((1+1))leep; exec sleep 600'\n");
  ASSERT_TRUE(shows("33 111") && shows("as2leep")) << screen;
  screen.clear();
  type("\x03");
  ASSERT_TRUE(shows("ready>")) << screen;
  type("exit 5\n");
  EXPECT_EQ(WEXITSTATUS(os::wait_for_exit(pid).value()), 5) << screen;
  termios settings{};
  ::tcgetattr(terminal.get(), &settings);
  EXPECT_NE(settings.c_lflag & ECHO, 0U) << "the caller's terminal is as it was";
}

}  // namespace
}  // namespace ct::test
