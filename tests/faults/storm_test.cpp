// Seeded faults. $COTENANT_FAULT_SEEDS says how many seeds, and $COTENANT_FAULT_FIRST_SEED where to
// begin. A seed that fails is named, and fails again in the same way.
#include <gmock/gmock.h>

#include <cstdlib>

#include "core/text.hpp"
#include "sched/registry.hpp"
#include "tests/faults/world.hpp"

namespace ct::test {
namespace {

std::uint64_t setting(const char* name, std::uint64_t otherwise) {
  const char* value = std::getenv(name);
  return parse_unsigned(value == nullptr ? "" : value).value_or(otherwise);
}

// How many kernel jobs are gangs.
std::uint64_t gangs_in_four(std::uint64_t seed) {
  constexpr std::uint64_t kCounts[] = {0, 0, 1, 2, 4};
  return kCounts[seed % std::size(kCounts)];
}

class Storm {
 public:
  explicit Storm(std::uint64_t seed) : rng_(scramble(seed)), world_(random_setup(seed)) {}

  void rage(int ticks) {
    for (int tick = 0; tick < ticks; ++tick) {
      while (one_in(3)) act();
      if (one_in(12)) go_wrong();
      world_.tick();
    }
  }

  // With nothing wrong any more, every job must end.
  void calm_down() {
    world_.fill_disk(false);
    world_.limit_power(kMaxSlots);
    for (SlotIndex slot = 0; slot < slots(); ++slot) world_.set_service(slot, true);
    for (std::uint32_t tenant = 0; tenant < tenants(); ++tenant)
      world_.set_quota(TenantId{tenant}, {});
    come_to_rest();
  }

  // One job of the lowest priority, while all tenants keep urgent short ones coming for ever.
  // Returns how long it waited.
  Nanos wait_in_a_flood() {
    std::uint32_t open_slots = slots();
    for (std::uint32_t tenant = 0; tenant < tenants(); ++tenant) {
      const Quota quota{.weight = 1.0 + static_cast<double>(rng_.below(3)),
                        .guaranteed = tenant == 1 && slots() > 2 ? 1U : 0U};
      open_slots -= quota.guaranteed;
      world_.set_quota(TenantId{tenant}, quota);
    }
    const std::uint64_t floods = rng_.next() | 1U << rng_.below(2 * tenants());
    const auto width = static_cast<std::uint32_t>(1 + rng_.below(one_in(2) ? 1 : open_slots));
    JobId victim{};
    Nanos submitted{};
    for (int tick = 0; tick < 3000 && !world_.started(victim); ++tick) {
      for (std::uint32_t flood = 0; flood < 2 * tenants(); ++flood) {
        const TenantId tenant{flood / 2};
        const bool commands = flood % 2 == 0;
        if ((floods >> flood & 1U) == 0 ||
            world_.unfinished(tenant, commands) > (commands ? slots() / width : slots()) + 1)
          continue;
        if (commands) world_.submit({.slots = width, .priority = 1}, tenant, {1 + rng_.below(5)});
        if (!commands)
          submit_kernel({.client = client_of(tenant, 1),
                         .tenant = tenant,
                         .groups = 1 + rng_.below(8),
                         .priority = 1},
                        open_slots);
      }
      if (tick == 50) {
        submitted = world_.now();
        victim = one_in(2) ? world_.submit(
                                 {.slots = static_cast<std::uint32_t>(1 + rng_.below(open_slots))},
                                 TenantId{0}, {})
                           : submit_kernel({.client = client_of(TenantId{0}, 0),
                                            .groups = 20,
                                            .stream = one_in(4),
                                            .alone = one_in(4)},
                                           open_slots);
      }
      world_.tick();
    }
    const Nanos waited = world_.started(victim).value_or(world_.now()) - submitted;
    come_to_rest();
    return waited;
  }

  const World& world() const { return world_; }

 private:
  bool one_in(std::uint64_t n) { return rng_.below(n) == 0; }
  std::uint32_t slots() const { return world_.setup().slots; }
  std::uint32_t tenants() const { return world_.setup().quotas.size(); }
  static ClientId client_of(TenantId tenant, std::uint64_t number) {
    return ClientId{10 * raw(tenant) + number};
  }
  std::string random_policy() {
    return std::string(one_in(2) ? "planner" : policy_names()[rng_.below(policy_names().size())]);
  }
  JobId recent_job() {
    return JobId{raw(world_.last_id()) - std::min(raw(world_.last_id()), rng_.below(20))};
  }

  Quota random_quota(std::uint32_t device_slots, std::uint32_t tenant_count) {
    Quota quota{.weight = 0.5 + static_cast<double>(rng_.below(4)), .lends = !one_in(4)};
    quota.guaranteed = rng_.below(device_slots / tenant_count + 1);
    if (one_in(3)) quota.max_slots = quota.guaranteed + rng_.below(device_slots);
    if (one_in(4)) quota.max_memory_bytes = rng_.below(World::kMemoryBytes);
    return quota;
  }

  World::Setup random_setup(std::uint64_t seed) {
    constexpr std::uint32_t kSlots[] = {1, 2, 2, 3, 4, 8, 8, 19};
    World::Setup setup{
        kSlots[rng_.below(std::size(kSlots))], random_policy(), {}, seed, one_in(2) ? 3U : 1000U};
    const auto count = static_cast<std::uint32_t>(1 + rng_.below(4));
    for (std::uint32_t i = 0; i < count; ++i)
      setup.quotas.push_back(random_quota(setup.slots, count));
    return setup;
  }

