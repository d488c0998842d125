#include "replay/summary.hpp"

#include <algorithm>

namespace ct::replay {

void Tally::add(Verdict verdict) {
  ++jobs;
  switch (verdict) {
    case Verdict::verified:
      ++verified;
      break;
    case Verdict::unverified:
      ++unverified;
      break;
    case Verdict::wrong:
      ++wrong;
      break;
    case Verdict::failed:
      ++failed;
      break;
    case Verdict::cancelled:
      ++cancelled;
      break;
  }
}

Summary summarise(std::span<const Job> jobs, std::span<const Outcome> outcomes) {
  Summary summary;
  Timing timing;
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    const Job& job = jobs[i];
    const Outcome& outcome = outcomes[i];
    const bool ran = is_done(outcome.verdict);
    summary.tally.add(outcome.verdict);
    summary.groups += job.groups;
    if (job.deadline) {
      const bool met = ran && outcome.finished - job.arrival <= *job.deadline;
      summary.deadlines_missed = summary.deadlines_missed.value_or(0) + (met ? 0 : 1);
    }
    if (outcome.verdict == Verdict::failed) continue;
    timing.makespan_s = std::max(timing.makespan_s, to_seconds(outcome.finished));
    if (!ran) continue;
    const double wait_s = to_seconds(outcome.started - job.arrival);
    const double late_s = to_seconds(outcome.submitted - job.arrival);
    timing.mean_wait_s += wait_s;
    timing.max_wait_s = std::max(timing.max_wait_s, wait_s);
    timing.mean_response_s += to_seconds(outcome.finished - job.arrival);
    timing.max_response_s =
        std::max(timing.max_response_s, to_seconds(outcome.finished - job.arrival));
    timing.mean_late_s += late_s;
    timing.max_late_s = std::max(timing.max_late_s, late_s);
  }
  if (const auto ran = static_cast<double>(summary.tally.done()); ran != 0) {
    timing.mean_wait_s /= ran;
    timing.mean_response_s /= ran;
    timing.mean_late_s /= ran;
    summary.timing = timing;
  }
  return summary;
}

}  // namespace ct::replay
