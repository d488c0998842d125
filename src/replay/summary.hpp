// The figures of one round.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "replay/job.hpp"

namespace ct::replay {

struct Tally {
  std::uint64_t jobs = 0;  // the sum of the next five
  std::uint64_t verified = 0;
  std::uint64_t unverified = 0;
  std::uint64_t wrong = 0;
  std::uint64_t failed = 0;
  std::uint64_t cancelled = 0;

  void add(Verdict verdict);
  std::uint64_t done() const { return jobs - failed - cancelled; }
  bool all_well() const { return wrong == 0 && failed == 0; }
};

// Over the jobs that were done; the makespan also covers cancelled ones. Waits and responses count
// from when a job was due, so that a backlog in a client cannot hide.
struct Timing {
  double makespan_s = 0;
  double mean_wait_s = 0;
  double max_wait_s = 0;
  double mean_response_s = 0;
  double max_response_s = 0;
  double mean_late_s = 0;  // the part of the wait before the job was submitted
  double max_late_s = 0;
};

struct Summary {
  Tally tally;
  std::uint64_t groups = 0;
  std::optional<Timing> timing;                   // empty if no job was done
  std::optional<std::uint64_t> deadlines_missed;  // empty if no job has one; one not done misses
};

Summary summarise(std::span<const Job> jobs, std::span<const Outcome> outcomes);

}  // namespace ct::replay
