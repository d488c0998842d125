// What outlasts the daemon, a full disk and a damaged file.
#include <sched.h>
#include <sys/mount.h>
#include <sys/resource.h>

#include <csignal>
#include <filesystem>

#include "client/control.hpp"
#include "store/database.hpp"
#include "tests/tenants/fixture.hpp"
#include "wire/command_request.hpp"

namespace ct::test {
namespace {

namespace fs = std::filesystem;

class Durability : public TenantsTest {
 protected:
  void SetUp() override { serve_with("kill_after: 300ms"); }

  std::string refusal_to_serve() const {
    return refusal({"serve", "--no-gpu", "--state", path("state")});
  }

  // Leaves a process that has done all that it can to be missed.
  std::string submit_elusive() const {
    return submit(
        "echo ran >> count; (setsid sh -c 'trap \"\" TERM HUP; echo $$ > far; exec sleep 600' &); "
        "sleep 600",
        {"--slots", "2"});
  }
};

TEST_F(Durability, AfterAKillWaitingJobsRunAndTheRunningOneIsLostAndGone) {
  const std::string ended = submit("echo kept");
  succeed({"wait", ended});
  const std::string running = submit_elusive();
  const std::string check =
      fmt::format("! kill -0 {} && echo \"$PWD $COTENANT_JOB\" >> later", pid_in("far"));
  const std::string waiting = submit(check);
  const std::string after_waiting = submit(check, {"--after", waiting});
  const std::string after_lost = submit("touch never", {"--after", running});
  const std::string cancelled = submit("touch never");
  succeed({"cancel", cancelled});
  Background waiter = begin({"wait", after_waiting});
  Background attached = begin({"run", "touch", "never"});
  ASSERT_TRUE(eventually([&] { return json_of({"ps", "--json"}).size() == 5; }));
  // Its greeting is not enough: the waiter must have been served once.
  ASSERT_TRUE(eventually([&] {
    return os::read_file(fmt::format("/proc/{}/wchan", waiter.pid()), 99)
               .value_or("")
               .find("poll") != std::string::npos;
  }));

  kill_daemon();
  EXPECT_THAT(attached.finish(), testing::FieldsAre(125, "", HasSubstr("gone away")));
  restart();
  EXPECT_EQ(job(running)["state"], "lost");
  EXPECT_EQ(waiter.finish().exit_code, 0);
  EXPECT_TRUE(reaches(after_lost, "cancelled") && reaches(cancelled, "cancelled"));
  EXPECT_EQ(succeed({"logs", ended}), "kept\n");
  EXPECT_THAT(read("later"), testing::EndsWith(" " + after_waiting + "\n"));
  EXPECT_EQ(read("count") + read("never"), "ran\n(missing)");
  expect_idle();
}

TEST_F(Durability, AnOrphanIsFoundEvenIfAllThatMindedItWasKilled) {
  for (const char* cgroups : {"cgroups: true", "cgroups: false"}) {
    finish_daemon();
    serve_with(cgroups);
    fs::remove(path("far"));
    submit_elusive();
    const pid_t far = pid_in("far");
    std::vector<pid_t> minders = descendants_of(daemon_pid(), "cotenant-keeper");
    minders.insert(minders.end(),
                   {descendants_of(daemon_pid(), "cotenant-launch").at(0), daemon_pid()});
    for (const int signal : {SIGSTOP, SIGKILL}) {
      for (const pid_t pid : minders) ::kill(pid, signal);
    }
    kill_daemon();
    ASSERT_TRUE(is_running(far));
    restart();
    EXPECT_FALSE(is_running(far)) << cgroups;
  }
}

TEST_F(Durability, AKilledKeeperOrLauncherLosesOnlyWhatRan) {
  for (const char* victim : {"cotenant-keeper", "cotenant-launch"}) {
    fs::remove(path("far"));
    const std::string running = submit_elusive();
    const pid_t far = pid_in("far");
    const std::string next = submit(fmt::format("! grep -q 'State:.[^Z]' /proc/{}/status", far));
    for (const pid_t pid : descendants_of(daemon_pid(), victim)) ::kill(pid, SIGKILL);
    EXPECT_TRUE(reaches(running, "lost") && reaches(next, "done"))
        << victim << job(running) << job(next);
  }
  expect_idle();
}

TEST_F(Durability, AStopGivesJobsTheirGraceAndKeepsAccountsAndDrains) {
  succeed({"drain", "cpu:1"});
  const std::string running =
      submit(std::string("trap 'echo bye; exit' TERM; echo $$ > pid; ") + kStay);
  const std::string waiting = submit("true");
  pid_in("pid");
  const double used = json_of({"tenants", "--json"}).at(0)["slot_s"];
  EXPECT_EQ(finish_daemon().exit_code, 0);
  restart();
  EXPECT_TRUE(reaches(running, "lost") && reaches(waiting, "done"));
  EXPECT_THAT(call({"logs", running}).out, HasSubstr("bye"));
  EXPECT_GT(json_of({"tenants", "--json"}).at(0)["slot_s"], used);
  EXPECT_THAT(succeed({"devices"}), HasSubstr("cpu:1 is drained"));
}

TEST_F(Durability, ARequestThatIsSentAgainAddsNothing) {
  const std::string packed =
      wire::pack(wire::CommandRequest{.recipe = {{"true"}, {}, "/"}, .count = 3, .key = 1234});
  for (int attempt = 0; attempt < 2; ++attempt) {
    const auto control = client::Control::connect(path("socket"), "test").value();
    EXPECT_EQ(
        control->ask<wire::CommandSubmitted>(wire::SubmitCommand{}, packed).value().first.first,
        JobId{1});
    kill_daemon();
    restart();
  }
  EXPECT_EQ(json_of({"ps", "--all", "--json"}).size(), 3);
}

TEST_F(Durability, ASecondDaemonIsRefusedOnEitherTheSocketOrTheState) {
  EXPECT_THAT(refusal({"serve", "--no-gpu", "--state", path("other")}),
              HasSubstr("already serves"));
  EXPECT_THAT(call({"serve", "--no-gpu", "--state", path("state")}, "other.sock").err,
              HasSubstr("already uses the state"));
  expect_idle();
}

TEST_F(Durability, OnAFullDiskNothingIsAcknowledgedAndNothingIsLost) {
  finish_daemon();
  fs::remove_all(path("state"));
  fs::create_directory(path("state"));
  // A real one where this process may mount it, for itself alone. Else a limit on file sizes.
  const bool is_real = ::unshare(CLONE_NEWNS) == 0 &&
                       ::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0 &&
                       ::mount("tmpfs", path("state").c_str(), "tmpfs", 0, "size=1m") == 0;
  restart();
  const auto set_full = [&](bool full) {
    const rlimit limit{full ? 1 : RLIM_INFINITY, RLIM_INFINITY};
    if (!is_real) ::prlimit(daemon_pid(), RLIMIT_FSIZE, &limit, nullptr);
    if (is_real)
      call({"run", "sh", "-c", full ? "cat /dev/zero > state/filler" : "rm state/filler"});
  };
  const std::string running = submit(kStay);
  std::vector<std::string> accepted{submit("echo x >> count", {"--after", running})};
  ASSERT_TRUE(reaches(running, "running"));
  set_full(true);
  Ran ran;
  for (int i = 0; i < 2000 && ran.exit_code == 0; ++i) {
    ran = start({"submit", "--after", running, "sh", "-c", "echo x >> count"},
                {fmt::format("BULK={}{:9000}", i, "")}, {.folder = path("")})
              .finish();
    if (ran.exit_code == 0) accepted.push_back(ran.out);
  }
  EXPECT_THAT(ran,
              testing::FieldsAre(1, "", AllOf(HasSubstr("not accepted"), HasSubstr("state.db"))));
  EXPECT_EQ(succeed({"run", "echo", "attached"}), "attached\n");
  open_gate();
  set_full(false);
  accepted.insert(accepted.begin(), "wait");
  succeed(accepted);
  EXPECT_EQ(read("count").size(), 2 * (accepted.size() - 1));
  EXPECT_EQ(finish_daemon().exit_code, 0);
  if (is_real) ::umount2(path("state").c_str(), MNT_DETACH);
}

TEST_F(Durability, ADamagedStateIsRefusedAndLeftAsItIs) {
  succeed({"drain", "cpu"});
  submit("true", {"--array", "3000"});
  finish_daemon();
  const std::string whole = read("state/state.db");
  std::string scribbled = whole;
  scribbled.replace(whole.size() - 8192, 4096, 4096, 'x');
  for (const std::string& damaged :
       {whole.substr(0, whole.size() / 2), scribbled,
        std::string("not a database at all, just text"), std::string()}) {
    write("state/state.db", damaged);
    EXPECT_THAT(refusal_to_serve(),
                AllOf(HasSubstr("state.db is"), HasSubstr("Restore that file")));
    EXPECT_TRUE(read("state/state.db") == damaged);
  }
  fs::remove(path("state/state.db"));
  EXPECT_THAT(refusal_to_serve(), HasSubstr("is missing"));

  write("state/state.db", whole);
  ASSERT_TRUE(store::Database::open(path("state/state.db"))
                  .value()
                  ->run_script("PRAGMA user_version = 99"));
  EXPECT_THAT(refusal_to_serve(), HasSubstr("schema version 99"));
  write("state/state.db", whole);
  restart();
  EXPECT_EQ(json_of({"ps", "--json"}).size(), 3000);
}

TEST_F(Durability, ADamagedWriteAheadLogIsNotTakenForAnEmptyQueue) {
  succeed({"drain", "cpu"});
  finish_daemon();
  restart();
  submit("true", {"--array", "3"});
  kill_daemon();
  write("state/state.db-wal", read("state/state.db-wal").replace(0, 32, 32, '\0'));
  fs::remove(path("state/state.db-shm"));
  EXPECT_THAT(refusal_to_serve(), HasSubstr("jobs up to 3 were accepted"));
}

TEST_F(Durability, NothingIsAcceptedIntoADeletedDatabase) {
  fs::remove(path("state/state.db"));
  EXPECT_THAT(refusal({"submit", "true"}), HasSubstr("deleted"));
}

TEST_F(Durability, AJobThatNoLongerFitsSaysSoAndWaits) {
  succeed({"drain", "cpu:0"});
  const std::string wide = submit("true", {"--slots", "2"});
  finish_daemon();
  serve_with("cpu_slots: 1");
  EXPECT_EQ(job(wide)["cause"], "too_large");
}

TEST_F(Durability, TheStateOfSchemaVersion1OpensWhole) {
  finish_daemon();
  for (const auto& file : fs::directory_iterator(path("state"))) {
    if (file.path().filename().string().starts_with("state.db")) fs::remove(file);
  }
  std::string script =
      os::read_file(COTENANT_SOURCE_DIR "/tests/tenants/state-1.sql", 1U << 20U).value();
  script += fmt::format("UPDATE submissions SET uid = {}, gid = {};", ::geteuid(), ::getegid());
  ASSERT_TRUE(store::Database::open(path("state/state.db")).value()->run_script(script.c_str()));
  restart();
  succeed({"wait", "3-4"});
  EXPECT_EQ(succeed({"logs", "4"}), "hello 7 /\n");
  EXPECT_EQ(job("1")["exit_code"], 3);
  EXPECT_EQ(job("2")["state"], "lost");
  EXPECT_EQ(job("4")["name"], "greet");
  EXPECT_THAT(succeed({"devices"}), HasSubstr("cpu:1 is drained"));
  EXPECT_GE(json_of({"tenants", "--json"}).at(0)["slot_s"], 90);
  EXPECT_EQ(submit("true"), "10");
}

}  // namespace
}  // namespace ct::test
