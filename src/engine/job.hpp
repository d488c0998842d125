// An unfinished job, as the engine keeps it.
#pragma once

#include <cstdint>
#include <optional>

#include "core/job.hpp"
#include "engine/chain.hpp"
#include "sched/policy.hpp"

namespace ct {

struct ClientJobs;
struct WorkJobs;

// A job keeps its place in every index while it runs, so one that loses its slots loses nothing
// else.
struct Job {
  JobSpec spec;
  std::uint64_t groups_left = 0;
  Nanos submitted{};
  Nanos deadline = kNever;

  std::uint32_t held = 0;     // leases
  std::uint32_t revoked = 0;  // of those held
  std::uint32_t late = 0;     // of those revoked
  std::uint32_t target = 0;   // slots in the standing plan

  double groups_under_way = 0;  // as of the last view, as is the next
  std::uint32_t loading = 0;
  bool exhausted = false;
  std::optional<JobState> outcome;       // set once it is to end, whatever groups are left
  Nanos protected_until = Nanos::min();  // it was overdue, and keeps a slot until then

  std::uint32_t kept() const { return held - revoked; }
  bool is_active() const { return in_active.linked; }

  // The queue's own.
  ClientJobs* client = nullptr;
  Link<Job> in_priority;
  Link<Job> in_client;
  Link<Job> in_active;
  std::uint64_t last_window = 0;

  // The work index's own.
  WorkJobs* work = nullptr;
  std::uint64_t filed_groups = 0;  // what it had left when it last began to wait
  bool due = false;
};

}  // namespace ct
