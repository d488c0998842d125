#include "engine/engine.hpp"

#include <gmock/gmock.h>

#include "engine/testing/referee.hpp"

namespace ct {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

// Four slots, moved by hand.
class EngineTest : public ::testing::Test {
 protected:
  void TearDown() override { EXPECT_THAT(referee.violations(), IsEmpty()); }

  void send(const Event& event) {
    referee.send(now, event);
    referee.decide(now);
  }

  void submit(JobSpec job) {
    job.id = JobId{++jobs};
    send(event::Submitted{job});
  }

  Lease lease_on(SlotIndex slot) const { return referee.slots()[slot]->lease; }

  std::vector<SlotIndex> revoked() const {
    std::vector<SlotIndex> slots;
    for (const auto& holding : referee.slots()) {
      if (holding && holding->revoked) slots.push_back(holding->lease.slot);
    }
    return slots;
  }

  void release_revoked() {
    for (const SlotIndex slot : revoked()) send(event::Released{lease_on(slot)});
  }

  // The job on each slot, or 0.
  std::vector<std::uint64_t> holders() const {
    std::vector<std::uint64_t> ids;
    for (const auto& holding : referee.slots())
      ids.push_back(holding ? raw(holding->lease.job) : 0);
    return ids;
  }

  void wait_until(Nanos end) {
    while (referee.engine().next_deadline().value_or(Nanos::max()) <= end) {
      now = *referee.engine().next_deadline();
      referee.decide(now);
    }
    now = end;
  }

