// Notices a long wait while it lasts, since a job that is starved never starts.
#pragma once

#include "daemon/capture_schedule.hpp"
#include "daemon/tracing_jobs.hpp"

namespace ct::daemon {

// Ids rise with arrival, so only the oldest job that has not been looked at can be the next.
class WaitWatch {
 public:
  // Tells the schedule of each job once for its first wait, and once for each later one.
  void step(const Node& node, const JobTracer& jobs, CaptureSchedule& schedule, Nanos now);

  std::optional<Nanos> next_deadline() const { return deadline_; }

 private:
  template <typename Jobs>
  void look_at_arrivals(const Jobs& all, JobId& seen, const JobTracer& jobs,
                        CaptureSchedule& schedule, Nanos now);
  void look_at_paused(const JobTracer& jobs, CaptureSchedule& schedule, Nanos now);
  void wake_at(Nanos time) { deadline_ = std::min(time, deadline_.value_or(time)); }

  Nanos limit_{};
  JobId kernel_seen_{};
  JobId command_seen_{};
  Nanos pauses_seen_{};  // those that began by then
  std::optional<Nanos> pause_due_;
  std::optional<Nanos> deadline_;
};

}  // namespace ct::daemon
