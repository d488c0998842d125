// Every policy, under random events, against the referee's books.
#include <gmock/gmock.h>

#include "core/rng.hpp"
#include "engine/testing/referee.hpp"
#include "learn/automatic/auto_model.hpp"
#include "sched/policy.hpp"
#include "sched/registry.hpp"

namespace ct {
namespace {

using namespace std::chrono_literals;
using ::testing::IsEmpty;
using testing::Referee;

// Clients that submit and cancel at random, and workers that are slow, die and repeat themselves.
class Storm {
 public:
  Storm(std::string_view policy, std::uint64_t seed, std::uint32_t slots)
      : options_{.device_slots = {slots, 2}, .seed = seed, .wait_bound = 100ms},
        referee_(options_, policy),
        model_(make_auto_model({})),
        rng_(seed),
        kinds_(seed % 3 == 0 ? 40 : 4) {}

  void rage(int steps) {
    for (int step = 0; step < steps; ++step) {
      for (std::uint64_t events = 1 + rng_.below(4); events > 0; --events) disturb();
      decide(Nanos(rng_.below(1'500'000)));
    }
  }

  // Every worker now does its duty, so every job must end.
  void calm_down() {
    for (int step = 0; step < 20'000 && referee_.unfinished() > 0; ++step) {
      for (DeviceIndex device = 0; device < 2; ++device) {
        for (const auto& holding : referee_.slots(device)) {
          if (holding) work(*holding, 50);
        }
      }
      decide(1ms);
    }
  }

  Referee& referee() { return referee_; }
  std::uint64_t fingerprint() const { return fingerprint_; }

 private:
  bool one_in(std::uint64_t n) { return rng_.below(n) == 0; }

  void submit() {
    JobSpec job{.id = JobId{++jobs_},
                .client = ClientId{rng_.below(5)},
                .device = one_in(5) ? 1U : 0U,
                .work = WorkKey{rng_.below(kinds_)},
                .groups = rng_.below(one_in(2) ? 4 : 200)};
    if (one_in(3)) job.max_replicas = static_cast<std::uint32_t>(rng_.below(4));
    if (one_in(5)) job.priority = static_cast<std::int32_t>(rng_.below(3)) - 1;
    if (one_in(4)) job.avoid_slot = static_cast<SlotIndex>(rng_.below(4));
    job.stream = one_in(8);
    job.alone = one_in(20);
    referee_.send(now_, event::Submitted{job});
  }

  void work(Referee::Holding holding, std::uint64_t most_groups) {
    const Referee::Record& job = referee_.jobs().at(holding.lease.job);
    const std::uint64_t left = job.spec.stream ? 0 : job.spec.groups - job.reported;
    const std::uint64_t groups = std::min(left, 1 + rng_.below(most_groups));
    if (groups > 0) {
      const Nanos length(1 + rng_.below(3'000'000));
      referee_.send(now_, event::ChunkDone{holding.lease, groups, now_ - length, now_});
    }
    if (holding.revoked || groups == left) release(holding.lease, groups == left);
  }

  void release(const Lease& lease, bool exhausted) {
    referee_.send(now_, event::Released{lease, exhausted});
    stale_.push_back(lease);
  }

  void disturb() {
    const auto& slots = referee_.slots(one_in(5) ? 1 : 0);
    const auto holding = slots[rng_.below(slots.size())];
    const JobId recent{jobs_ - std::min(jobs_, rng_.below(20))};
    const std::uint64_t roll = rng_.below(100);
    if (roll < 10) {
      submit();
    } else if (roll < 12) {
      referee_.send(now_,
                    event::Stopped{recent, one_in(2) ? JobState::cancelled : JobState::failed});
    } else if (roll < 13) {
      referee_.send(now_, event::Isolated{recent});
    } else if (roll < 18 && !stale_.empty()) {
      const Lease lease = stale_[rng_.below(stale_.size())];
      referee_.send(now_, event::ChunkDone{lease, 1000, now_ - 1ms, now_});
      referee_.send(now_, event::Released{lease, true});
    } else if (roll < 23) {
      referee_.send(now_, event::ModelUpdated{0, ++version_, model_->snapshot()});
    } else if (roll < 27 && holding) {
      release(holding->lease, one_in(2));  // the worker died, or lost the groups it had claimed
    } else if (holding) {
      work(*holding, 30);
    }
  }

