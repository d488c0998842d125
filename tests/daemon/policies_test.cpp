// Changing the policy of a daemon that has work, and policies that are programs.
#include <csignal>
#include <filesystem>

#include "tests/daemon/fixture.hpp"

namespace ct::test {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::Each;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr const char* kExample =
    "exec:'" COTENANT_SOURCE_DIR "/examples/policies/shortest_first.py'";

class Policies : public DaemonTest {
 protected:
  // A program that records its process id, answers the hello, and goes on in the test's folder.
  std::string script(const std::string& body) const {
    const std::string head = "cd '" + path("") + "'; echo $$ >pid; read -r line; echo {}\n";
    return "exec:sh '" + write("policy.sh", head + body) + "'";
  }

  pid_t script_pid() const { return std::stoi(read("pid")); }
  static bool is_collected(pid_t pid) {
    return eventually([&] { return ::kill(pid, 0) != 0; });
  }

  std::string daemon_log() const { return read("command1.err"); }

  void expect_a_fallback_after(const std::string& words) const {
    expect_healthy();
    EXPECT_TRUE(eventually([&] { return !ask("policy")["failure"].is_null(); }));
    const Ran shown = cotenant({"policy"});
    EXPECT_EQ(shown.out, "one-slot\n");
    EXPECT_THAT(shown.err, AllOf(HasSubstr("policy.sh"), HasSubstr(words)));
    EXPECT_THAT(daemon_log(), HasSubstr(words));
    EXPECT_TRUE(is_collected(script_pid()));
  }
};

TEST_F(Policies, SwitchAmongAllWhileJobsRunAndWait) {
  const Gated resident(connect());
  std::vector<std::pair<Counts, Future>> jobs;
  for (const char* spec : {"backfill", kExample, "sjf", "crow", kExample, kExample, "fcfs-random",
                           "crow:fitness=printed", "serial", "one-slot", "planner", kExample}) {
    for (const std::uint32_t replicas : {0U, 1U, 2U}) {
      Counts counts = client().buffer<std::uint32_t>(20);
      Future job = client().kernel("slow_count").with({.replicas = replicas})(500U, counts);
      jobs.emplace_back(std::move(counts), std::move(job));
    }
    EXPECT_EQ(succeed({"policy", spec}), std::string(spec) + "\n");
  }
  EXPECT_FALSE(resident.job.ready());
  resident.open();
  for (const auto& [counts, job] : jobs) {
    job.get();
    EXPECT_THAT(counts.span(), Each(1U));
  }
  expect_healthy();
  EXPECT_EQ(ask("policy")["policy"], kExample) << daemon_log();
}

TEST_F(Policies, AProgramSeesNamesAndDeadlinesAndTheDaemonDoesNotWaitForIt) {
  succeed({"policy", script(R"(read -r line; echo "$line" >view
until test -e go; do sleep 0.01; done
echo '{"slots":{"1":2}}'
while read -r line; do echo {}; done)")});
  const Numbers gate = client().buffer<std::int32_t>(1);
  gate[0] = 1;
  const Future job =
      client().kernel("busy").with({.groups = 1'000'000, .priority = 3, .deadline = 1h})(gate);
  ASSERT_TRUE(eventually([&] { return read("view").ends_with('\n'); }));
  const Json seen = Json::parse(read("view"))["jobs"].at(0);
  const Json listed = ask("jobs").at(0);
  EXPECT_EQ(listed["state"], "waiting");
  EXPECT_NEAR(listed["deadline_s"].get<double>(), 3600, 1e-6);
  EXPECT_NEAR(seen["deadline_in_s"].get<double>() + seen["age_s"].get<double>(), 3600, 1e-3);
  for (const char* field : {"id", "kernel", "tenant", "priority"})
    EXPECT_EQ(seen[field], listed[field]);
  write("go", "");
  EXPECT_TRUE(comes_to("busy", "running", 2));
  job.cancel();
  EXPECT_TRUE(ask("policy")["failure"].is_null());
}

TEST_F(Policies, AnIllegalPlanIsNamedAndTheLastBuiltInTakesOver) {
  succeed({"policy", "one-slot"});
  succeed({"policy", script(R"(while read -r line; do echo '{"slots":{"1":99}}'; done)")});
  expect_a_fallback_after("illegal plan: job 1 gets 99 slots, and the device has 2");
  EXPECT_EQ(cotenant({"policy", "serial"}).err, "");
}

TEST_F(Policies, ADeathIsNoticedEvenAtRest) {
  succeed({"policy", "one-slot"});
  succeed({"policy", script("sleep 1000 & echo $! >child; wait")});
  ASSERT_TRUE(eventually([&] { return read("child").ends_with('\n'); }));
  ::kill(script_pid(), SIGTERM);
  expect_a_fallback_after("was killed by SIGTERM");
  EXPECT_TRUE(eventually([&] { return !is_running(std::stoi(read("child"))); }));
}

TEST_F(Policies, AProgramThatCannotStartChangesNothing) {
  succeed({"policy", "sjf"});
  EXPECT_THAT(refusal({"policy", "exec:" + path("absent")}), HasSubstr("absent does not exist"));
  EXPECT_THAT(refusal({"policy", "exec:sh -c 'echo oops >&2; exit 4'"}), HasSubstr("status 4"));
  EXPECT_THAT(daemon_log(), HasSubstr("oops"));
  EXPECT_THAT(refusal({"policy", "crow:crows=0"}), HasSubstr("from 1 to"));
  EXPECT_EQ(succeed({"policy"}), "sjf\n");
  const Ran second = start({"up", "--state", path("other"), "--no-gpu", "--policy", "exec:false"},
                           {"COTENANT_SOCKET=" + path("other-socket")})
                         .finish();
  EXPECT_EQ(second.exit_code, 1);
  EXPECT_THAT(second.err, HasSubstr("exec:false exited with status 1"));
}

TEST_F(Policies, ARelativePathIsTheCallers) {
  namespace fs = std::filesystem;
  fs::copy_file(COTENANT_SOURCE_DIR "/examples/policies/shortest_first.py", path("mine.py"));
  const fs::path before = fs::current_path();
  fs::current_path(path(""));
  for (const char* spec : {"exec:./mine.py", "exec:mine.py", "exec:python3 mine.py"}) {
    succeed({"policy", spec});
  }
  fs::current_path(before);
  expect_healthy();
  EXPECT_EQ(ask("policy")["policy"], "exec:python3 mine.py");
}

TEST_F(Policies, AStubbornProgramOutlivesNeitherASwitchNorTheDaemon) {
  const std::string stubborn = script("trap '' TERM HUP; while :; do sleep 1; done");
  const std::size_t descriptors = footprint_of(daemon_pid()).descriptors;
  succeed({"policy", stubborn});
  succeed({"policy", "serial"});
  EXPECT_TRUE(is_collected(script_pid()));
  EXPECT_TRUE(eventually([&] { return footprint_of(daemon_pid()).descriptors <= descriptors; }));
  succeed({"policy", stubborn});
  succeed({"down"});
  EXPECT_FALSE(is_running(script_pid()));

  serve({"--cpu-slots", "1", "--no-gpu", "--policy", stubborn});
  kill_daemon();
  EXPECT_TRUE(eventually([&] { return !is_running(script_pid()); }));
}

TEST_F(Policies, SettingsForPowerSayThatTheyHaveNoEffect) {
  EXPECT_EQ(cotenant({"policy", "--objective", "response"}).err, "");
  EXPECT_THAT(refusal({"policy", "sjf", "--power-cap", "90"}), HasSubstr("of the planner"));
  const Ran set = cotenant({"policy", "--objective", "energy", "--power-cap", "90"});
  EXPECT_EQ(set.out, "planner:objective=energy:power_cap=90\n");
  const auto warns = HasSubstr("the energy objective and the power cap have no effect");
  EXPECT_THAT(set.err, warns);
  EXPECT_THAT(daemon_log(), warns);
}

TEST_F(Policies, ADeadlineInThePastIsRefused) {
  const auto submit = [&](std::chrono::nanoseconds deadline) {
    return failure_of([&] { client().kernel("empty").with({.deadline = deadline})().get(); });
  };
  EXPECT_THAT(submit(-1ns), fails_with(COTENANT_INVALID, "deadline is -1 ns"));
  EXPECT_THAT(submit(std::chrono::nanoseconds::max()), fails_with(COTENANT_INVALID, "at most"));
  EXPECT_EQ(submit(1ns).status, COTENANT_OK) << "a late job still runs";
}

}  // namespace
}  // namespace ct::test
