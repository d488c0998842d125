// A kernel job that holds several slots at once or none.
#pragma once

#include <optional>
#include <vector>

#include "core/job.hpp"
#include "core/rng.hpp"
#include "sched/policy.hpp"

namespace ct {

// What its power is learned as. Its slots wait for one another, so they draw less than usual.
inline WorkKey gang_power_work(WorkKey work) { return WorkKey{scramble(raw(work))}; }

struct Gang {
  JobSpec spec;
  std::uint64_t groups_left = 0;
  std::optional<JobState> outcome;  // set once it is to end, whatever groups are left

  // Of the present turn.
  std::vector<Lease> leases;  // not yet released
  Nanos granted{};
  Nanos turn_ends = kNever;  // known once it has reported
  bool must_leave = false;
  bool revoked = false;
};

}  // namespace ct
