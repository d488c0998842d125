// Kernels that crash or hang, and clients, workers and daemons that die.
#include <csignal>
#include <thread>

#include "os/fd.hpp"
#include "tests/daemon/fixture.hpp"

namespace ct::test {
namespace {

using testing::Each;
using testing::HasSubstr;

class Faults : public DaemonTest {
  void SetUp() override { serve({"--cpu-slots", "3", "--no-gpu"}); }
};

struct Crash {
  Misbehaviour how;
  const char* words;
};

class Crashes : public Faults, public testing::WithParamInterface<Crash> {
 protected:
  // Only one of its groups misbehaves.
  Future submit_culprit() const {
    const Numbers how = client().buffer<std::int32_t>(50);
    how[20] = GetParam().how;
    return client().kernel("misbehave")(how, 42, client().buffer<std::int32_t>(50));
  }
};

TEST_P(Crashes, FailTheirOwnJobOnly) {
  const Gated other_client(connect());
  const Numbers gate = client().buffer<std::int32_t>(1);
  gate[0] = 1;
  const Future same_client = client().kernel("busy").with({.groups = 3000, .replicas = 1})(gate);
  const Future culprit = submit_culprit();
  // Suspects may have to run alone, which they cannot while that slot is held.
  culprit.wait_for(std::chrono::milliseconds(100));
  other_client.open();
  live(gate) = 0;
  EXPECT_THAT(failure_of(culprit), fails_with(COTENANT_KERNEL_FAILED, GetParam().words));
  same_client.get();
  other_client.job.get();
  EXPECT_TRUE(is_running(other_client.entered[0]));
  expect_healthy();
}

INSTANTIATE_TEST_SUITE_P(, Crashes,
                         testing::Values(Crash{kWildWrite, "SIGSEGV"}, Crash{kAbort, "SIGABRT"},
                                         Crash{kExit, "called exit()"},
                                         Crash{kQuickExit, "status 7"},
                                         Crash{kOverflowStack, "SIGSEGV"},
                                         Crash{kCrashInOwnThread, "crashed its worker"},
                                         Crash{kRefuse, "code 42"}),
                         [](const auto& test) { return std::to_string(test.index); });

TEST_F(Faults, ANeighboursInPlaceGroupsRunExactlyOnceAcrossCrashes) {
  const Counts counts = client().buffer<std::uint32_t>(3000);
  const Future neighbour = client().kernel("slow_count")(300U, counts);
  const Numbers done = client().buffer<std::int32_t>(1);
  for (int crash = 0; crash < 5; ++crash) {
    EXPECT_EQ(failure_of(client().kernel("misbehave")(+kWildWrite, 0, done)).status,
              COTENANT_KERNEL_FAILED);
  }
  neighbour.get();
  EXPECT_EQ(std::count(counts.begin(), counts.end(), 1U), counts.size());
}

TEST_F(Faults, AnExitIsReportedAtOnceAndLeavesANeighboursLibraryAlive) {
  const Gated neighbour(client(), "gated_in_place");
  const Numbers done = client().buffer<std::int32_t>(1);
  EXPECT_THAT(failure_of(client().kernel("misbehave")(+kExit, 0, done)),
              fails_with(COTENANT_KERNEL_FAILED, "exit()"));
  EXPECT_EQ(ask("devices")[0]["free"], 2);
  neighbour.open();
  neighbour.job.get();
}

TEST_F(Faults, AKilledWorkersJobRunsAgainUnlessItsDataIsSpoilt) {
  const Gated repeatable(client());
  const Gated in_place(client(), "gated_in_place");
  const pid_t worker = live(repeatable.entered);
  ::kill(worker, SIGKILL);
  EXPECT_THAT(failure_of(in_place.job), fails_with(COTENANT_DEVICE_LOST, "undefined"));
  repeatable.open();
  repeatable.job.get();
  EXPECT_NE(repeatable.entered[0], worker);
  expect_healthy();
}

TEST_F(Faults, AJobThatOutlivesNoWorkerIsGivenUp) {
  const Gated doomed(client());
  for (int attempt = 0; attempt < 3; ++attempt) {
    pid_t worker = 0;
    ASSERT_TRUE(eventually([&] { return (worker = live(doomed.entered).exchange(0)) != 0; }));
    ::kill(worker, SIGKILL);
  }
  EXPECT_THAT(failure_of(doomed.job), fails_with(COTENANT_KERNEL_FAILED, "3 times"));
}

TEST_F(Faults, CancellingAHangingKernelKillsItAndSparesItsNeighbour) {
  const Gated hanging(client());
  const Gated neighbour(client());
  hanging.job.cancel();
  EXPECT_EQ(failure_of(hanging.job).status, COTENANT_CANCELLED);
  EXPECT_FALSE(is_running(hanging.entered[0]));
  neighbour.open();
  neighbour.job.get();
  expect_healthy();
}

TEST_F(Faults, AKilledClientGivesEverythingBack) {
  const Footprint before = footprint_of(daemon_pid());
  ChildProcess victim([&] {
    const Client tenant = connect();
    const Gated hanging(tenant);
    const auto large = tenant.buffer<char>(64U << 20U);
    for (int i = 0; i < 100; ++i) tenant.kernel("busy").with({.groups = 1'000'000})(hanging.gate);
    return ::pause();
  });
  ASSERT_TRUE(eventually([&] { return ask("jobs").size() == 101; }));
  EXPECT_NE(footprint_of(daemon_pid()), before);
  victim.kill();
  EXPECT_TRUE(shrinks_to(daemon_pid(), before));
  for (const Json& job : ask("all-jobs")) EXPECT_EQ(job["state"], "cancelled");
  expect_healthy();
}

TEST_F(Faults, AClientIsMissedEvenIfItsChildKeepsTheSocket) {
  auto lifeline = os::make_pipe().value();
  ChildProcess victim([&] {
    lifeline.second = {};
    const Gated hanging(connect());
    if (::fork() == 0) os::read_to_end(lifeline.first);
    std::_Exit(0);
    return 0;
  });
  EXPECT_EQ(victim.finish(), 0);
  expect_healthy();
}

TEST_F(Faults, DestroyedBuffersLeaveTheDaemonAndTheWorker) {
  const Numbers facts = client().buffer<std::int32_t>(4);
  client().kernel("whereabouts")(facts).get();
  client().kernel("add")(1U, facts.slice(0, 1)).get();  // loading it maps memory too
  const Footprint daemon = footprint_of(daemon_pid());
  const Footprint worker = footprint_of(facts[kPid]);
  {
    const Counts large = client().buffer<std::uint32_t>(100U << 20U);
    client().kernel("add")(1U, large.slice(0, 8)).get();
    EXPECT_NE(footprint_of(facts[kPid]), worker);
  }
  EXPECT_TRUE(shrinks_to(daemon_pid(), daemon));
  EXPECT_TRUE(shrinks_to(facts[kPid], worker));
}

TEST_F(Faults, AKilledDaemonTakesItsWorkersAlongAndCanBeReplaced) {
  EXPECT_THAT(refusal({"serve", "--state", path("state")}), HasSubstr("already serves"));
  const Gated held(client());
  const cotenant::Kernel empty = client().kernel("empty");
  kill_daemon();
  EXPECT_THAT(failure_of(held.job), fails_with(COTENANT_NO_DAEMON, "`cotenant up`"));
  EXPECT_EQ(failure_of([&] { empty(); }).status, COTENANT_NO_DAEMON);
  EXPECT_EQ(failure_of([&] { client().kernel("add"); }).status, COTENANT_NO_DAEMON);
  EXPECT_TRUE(eventually([&] { return !is_running(held.entered[0]); }));
  EXPECT_THAT(failure_of([&] { connect(); }), fails_with(COTENANT_NO_DAEMON, "`cotenant up`"));

  start_daemon({"--no-gpu"});
  const Client again = connect();
  const Counts counts = again.buffer<std::uint32_t>(3);
  again.kernel("add")(2U, counts).get();
  EXPECT_THAT(counts.span(), Each(2U)) << "the added kernel was stored";
  empty().get();
}

TEST_F(Faults, AClientKeepsItsBuffersAndKernelsThroughRestarts) {
  const cotenant::Kernel add = client().kernel("add");
  const cotenant::Kernel removed = client().kernel("whereabouts");
  const Counts few = client().buffer<std::uint32_t>(4);
  const Counts many = client().buffer<std::uint32_t>(5000);
  const Numbers resident = client().buffer_on<std::int32_t>("cpu", 4);
  succeed({"kernel", "remove", "whereabouts"});
  for (int restart = 0; restart < 3; ++restart) {
    for (int call = 0; call < 20; ++call) add(1U, few).get();
    add(1U, many).get();
    kill_daemon();
    start_daemon({"--cpu-slots", "2", "--no-gpu"});
  }
  EXPECT_THAT(few.span(), Each(60U));
  EXPECT_THAT(many.span(), Each(3U));
  add(1U, few).get();
  EXPECT_THAT(failure_of([&] { removed(few); }), fails_with(COTENANT_NOT_FOUND, "find it again"));
  EXPECT_THAT(failure_of([&] { add(1U, resident); }),
              fails_with(COTENANT_DEVICE_LOST, "create it again"));
  expect_healthy();
}

TEST_F(Faults, ManyThreadsOfOneClientComeThroughARestart) {
  std::atomic<bool> restarted = false;
  std::vector<std::jthread> threads;
  for (const std::size_t count : {4, 4, 100, 100}) {
    threads.emplace_back([&, count] {
      for (int after = 0; after < 50;) {
        const bool must_succeed = restarted;
        const Failure failure = failure_of([&] {
          const Counts counts = client().buffer<std::uint32_t>(count);
          client().kernel("add")(7U, counts).get();
          // A worker of the old daemon may still write to a buffer that was let go.
          EXPECT_TRUE(!must_succeed || counts[count - 1] == 7U);
        });
        EXPECT_TRUE(failure.status == COTENANT_OK ||
                    (!must_succeed && failure.status == COTENANT_NO_DAEMON))
            << failure.message;
        after += must_succeed ? 1 : 0;
      }
    });
  }
  EXPECT_TRUE(eventually([&] { return json_of({"ps", "--all", "--json"}).size() > 10; }));
  kill_daemon();
  start_daemon({"--cpu-slots", "2", "--no-gpu"});
  restarted = true;
}

}  // namespace
}  // namespace ct::test
