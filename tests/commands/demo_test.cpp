#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>
#include <filesystem>

#include "tests/commands/fixture.hpp"

namespace ct::test {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

class Demo : public CommandTest {
 protected:
  // Whatever outlives the demo becomes this process's child, and its folder goes under $TMPDIR.
  Background start_demo(const std::vector<std::string>& arguments) const {
    ::prctl(PR_SET_CHILD_SUBREAPER, 1);
    fs::create_directory(path("tmp"));
    return start(arguments, {"TMPDIR=" + path("tmp")});
  }

  bool has_run_a_job() const {
    const fs::directory_iterator folder(path("tmp"));
    if (folder == fs::directory_iterator()) return false;
    const std::string socket = folder->path() / "socket";
    return start({"ps", "--all"}, {"COTENANT_SOCKET=" + socket}).finish().out.find("done") !=
           std::string::npos;
  }

  void expect_nothing_left() const {
    EXPECT_TRUE(fs::is_empty(path("tmp")));
    EXPECT_TRUE(eventually([] { return ::waitpid(-1, nullptr, WNOHANG) < 0; }));
  }
};

TEST_F(Demo, VerifiesEveryJobUnderEachPolicy) {
  const Ran ran = start_demo({"demo", "--json"}).finish();
  ASSERT_EQ(ran.exit_code, 0) << ran.err;
  const Json report = Json::parse(ran.out);
  EXPECT_GE(report["jobs"], 400);
  EXPECT_EQ(report["verified"], report["jobs"]);
  EXPECT_FALSE(report["learned"].empty());
  std::vector<std::string> policies;
  for (const Json& entry : report["policies"]) {
    policies.push_back(entry["policy"]);
    EXPECT_EQ(entry["makespan_runs_s"].size(), report["policies"][0]["makespan_runs_s"].size());
  }
  EXPECT_THAT(policies, ElementsAre("planner", "fcfs-random", "serial", "one-slot"));
  expect_nothing_left();
}

TEST_F(Demo, ReportsToAReader) {
  const Ran ran = start_demo({"demo", "--on", "cpu", "--seed", "7"}).finish();
  ASSERT_EQ(ran.exit_code, 0) << ran.err;
  EXPECT_THAT(ran.out, AllOf(HasSubstr("cpu: "), HasSubstr("verified"), HasSubstr("triad"),
                             HasSubstr("fcfs-random")));
}

TEST_F(Demo, CleansUpWhenInterrupted) {
  Background demo = start_demo({"demo"});
  ASSERT_TRUE(eventually([&] { return has_run_a_job(); }));
  // Again and again, as `timeout` or an impatient user does.
  EXPECT_TRUE(
      eventually([&] { return ::kill(demo.pid(), SIGTERM) == 0 && !is_running(demo.pid()); }));
  const Ran ran = demo.finish();
  EXPECT_NE(ran.exit_code, 0);
  EXPECT_EQ(ran.out, "");
  expect_nothing_left();
}

TEST_F(Demo, RefusesAnUnknownDevice) {
  const Ran ran = start_demo({"demo", "--on", "tpu", "--json"}).finish();
  EXPECT_EQ(ran.exit_code, 1);
  EXPECT_EQ(ran.out, "");
  EXPECT_THAT(ran.err, HasSubstr("no device 'tpu'"));
  expect_nothing_left();
}

}  // namespace
}  // namespace ct::test