  void submit_command(TenantId tenant, std::int32_t priority) {
    spool::Submission job{
        .slots = static_cast<std::uint32_t>(one_in(2) ? 1 : rng_.below(slots() + 1)),
        .priority = priority};
    if (job.slots == 0 || one_in(4)) job.memory_bytes = 1 + rng_.below(World::kMemoryBytes / 2);
    if (one_in(4)) job.name = "named";
    if (one_in(5)) job.time_limit = (1 + rng_.below(20)) * World::kTick;
    job.attached = one_in(6);
    if (!job.attached && one_in(8)) job.count = 2 + rng_.below(4);
    if (const JobId earlier = recent_job(); one_in(2) && world_.spool().find(earlier)) {
      job.after = IdRanges::parse(std::to_string(raw(earlier))).value();
      job.after_any = one_in(3);
    }
    world_.submit(job, tenant, {1 + rng_.below(one_in(8) ? 150 : 10), one_in(5) ? 1 : 0});
  }

  JobId submit_kernel(JobSpec job, std::uint32_t widest) {
    const auto gang = static_cast<std::uint8_t>(2 + rng_.below(2));
    if (!job.stream && gang <= widest && rng_.below(4) < gangs_in_four(world_.setup().seed)) {
      job.gang = gang;
      job.work = World::kGangWork;
    }
    return world_.submit(job);
  }

  void act() {
    const auto tenant = static_cast<TenantId>(rng_.below(tenants()));
    const auto priority = static_cast<std::int32_t>(one_in(5) ? rng_.below(3) : 1) - 1;
    const std::uint64_t roll = rng_.below(100);
    if (roll < 15) {
      submit_command(tenant, priority);
    } else if (roll < 35) {
      submit_kernel({.client = client_of(tenant, rng_.below(3)),
                     .tenant = tenant,
                     .work = WorkKey{rng_.below(3)},
                     .groups = 1 + rng_.below(one_in(2) ? 3 : 60),
                     .max_replicas = static_cast<std::uint32_t>(one_in(3) ? rng_.below(3) : 0),
                     .priority = priority,
                     .stream = one_in(8),
                     .alone = one_in(15)},
                    kMaxRedundancy);
    } else if (roll < 45) {
      world_.cancel(recent_job());
    } else if (roll < 47) {
      world_.set_quota(tenant, random_quota(slots(), tenants()));
    } else if (roll < 53) {
      world_.set_service(rng_.below(slots()), !one_in(3));
    } else if (roll < 54) {
      world_.set_policy(random_policy());
    } else if (roll < 56) {
      world_.limit_power(one_in(2) ? kMaxSlots : rng_.below(3));
    }
  }

  void go_wrong() {
    const auto slot = static_cast<SlotIndex>(rng_.below(slots()));
    const std::uint64_t roll = rng_.below(100);
    if (roll < 25) {
      world_.kill_worker(slot);
    } else if (roll < 45) {
      world_.hang(slot, rng_.below(150));
    } else if (roll < 55) {
      world_.kill_keeper(slot);
    } else if (roll < 70) {
      world_.repeat_old_report();
    } else if (roll < 78) {
      world_.isolate(recent_job());
    } else if (roll < 94) {
      world_.fill_disk(one_in(6));
    } else {
      world_.crash();
    }
  }

  void come_to_rest() {
    for (int tick = 0; tick < 30'000 && !world_.is_at_rest(); ++tick) world_.tick();
    world_.check_at_rest();
  }

  Rng rng_;
  World world_;
};

TEST(FaultSimulation, NoJobIsLostRunTwiceOrStuckAndEveryQuotaAndBoundHolds) {
  const std::uint64_t first = setting("COTENANT_FAULT_FIRST_SEED", 1);
  const std::uint64_t count = setting("COTENANT_FAULT_SEEDS", 1000);
  Nanos longest{};
  for (std::uint64_t seed = first; seed < first + count; ++seed) {
    Storm storm(seed);
    storm.rage(600);
    storm.calm_down();
    const Nanos waited = storm.wait_in_a_flood();
    const World::Setup& setup = storm.world().setup();
    ASSERT_THAT(storm.world().violations(), testing::IsEmpty()) << "seed " << seed;
    // Before it is passed over and then overdue, its tenant's earlier jobs may each wait for the
    // bound. Gangs stand in the commands' queue, which makes that twice as long.
    const int bounds = gangs_in_four(seed) == 0 ? 5 : 10;
    ASSERT_LE(waited / World::kTick, bounds * World::kWaitBound / World::kTick)
        << "seed " << seed << ", under " << setup.policy << " on " << setup.slots << " slots";
    longest = std::max(longest, waited);
  }
  fmt::print("{} seeds; the longest wait in a flood was {:.2f} times the bound\n", count,
             to_seconds(longest) / to_seconds(World::kWaitBound));
}

TEST(FaultSimulation, ASeedRepeatsItself) {
  const auto outcome = [](std::uint64_t seed) {
    Storm storm(seed);
    storm.rage(600);
    storm.calm_down();
    return std::pair(storm.world().now(), storm.world().slot_ticks(TenantId{0}));
  };
  EXPECT_EQ(outcome(7), outcome(7));
  EXPECT_NE(outcome(7), outcome(8));
}

}  // namespace
}  // namespace ct::test
