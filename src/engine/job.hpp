// An unfinished job, as the engine keeps it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "core/job.hpp"
#include "engine/chain.hpp"
#include "sched/policy.hpp"

namespace ct {

inline constexpr SlotIndex kNoSlot = ~SlotIndex{0};

struct ClientJobs;
struct WorkJobs;

// A job keeps its place in every index while it runs, so one that loses its slots loses nothing
// else. A million may be queued, so the fields are laid out to leave no gaps.
struct Job {
  static constexpr std::uint32_t kNotShown = ~0U;

  Job(const JobSpec& spec, Nanos now)
      : id(spec.id),
        work(spec.stream ? kStreamWork : spec.work),
        groups(spec.stream ? 1 : spec.groups),
        groups_left(groups),
        submitted(now),
        max_replicas(spec.max_replicas),
        priority(spec.priority),
        avoid_slot(spec.avoid_slot.value_or(kNoSlot)),
        stream(spec.stream),
        alone(spec.alone) {
    if (spec.deadline && *spec.deadline < kNever - std::max(now, Nanos{})) {
      deadline = now + std::max(*spec.deadline, Nanos{});
    }
  }

  std::uint32_t kept() const { return held - revoked; }
  bool is_active() const { return in_active.from != nullptr; }

  JobId id;
  WorkKey work;
  std::uint64_t groups;
  std::uint64_t groups_left;
  Nanos submitted;
  Nanos deadline = kNever;
  std::uint32_t max_replicas;  // 0: no cap
  std::int32_t priority;
  SlotIndex avoid_slot;
  std::uint32_t place = kNotShown;  // in the window, while a view is built
  bool stream;
  bool alone;
  bool exhausted = false;
  bool due = false;                 // the work index's own
  std::optional<JobState> outcome;  // set once it is to end, whatever groups are left

  std::uint32_t held = 0;                // leases
  std::uint32_t revoked = 0;             // of those held
  std::uint32_t late = 0;                // of those revoked
  std::uint32_t target = 0;              // slots in the standing plan
  Nanos protected_until = Nanos::min();  // it was overdue, and keeps a slot until then

  // The queue's own.
  ClientJobs* client = nullptr;
  Link<Job> in_priority;
  Link<Job> in_client;
  Link<Job> in_active;

  // The work index's own.
  WorkJobs* kind = nullptr;
  std::uint64_t filed_groups = 0;  // what it had left when it last began to wait
};

// By priority, then arrival.
struct StandsBefore {
  template <typename Queued>
  bool operator()(const Queued* left, const Queued* right) const {
    if (left->priority != right->priority) return left->priority > right->priority;
    return left->id < right->id;
  }
};

}  // namespace ct
