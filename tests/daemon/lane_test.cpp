// The leased path. A call that took it has the id 0.
#include <csignal>
#include <thread>

#include "tests/daemon/fixture.hpp"

namespace ct::test {
namespace {

using namespace std::chrono_literals;

class Lane : public DaemonTest {
 protected:
  // Repeats a quick call until it goes by the lane.
  static void warm_up(const std::function<Future()>& call) {
    ASSERT_TRUE(eventually([&] {
      for (int i = 0; i < 100; ++i) call().get();
      return call().get().id == 0;
    }));
  }

  // A job that is in its group on the lane.
  Gated enter_lane(const std::string& kernel) const {
    const cotenant::Kernel gated = client().kernel(kernel);
    const Numbers entered = client().buffer<std::int32_t>(1);
    warm_up([&] { return gated(0, entered); });
    Gated held(client(), kernel);
    EXPECT_TRUE(ask("jobs").at(0)["kernel"].is_null());
    return held;
  }
};

TEST_F(Lane, CarriesEachOfManyCallsOnce) {
  const cotenant::Kernel add = client().kernel("add");
  const Counts counts = client().buffer<std::uint32_t>(50'000);
  warm_up([&] { return add(0U, counts.slice(0, 1)); });
  std::vector<Future> calls;
  for (std::uint32_t i = 0; i < counts.size(); ++i) {
    calls.push_back(add(i, counts.slice(i, 1)));
    if (i % 10'000 == 0) std::this_thread::sleep_for(5ms);  // lets the lease lapse
  }
  std::size_t leased = 0;
  for (std::uint32_t i = 0; i < counts.size(); ++i) {
    leased += calls[i].get().id == 0 ? 1 : 0;
    ASSERT_EQ(counts[i], i);
  }
  EXPECT_GT(leased, 0U);
  expect_healthy();
}

TEST_F(Lane, SeesBuffersAndKernelsThatCameAfterItsLease) {
  const Counts first = client().buffer<std::uint32_t>(1);
  for (std::size_t round = 1; round <= 3; ++round) {
    client().add_kernels(test_kernels() + std::string(round, '\0'));  // new code, by its hash
    const cotenant::Kernel add = client().kernel("add");
    warm_up([&] { return add(0U, first); });
    const Counts in_new_arena = client().buffer<std::uint32_t>(round << 22U);
    add(9U, in_new_arena.slice(5, 1)).get();
    EXPECT_EQ(in_new_arena[5], 9U);
  }
}

TEST_F(Lane, IsLeftByCallsThatTurnSlowOrAskNotToUseIt) {
  const cotenant::Kernel empty = client().kernel("empty");
  warm_up([&] { return empty(); });
  EXPECT_NE(empty.with({.priority = 1})().get().id, 0U);
  EXPECT_NE(empty.with({.deadline = std::chrono::seconds(1)})().get().id, 0U);
  EXPECT_NE(empty.with({.groups = 2})().get().id, 0U);
  const cotenant::Kernel fed = connect(true).kernel("empty");
  for (int i = 0; i < 50; ++i) ASSERT_NE(fed().get().id, 0U);

  const cotenant::Kernel spin = client().kernel("spin");
  const auto result = client().buffer<std::uint64_t>(1);
  warm_up([&] { return spin(1U, result); });
  for (int i = 0; i < 8; ++i) spin(1U << 22U, result).get();
  EXPECT_NE(spin(1U << 22U, result).get().id, 0U);
}

TEST_F(Lane, ACrashFailsOneCallAndThoseBehindItRunInANewWorker) {
  const cotenant::Kernel misbehave = client().kernel("misbehave");
  const Numbers done = client().buffer<std::int32_t>(100);
  warm_up([&] { return misbehave(+kBehave, 0, done.slice(0, 1)); });
  std::vector<Future> calls;
  for (std::size_t i = 0; i < done.size(); ++i) {
    const std::int32_t how = i == 30 ? kAbort : i == 60 ? kQuickExit : i == 90 ? kRefuse : kBehave;
    calls.push_back(misbehave(how, 42, done.slice(i, 1)));
  }
  EXPECT_THAT(failure_of(calls[30]), fails_with(COTENANT_KERNEL_FAILED, "SIGABRT"));
  EXPECT_THAT(failure_of(calls[60]), fails_with(COTENANT_KERNEL_FAILED, "status 7"));
  EXPECT_THAT(failure_of(calls[90]), fails_with(COTENANT_KERNEL_FAILED, "code 42"));
  for (std::size_t i = 0; i < done.size(); ++i) {
    EXPECT_EQ(failure_of(calls[i]).status == COTENANT_OK, i == 0 || i % 30 != 0) << i;
    EXPECT_EQ(done[i], i == 0 || i % 30 != 0) << i;
  }
  expect_healthy();
}

TEST_F(Lane, CallsCanBeCancelledQueuedOrHanging) {
  const Gated hanging = enter_lane("gated");
  const Numbers entered = client().buffer<std::int32_t>(2);
  const Future withdrawn = client().kernel("gated")(0, entered.slice(0, 1));
  const Future behind = client().kernel("gated")(0, entered.slice(1, 1));
  withdrawn.cancel();
  EXPECT_EQ(failure_of(withdrawn).status, COTENANT_CANCELLED);
  hanging.job.cancel();
  EXPECT_EQ(failure_of(hanging.job).status, COTENANT_CANCELLED);
  behind.get();
  EXPECT_EQ(entered[0], 0);
  EXPECT_NE(entered[1], hanging.entered[0]) << "a new worker";
  expect_healthy();
}

TEST_F(Lane, ACallThatItsKilledWorkerWasRunningRunsAgain) {
  const Gated held = enter_lane("gated");
  const pid_t worker = live(held.entered);
  ::kill(worker, SIGKILL);
  EXPECT_TRUE(eventually([&] { return live(held.entered) != worker; }));
  held.open();
  EXPECT_EQ(held.job.get().id, 0U);
  expect_healthy();
}

TEST_F(Lane, AnInPlaceCallThatItsKilledWorkerWasRunningFails) {
  const Gated held = enter_lane("gated_in_place");
  ::kill(live(held.entered), SIGKILL);
  EXPECT_THAT(failure_of(held.job), fails_with(COTENANT_DEVICE_LOST, "SIGKILL"));
  expect_healthy();
}

TEST_F(Lane, QueuedCallsThatProveSlowMoveToTheDaemon) {
  const cotenant::Kernel spin = client().kernel("spin");
  const auto results = client().buffer<std::uint64_t>(301);
  warm_up([&] { return spin(1U, results.slice(0, 1)); });
  std::vector<Future> calls;
  for (std::size_t i = 0; i < results.size(); ++i)
    calls.push_back(spin(1U << 20U, results.slice(i, 1)));
  // Not all: the worker may reach any of them before it is withdrawn.
  std::size_t moved = 0;
  for (const Future& call : calls) moved += call.get().id != 0 ? 1 : 0;
  EXPECT_GT(moved, calls.size() / 2);
  EXPECT_THAT(results.span(), testing::Each(results[0]));
  expect_healthy();
}

class OnOneSlot : public Lane, public testing::WithParamInterface<const char*> {
  void SetUp() override { serve({"--cpu-slots", "1", "--no-gpu", "--policy", GetParam()}); }
};

TEST_P(OnOneSlot, EndlessCallsLetOtherTenantsThrough) {
  std::atomic<bool> stop = false;
  std::atomic<int> flooding = 0;
  std::vector<std::thread> floods;
  for (int i = 0; i < 2; ++i) {
    floods.emplace_back([&] {
      const cotenant::Kernel empty = connect().kernel("empty");
      warm_up([&] { return empty(); });
      for (++flooding; !stop;) empty();
      empty().get();
    });
  }
  EXPECT_TRUE(eventually([&] { return flooding == 2; }));
  const Counts counts = client().buffer<std::uint32_t>(20);
  client().kernel("slow_count")(1000U, counts).get();
  stop = true;
  for (std::thread& flood : floods) flood.join();
  EXPECT_THAT(counts.span(), testing::Each(1U));
  EXPECT_EQ(ask("policy")["failure"], nullptr);
}

INSTANTIATE_TEST_SUITE_P(, OnOneSlot,
                         testing::Values("planner", "serial", "sjf",
                                         "exec:'" COTENANT_SOURCE_DIR
                                         "/examples/policies/shortest_first.py'"));

}  // namespace
}  // namespace ct::test