  void decide(Nanos elapsed) {
    now_ += elapsed;
    for (const Action& action : referee_.decide(now_)) {
      fingerprint_ = scramble(fingerprint_ + action.index() + 1);
      if (const auto* grant = std::get_if<action::Grant>(&action)) {
        fingerprint_ += raw(grant->lease.job) * 2048 + grant->lease.slot;
      } else if (const auto* observe = std::get_if<action::Observe>(&action)) {
        if (observe->device == 0) model_->learn({&observe->observation, 1});
      }
    }
  }

  EngineOptions options_;
  Referee referee_;
  std::unique_ptr<Model> model_;
  Rng rng_;
  std::uint64_t kinds_;
  Nanos now_{};
  std::uint64_t jobs_ = 0;
  std::uint64_t version_ = 0;
  std::uint64_t fingerprint_ = 0;
  std::vector<Lease> stale_;
};

class EveryPolicy : public ::testing::TestWithParam<std::string_view> {};

TEST_P(EveryPolicy, KeepsTheRulesAndEndsEveryJob) {
  constexpr std::uint32_t kSlots[] = {1, 2, 3, 8, 33};
  for (std::uint64_t seed = 1; seed <= 60; ++seed) {
    Storm storm(GetParam(), seed, seed == 60 ? 1024 : kSlots[seed % std::size(kSlots)]);
    storm.rage(400);
    storm.calm_down();
    ASSERT_THAT(storm.referee().violations(), IsEmpty()) << "seed " << seed;
    ASSERT_EQ(storm.referee().unfinished(), 0) << "seed " << seed;
  }
}

TEST_P(EveryPolicy, TakesOverFromAnyOther) {
  std::uint64_t seed = 100;
  for (const std::string_view before : policy_names()) {
    for (const std::uint32_t slots : {1, 4, 8}) {
      Storm storm(before, ++seed, slots);
      storm.rage(200);
      storm.referee().set_policy(GetParam());
      storm.rage(200);
      storm.calm_down();
      ASSERT_THAT(storm.referee().violations(), IsEmpty()) << "seed " << seed;
      ASSERT_EQ(storm.referee().unfinished(), 0) << "seed " << seed;
    }
  }
}

TEST_P(EveryPolicy, RepeatsItselfFromASeed) {
  const auto fingerprint = [](std::uint64_t seed) {
    Storm storm(GetParam(), seed, 8);
    storm.rage(500);
    return storm.fingerprint();
  };
  EXPECT_EQ(fingerprint(7), fingerprint(7));
  EXPECT_NE(fingerprint(7), fingerprint(8));
}

// A job of low priority waits while urgent jobs of another shape never stop coming.
void expect_a_bounded_wait(std::string_view policy, JobSpec victim, JobSpec flood) {
  constexpr Nanos kBound = 100ms;
  Referee referee({.device_slots = {4}, .wait_bound = kBound}, policy);
  std::uint64_t id = 0;
  flood.priority = 1;
  flood.client = ClientId{1};
  Rng rng(1);
  for (Nanos now{}; now < 2 * kBound; now += 1ms) {
    while (referee.unfinished() < 10) {
      flood.id = JobId{++id};
      referee.send(now, event::Submitted{flood});
    }
    if (now == 5ms) {
      victim.id = JobId{++id};
      referee.send(now, event::Submitted{victim});
    }
    referee.decide(now);
    for (const auto holding : referee.slots()) {
      if (!holding || rng.below(2) == 0) continue;
      const JobSpec& job = referee.jobs().at(holding->lease.job).spec;
      if (!holding->revoked) referee.send(now, event::ChunkDone{holding->lease, job.groups});
      referee.send(now, event::Released{holding->lease, !holding->revoked});
    }
  }
  EXPECT_THAT(referee.violations(), IsEmpty());
  const Referee::Record& record = referee.jobs().at(victim.id);
  ASSERT_TRUE(record.started);
  EXPECT_GE(*record.started, kBound) << "priority should hold until the bound";
  EXPECT_LE(*record.started, kBound + 30ms);
}

TEST_P(EveryPolicy, BoundsTheWaitOfAWideJobBehindNarrowOnes) {
  expect_a_bounded_wait(GetParam(), {.groups = 1000, .alone = true}, {.groups = 1});
}

TEST_P(EveryPolicy, BoundsTheWaitOfANarrowJobBehindWideOnes) {
  expect_a_bounded_wait(GetParam(), {.groups = 1}, {.groups = 1000, .alone = true});
  expect_a_bounded_wait(GetParam(), {.stream = true}, {.groups = 1000});
}

TEST_P(EveryPolicy, AJobWhoseWorkerDiedKeepsItsPlace) {
  Referee referee({.device_slots = {1}}, GetParam());
  for (std::uint64_t id = 1; id <= 3; ++id) {
    referee.send(0ms, event::Submitted{{.id = JobId{id}, .groups = 100}});
  }
  referee.decide(0ms);
  const Lease lost = referee.slots()[0]->lease;
  referee.send(1ms, event::Released{lost});
  referee.decide(1ms);
  EXPECT_EQ(referee.slots()[0]->lease.job, JobId{1});
  EXPECT_NE(referee.slots()[0]->lease.epoch, lost.epoch);
}

TEST_P(EveryPolicy, AJobWhoseSlotHungGoesOnOnAnother) {
  Referee referee({.device_slots = {2}}, GetParam());
  referee.send(0ms, event::Submitted{{.id = JobId{1}, .groups = 1}});
  referee.decide(0ms);
  const Lease hung = referee.slots()[1].value().lease;
  referee.send(1ms, event::SlotAvoided{hung.job, hung.slot});
  referee.send(1ms, event::Released{hung});
  referee.decide(1ms);
  EXPECT_TRUE(referee.slots()[0].has_value());
  EXPECT_THAT(referee.violations(), IsEmpty());
}

TEST_P(EveryPolicy, StreamsAndJobsShareASingleSlot) {
  Referee referee({.device_slots = {1}}, GetParam());
  std::uint64_t id = 0;
  std::array<int, 2> ticks{};     // on the slot, of jobs and of streams
  std::array<JobId, 2> latest{};  // each client submits again as soon as it can
  for (Nanos now{}; now < 500ms; now += 100us) {
    for (const bool stream : {true, false}) {
      if (latest[stream] != JobId{} && !referee.jobs().at(latest[stream]).finished_as) continue;
      latest[stream] = JobId{++id};
      referee.send(
          now,
          event::Submitted{
              {.id = latest[stream], .client = ClientId{stream}, .groups = 150, .stream = stream}});
    }
    referee.decide(now);
    const auto holding = referee.slots()[0];
    if (!holding) continue;
    const Referee::Record& job = referee.jobs().at(holding->lease.job);
    if (!holding->revoked) {
      ++ticks[job.spec.stream];
      if (!job.spec.stream)
        referee.send(now, event::ChunkDone{holding->lease, 1, now - 100us, now});
    }
    if (holding->revoked || job.reported == 150) referee.send(now, event::Released{holding->lease});
  }
  EXPECT_THAT(referee.violations(), IsEmpty());
  EXPECT_THAT(ticks, ::testing::Each(::testing::Gt(1500))) << "of 5000";
}

INSTANTIATE_TEST_SUITE_P(Engine, EveryPolicy,
                         ::testing::ValuesIn(policy_names().begin(), policy_names().end()),
                         [](const auto& named) {
                           std::string name(named.param);
                           std::ranges::replace(name, '-', '_');
                           return name;
                         });

}  // namespace
}  // namespace ct
