// How gangs share a device, on simulated slots. storm_test.cpp holds them to the rules.
#include <gmock/gmock.h>

#include "sched/registry.hpp"
#include "tests/faults/world.hpp"

namespace ct::test {
namespace {

constexpr std::uint64_t kEndless = 1'000'000;

JobId submit_gang(World& world, std::uint8_t width, JobSpec job = {.groups = kEndless}) {
  job.gang = width;
  job.work = World::kGangWork;
  job.client = ClientId{100 + raw(job.tenant)};
  return world.submit(job);
}

void pass(World& world, int ticks) {
  for (int tick = 0; tick < ticks; ++tick) world.tick();
  EXPECT_THAT(world.violations(), testing::IsEmpty());
}

// While `rival` keeps jobs of 40 groups coming.
void pass_against(World& world, JobSpec rival, int ticks) {
  rival.groups = 40;
  for (int tick = 0; tick < ticks; ++tick) {
    while (world.unfinished(rival.tenant, false) < 2 * world.setup().slots + 1) world.submit(rival);
    pass(world, 1);
  }
}

TEST(Gangs, TakeTheirTenantsShareUnderEveryPolicyWhateverTheRival) {
  const JobSpec rivals[] = {{}, {.alone = true}, {.work = World::kGangWork, .gang = 2}};
  for (const std::string_view policy : policy_names()) {
    for (JobSpec rival : rivals) {
      World world({3, std::string(policy), {{.weight = 3}, {.weight = 1}}});
      submit_gang(world, 3);
      rival.tenant = TenantId{1};
      pass_against(world, rival, 4000);
      const auto own = static_cast<double>(world.slot_ticks(TenantId{0}));
      const auto other = static_cast<double>(world.slot_ticks(TenantId{1}));
      // A job that runs alone is charged for the slots that it leaves idle too.
      const bool wastes = rival.alone && policy != "planner" && policy != "serial";
      EXPECT_NEAR(own / (own + other), wastes ? 0.83 : 0.75, wastes ? 0.1 : 0.03)
          << policy << " against " << int{rival.gang} << (rival.alone ? ", alone" : "");
    }
  }
}

TEST(Gangs, HalveTheDeviceWithTheirTenantsOtherJobs) {
  for (const std::string_view policy : policy_names()) {
    for (const bool alone : {false, true}) {
      World world({3, std::string(policy), {{}}});
      const JobId gang = submit_gang(world, 3, {.groups = kEndless, .alone = alone});
      pass_against(world, {}, 4000);
      EXPECT_NEAR(world.kernel(gang).done, 2000, 500) << policy << (alone ? ", alone" : "");
    }
  }
}

TEST(Gangs, StayPutWhileTheirShareCoversThem) {
  World world({8, "planner", {{}, {}}});
  const JobId gang = submit_gang(world, 3);
  pass_against(world, {.tenant = TenantId{1}}, 500);
  pass_against(world, {}, 500);
  EXPECT_LE(world.kernel(gang).grants, 3 * 30);
  World own({8, "planner", {{}}});
  const JobId beside = submit_gang(own, 3);
  pass_against(own, {}, 1000);
  EXPECT_EQ(own.kernel(beside).grants, 3);
  EXPECT_EQ(own.held(TenantId{0}), 8);
}

TEST(Gangs, AreNotHeldBackByALongCommand) {
  World world({8, "planner", {{}}});
  world.submit({.slots = 5}, TenantId{0}, {kEndless});
  pass(world, 2000);
  const JobId gang = submit_gang(world, 3);
  pass_against(world, {}, 2000);
  EXPECT_NEAR(world.kernel(gang).done, 1000, 250);
}

TEST(Gangs, UseSlotsThatAreKeptForOneWhichWaitsForALongCommand) {
  for (const bool is_gang : {true, false}) {
    World world({4, "planner", {{}, {}, {}}});
    world.submit({.slots = 2}, TenantId{0}, {2000});
    pass(world, 10);
    const JobId wide = is_gang ? submit_gang(world, 3, {.tenant = TenantId{1}, .groups = kEndless})
                               : world.submit({.slots = 3}, TenantId{1}, {kEndless});
    pass(world, 490);
    const JobId narrow = submit_gang(world, 2, {.tenant = TenantId{2}, .groups = kEndless});
    pass(world, 1490);
    EXPECT_GT(world.kernel(narrow).done, 1400) << is_gang;
    EXPECT_FALSE(world.started(wide));
    pass(world, 60);
    EXPECT_TRUE(world.started(wide)) << is_gang;
  }
}

TEST(Gangs, BorrowAnIdleGuaranteeAndGiveItBackAfterOneChunk) {
  World world({3, "planner", {{.weight = 100}, {.guaranteed = 1, .lends = false}}});
  const JobId gang = submit_gang(world, 3);
  for (int round = 0; round < 10; ++round) {
    pass(world, 7);
    ASSERT_EQ(world.kernel(gang).held, 3);
    const Nanos submitted = world.now();
    const JobId owed = world.submit({.tenant = TenantId{1}, .groups = 3, .priority = -5});
    pass(world, 3);
    ASSERT_LE((world.started(owed).value_or(kNever) - submitted) / World::kTick, 1);
  }
}

TEST(Gangs, LeaveADrainedSlotTogetherAndGoOnElsewhere) {
  for (const std::string_view policy : policy_names()) {
    World world({3, std::string(policy), {{}}});
    const JobId gang = submit_gang(world, 2, {.groups = 30});
    pass(world, 10);
    world.set_service(2, false);
    pass(world, 5);
    EXPECT_EQ(world.kernel(gang).grants, 4) << policy;
    world.set_service(1, false);
    pass(world, 50);
    EXPECT_EQ(world.held(TenantId{0}), 0);
    EXPECT_THAT(world.engine().obstacle(0, gang),
                testing::FieldsAre(Obstacle::Kind::service, 1, JobId{}));
    world.set_service(2, true);
    pass(world, 20);
    world.set_service(1, true);
    pass(world, 1);
    world.check_at_rest();
    EXPECT_THAT(world.violations(), testing::IsEmpty());
  }
}

TEST(Gangs, KeepToTheirTenantsMaximumTogether) {
  World world({8, "planner", {{.max_slots = 4}}});
  submit_gang(world, 3);
  const JobId second = submit_gang(world, 2);
  pass(world, 50);
  EXPECT_EQ(world.held(TenantId{0}), 3);
  EXPECT_EQ(world.engine().obstacle(0, second).kind, Obstacle::Kind::tenant_slots);
  world.set_quota(TenantId{0}, {.max_slots = 2});
  pass(world, 5);
  EXPECT_EQ(world.kernel(second).held, 2);
}

TEST(Gangs, RestWithTheDevice) {
  World world({2, "planner", {{}}});
  const JobId gang = submit_gang(world, 2);
  pass(world, 5);
  world.limit_power(0);
  pass(world, 5);
  EXPECT_EQ(world.engine().obstacle(0, gang).kind, Obstacle::Kind::power);
  world.limit_power(1);
  pass(world, 2);
  EXPECT_EQ(world.kernel(gang).held, 2);
}

}  // namespace
}  // namespace ct::test
