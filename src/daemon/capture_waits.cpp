#include "daemon/capture_waits.hpp"

#include "daemon/node.hpp"

namespace ct::daemon {
namespace {

constexpr std::size_t kWaitsSeenPerStep = 4096;

std::optional<Nanos> first_wait_of(const JobTracer& /*jobs*/, const Job& job) {
  return job.record.started == Nanos{} ? std::optional(job.record.submitted) : std::nullopt;
}

std::optional<Nanos> first_wait_of(const JobTracer& jobs, const spool::Job& job) {
  return jobs.waiting_since(job);
}

}  // namespace

void WaitWatch::step(const Node& node, const JobTracer& jobs, CaptureSchedule& schedule,
                     Nanos now) {
  deadline_.reset();
  const std::optional<Nanos> limit = schedule.settings().wait_over;
  if (!limit) return;
  if (std::exchange(limit_, *limit) != *limit) pause_due_.reset();
  look_at_arrivals(node.dispatcher.jobs(), kernel_seen_, jobs, schedule, now);
  look_at_arrivals(node.commands.spool().jobs(), command_seen_, jobs, schedule, now);
  look_at_paused(jobs, schedule, now);
}

template <typename Jobs>
void WaitWatch::look_at_arrivals(const Jobs& all, JobId& seen, const JobTracer& jobs,
                                 CaptureSchedule& schedule, Nanos now) {
  std::size_t count = 0;
  for (auto job = all.upper_bound(seen); job != all.end(); seen = (job++)->first) {
    if (++count > kWaitsSeenPerStep) return wake_at(now);
    const std::optional<Nanos> since = first_wait_of(jobs, job->second);
    if (!since) continue;
    if (*since + limit_ > now) return wake_at(*since + limit_);
    schedule.job_waited(job->first, *since, now);
  }
}

void WaitWatch::look_at_paused(const JobTracer& jobs, CaptureSchedule& schedule, Nanos now) {
  if (jobs.paused().empty()) return;
  if (!pause_due_ || *pause_due_ <= now) {
    // No pause that begins later can be due sooner.
    Nanos earliest = now;
    for (const auto& [job, since] : jobs.paused()) {
      if (since + limit_ > now) {
        earliest = std::min(earliest, since);
      } else if (since > pauses_seen_) {
        schedule.job_waited(job, since, now);
      }
    }
    pauses_seen_ = now - limit_;
    pause_due_ = earliest + limit_;
  }
  wake_at(*pause_due_);
}

}  // namespace ct::daemon
