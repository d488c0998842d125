// Weights, guarantees and maxima, on simulated slots.
#include <gmock/gmock.h>

#include "sched/registry.hpp"
#include "tests/faults/world.hpp"

namespace ct::test {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::IsEmpty;

enum class Load : std::uint8_t {
  none,
  long_kernels,
  tiny_kernels,
  streams,
  lone_kernels,
  commands,
  long_commands,
  wide_commands
};

void top_up(World& world, TenantId tenant, Load load, Rng& rng) {
  const std::uint32_t slots = world.setup().slots;
  while (load != Load::none && world.unfinished(tenant, load >= Load::commands) < 3 * slots) {
    const ClientId client{100 * raw(tenant) + (load == Load::streams ? rng.below(50) : 0)};
    if (load >= Load::commands) {
      world.submit({.slots = load == Load::wide_commands ? slots : 1}, tenant,
                   {(load == Load::long_commands ? 150 : 10) + rng.below(20)});
    } else {
      world.submit({.client = client,
                    .tenant = tenant,
                    .work = WorkKey{raw(tenant)},
                    .groups = load == Load::tiny_kernels ? 1 : 30 + rng.below(60),
                    .priority = -static_cast<std::int32_t>(raw(tenant)),
                    .stream = load == Load::streams,
                    .alone = load == Load::lone_kernels});
    }
  }
}

// Each tenant's part of the slot time that all used.
std::vector<double> contend(World& world, const std::vector<Load>& loads, int ticks) {
  Rng rng(5);
  std::vector<double> parts(loads.size());
  for (std::uint32_t i = 0; i < loads.size(); ++i)
    parts[i] = -static_cast<double>(world.slot_ticks(TenantId{i}));
  for (int tick = 0; tick < ticks; ++tick) {
    for (std::uint32_t i = 0; i < loads.size(); ++i) top_up(world, TenantId{i}, loads[i], rng);
    world.tick();
  }
  double total = 0;
  for (std::uint32_t i = 0; i < loads.size(); ++i)
    total += parts[i] += static_cast<double>(world.slot_ticks(TenantId{i}));
  for (double& part : parts) part /= total;
  EXPECT_THAT(world.violations(), IsEmpty());
  return parts;
}

auto within_5_percent_of(double part) { return DoubleNear(part, 0.05 * part); }

TEST(Shares, FollowTheWeightsUnderEveryPolicyWhateverThePriorities) {
  for (const std::string_view policy : policy_names()) {
    for (const std::uint32_t slots : {1, 2, 8}) {
      World world({slots, std::string(policy), {{.weight = 1}, {.weight = 2}, {.weight = 5}}});
      EXPECT_THAT(
          contend(world, {Load::long_kernels, Load::tiny_kernels, Load::long_kernels}, 12'000),
          ElementsAre(within_5_percent_of(0.125), within_5_percent_of(0.25),
                      within_5_percent_of(0.625)))
          << policy << " on " << slots;
    }
  }
}

TEST(Shares, FollowTheWeightsWhateverTheKindsOfJob) {
  constexpr Load kLoads[] = {Load::long_kernels, Load::tiny_kernels, Load::streams,
                             Load::lone_kernels, Load::commands,     Load::long_commands,
                             Load::wide_commands};
  for (const Load light : kLoads) {
    for (const Load heavy : kLoads) {
      World world({3, "planner", {{.weight = 1}, {.weight = 3}}});
      EXPECT_THAT(contend(world, {light, heavy}, 12'000),
                  ElementsAre(within_5_percent_of(0.25), within_5_percent_of(0.75)))
          << int{raw(light)} << " against " << int{raw(heavy)};
    }
  }
}

TEST(Shares, AGuaranteeOutweighsAWeightAndAMaximumHoldsEvenAlone) {
  World world({8, "planner", {{.weight = 1, .guaranteed = 5}, {.weight = 9, .max_slots = 6}}});
  EXPECT_THAT(contend(world, {Load::none, Load::long_kernels}, 1000), ElementsAre(0, 1));
  EXPECT_NEAR(world.slot_ticks(TenantId{1}), 6000, 120);
  EXPECT_THAT(contend(world, {Load::long_kernels, Load::long_kernels}, 3000),
              ElementsAre(within_5_percent_of(0.625), within_5_percent_of(0.375)));
}

TEST(Shares, TimeAloneIsNeitherADebtNorACredit) {
  World world({2, "planner", {{}, {}}});
  contend(world, {Load::commands, Load::none}, 5000);
  EXPECT_THAT(contend(world, {Load::commands, Load::commands}, 1000),
              ElementsAre(within_5_percent_of(0.5), within_5_percent_of(0.5)));
}

TEST(Guarantees, AreTakenBackFromKernelJobsAfterOneChunk) {
  for (const Load flood : {Load::long_kernels, Load::tiny_kernels, Load::streams}) {
    World world({4, "planner", {{.weight = 100}, {.guaranteed = 1}}});
    for (int round = 0; round < 30; ++round) {
      contend(world, {flood, Load::none}, 17);
      const Nanos submitted = world.now();
      const JobId id = world.submit(
          {.client = ClientId{999}, .tenant = TenantId{1}, .groups = 3, .priority = -5});
      contend(world, {flood, Load::none}, 3);
      ASSERT_LE((world.started(id).value_or(kNever) - submitted) / World::kTick, 1)
          << int{raw(flood)};
    }
  }
}

TEST(Guarantees, ThatAreNotLentStayFreeOfCommandsButNotOfKernelJobs) {
  World world({4, "planner", {{}, {.guaranteed = 3, .lends = false}}});
  contend(world, {Load::long_commands, Load::none}, 50);
  EXPECT_EQ(world.held(TenantId{0}), 1);
  contend(world, {Load::long_kernels, Load::none}, 3);
  EXPECT_EQ(world.held(TenantId{0}), 4);
}

TEST(Commands, StartByPriorityHoweverLongTheyHaveWaited) {
  World world({1, "planner", {{}}});
  world.submit({}, TenantId{0}, {1000});
  contend(world, {Load::none}, 10);
  const JobId low = world.submit({}, TenantId{0}, {});
  const JobId high = world.submit({.priority = 1}, TenantId{0}, {});
  contend(world, {Load::none}, 1100);
  EXPECT_LT(world.started(high).value(), world.started(low).value());
}

TEST(Commands, AndKernelJobsOfOneTenantShareTheDevice) {
  World world({4, "planner", {{}}});
  world.submit({.count = 100}, TenantId{0}, {40});
  world.submit({.groups = 2000});
  contend(world, {Load::none}, 400);
  EXPECT_NEAR(100 - world.unfinished(TenantId{0}, true), 18, 3);
}

TEST(Commands, ThatOnlyCountMemoryRunAsFarAsItGoes) {
  World world({2, "planner", {{}}});
  const JobId first =
      world.submit({.count = 24, .slots = 0, .memory_bytes = 43}, TenantId{0}, {100});
  for (int tick = 0; tick < 20; ++tick) world.tick();
  EXPECT_EQ(world.spool().running().size(), 23);
  EXPECT_EQ(world.engine().obstacle(0, JobId{raw(first) + 23}).kind, Obstacle::Kind::memory);
}

}  // namespace
}  // namespace ct::test