  testing::Referee referee{{.device_slots = {4}}, "planner"};
  Nanos now{};
  std::uint64_t jobs = 0;
};

TEST(Engine, AnUnknownPolicyIsRefusedWithTheChoices) {
  Engine engine({.device_slots = {2}});
  const Result<void> result = engine.set_policy("fastest");
  ASSERT_FALSE(result);
  EXPECT_THAT(result.error().message, HasSubstr("'fastest'"));
  EXPECT_THAT(result.error().message, HasSubstr("planner, fcfs-random, serial, one-slot"));
  EXPECT_EQ(engine.policy(), "planner");
}

TEST(Engine, AJobWithNowhereToRunFails) {
  for (const DeviceIndex device : {0, 1}) {
    Engine engine({.device_slots = {0}});
    engine.handle(0ms, event::Submitted{{.id = JobId{1}, .device = device}});
    std::vector<Action> actions;
    engine.decide(0ms, actions);
    ASSERT_EQ(actions.size(), 1);
    EXPECT_EQ(std::get<action::Finish>(actions[0]).state, JobState::failed);
  }
}

TEST_F(EngineTest, AJobOfNoGroupsIsDoneAtOnce) {
  submit({.groups = 0});
  EXPECT_EQ(referee.job(1).finished_as, JobState::done);
  EXPECT_EQ(referee.engine().next_deadline(), std::nullopt);
}

TEST_F(EngineTest, PrefersHighSlotsAndTheAvoidedOneLast) {
  submit({.avoid_slot = 3});
  submit({.groups = 2, .avoid_slot = 3});
  EXPECT_THAT(holders(), ElementsAre(2, 2, 1, 0));
  submit({.avoid_slot = 3});
  EXPECT_THAT(holders(), ElementsAre(2, 2, 1, 3));
}

TEST_F(EngineTest, GroupsLostToAFaultAreRunAgain) {
  submit({.groups = 10, .max_replicas = 2});
  send(event::ChunkDone{lease_on(3), 9, 0ms, 1ms});
  send(event::Released{lease_on(3), true});
  EXPECT_THAT(holders(), ElementsAre(0, 0, 1, 0));
  send(event::Released{lease_on(2), true});
  EXPECT_THAT(holders(), ElementsAre(0, 0, 0, 1));
  send(event::ChunkDone{lease_on(3), 1, 1ms, 2ms});
  EXPECT_FALSE(referee.job(1).finished_as);
  send(event::Released{lease_on(3), true});
  EXPECT_EQ(referee.job(1).finished_as, JobState::done);
}

TEST_F(EngineTest, AStoppedJobEndsWithItsFirstOutcomeOnceItsSlotsAreBack) {
  submit({.groups = 1000});
  send(event::Stopped{JobId{1}, JobState::failed});
  send(event::Stopped{JobId{1}, JobState::cancelled});
  EXPECT_THAT(revoked(), ElementsAre(0, 1, 2, 3));
  release_revoked();
  EXPECT_EQ(referee.job(1).finished_as, JobState::failed);
}

TEST_F(EngineTest, AHigherPriorityTakesWhatItCanUseAndGivesItBack) {
  submit({.groups = 100'000});
  submit({.groups = 100'000, .max_replicas = 3, .priority = 1});
  release_revoked();
  EXPECT_THAT(holders(), ElementsAre(1, 2, 2, 2));
  EXPECT_EQ(referee.revocations(), 3);
  send(event::Stopped{JobId{2}});
  release_revoked();
  EXPECT_THAT(holders(), ElementsAre(1, 1, 1, 1));
}

TEST_F(EngineTest, ALeaseThatIsSlowToReturnHoldsNobodyUp) {
  submit({.groups = 100'000});
  submit({.priority = 1});
  ASSERT_THAT(revoked(), ElementsAre(3));
  wait_until(6ms);
  ASSERT_THAT(revoked(), ElementsAre(2, 3));
  send(event::Released{lease_on(2)});
  EXPECT_THAT(holders(), ElementsAre(1, 1, 2, 1));
}

TEST_F(EngineTest, AStreamTakesASlotThatItsClientIsNotOn) {
  submit({.groups = 100'000});
  submit({.client = ClientId{1}, .stream = true, .avoid_slot = 3});
  release_revoked();
  EXPECT_THAT(holders(), ElementsAre(1, 1, 2, 1));
  wait_until(1s);
  EXPECT_THAT(revoked(), IsEmpty()) << "nobody waits";
}

TEST_F(EngineTest, AStreamYieldsAtExpiryToAJobThatWaits) {
  for (int i = 0; i < 3; ++i) submit({});
  submit({.stream = true});
  submit({});
  wait_until(9ms);
  EXPECT_THAT(revoked(), IsEmpty());
  wait_until(10ms);
  EXPECT_THAT(revoked(), ElementsAre(0));
  release_revoked();
  EXPECT_EQ(referee.job(4).finished_as, JobState::done);
  EXPECT_THAT(holders(), ElementsAre(5, 3, 2, 1));
}

TEST_F(EngineTest, AnIsolatedJobRerunsWithoutCompany) {
  submit({.groups = 100'000, .max_replicas = 1});
  submit({.groups = 100'000});
  send(event::Isolated{JobId{1}});
  send(event::Released{lease_on(3)});
  release_revoked();
  EXPECT_THAT(holders(), ElementsAre(0, 0, 0, 1));
}

TEST(Engine, ANewClientIsSeenBehindAHundredThousandJobs) {
  Engine engine({.device_slots = {4}});
  for (std::uint64_t id = 1; id <= 100'000; ++id) {
    engine.handle(0ms, event::Submitted{{.id = JobId{id}, .groups = 100'000}});
  }
  std::vector<Action> actions;
  engine.decide(0ms, actions);
  actions.clear();
  engine.handle(1s,
                event::Submitted{{.id = JobId{100'001}, .client = ClientId{1}, .groups = 99'999}});
  engine.decide(1s, actions);
  ASSERT_EQ(actions.size(), 1);
  engine.handle(1s, event::Released{std::get<action::Revoke>(actions[0]).lease});
  engine.decide(1s, actions);
  EXPECT_EQ(std::get<action::Grant>(actions.back()).lease.job, JobId{100'001});
}

TEST_F(EngineTest, ALongQueueDoesNotMakeABaselineLeaveArrivalOrder) {
  referee.set_policy("serial");
  submit({});
  submit({});
  submit({.client = ClientId{1}});
  submit({});
  for (std::uint64_t id = 1; id <= 4; ++id) {
    wait_until(now + 25s);
    ASSERT_THAT(holders(), ElementsAre(0, 0, 0, id));
    send(event::ChunkDone{lease_on(3), 1, now - 1ms, now});
    send(event::Released{lease_on(3), true});
  }
}

}  // namespace
}  // namespace ct
