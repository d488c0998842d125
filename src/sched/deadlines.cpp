#include "sched/deadlines.hpp"

#include <algorithm>
#include <cmath>

namespace ct {
namespace {

// Jobs go ahead of the others once the time left is under the first multiple of what they need, and
// ahead of those with later deadlines under the second.
constexpr double kPressing = 3;
constexpr double kCritical = 1.5;

// For a revoked slot to come back, and for reports on their way.
constexpr double kLatencyMs = 5;

// Of one group, on one slot alone and on a device that is full of the same work.
struct Times {
  double alone_ms = 0;
  double crowded_ms = 0;
};

std::optional<Times> times_of(WorkKey work, const DeviceView& view, const Predictor& predictor) {
  const MixEntry one{work, 1};
  const MixEntry all{work, view.device_slots};
  const auto alone = predictor.predict(work, {&one, 1});
  const auto crowded = predictor.predict(work, {&all, 1});
  if (!alone || !crowded) return std::nullopt;
  return Times{std::min(alone->group_ms, crowded->group_ms),
               std::max(alone->group_ms, crowded->group_ms)};
}

}  // namespace

std::size_t Deadlines::put_urgent_first(const DeviceView& view, const Predictor& predictor,
                                        std::span<std::size_t> jobs, Nanos& review_at) {
  due_.clear();
  for (const std::size_t i : jobs) {
    if (view.jobs[i].deadline != kNever && view.jobs[i].deadline > view.now) due_.push_back(i);
  }
  if (due_.empty()) return 0;
  std::ranges::sort(due_, {}, [&](std::size_t i) { return std::pair(view.jobs[i].deadline, i); });

  // Those beyond the window are due no sooner than the last one in it, but may be due that soon.
  double unseen_ms = 0;
  for (const Backlog& backlog : view.backlog) {
    if (backlog.priority != view.jobs[due_.front()].priority) continue;
    double groups = backlog.groups_due;
    for (const JobView& job : view.jobs) {
      const bool counted = job.work == backlog.work && job.priority == backlog.priority;
      const bool due = job.deadline != kNever && job.deadline >= view.now;
      if (counted && due) groups -= static_cast<double>(job.groups_left);
    }
    if (groups < 1) continue;
    const auto times = times_of(backlog.work, view, predictor);
    unseen_ms += times ? groups * times->crowded_ms / view.device_slots : 0;
  }

  double least_ms = 0;  // of the whole device, for the jobs so far
  double likely_ms = 0;
  std::size_t kept = 0;
  std::size_t urgent = 0;
  const std::size_t last = due_.back();
  for (const std::size_t i : due_) {
    const JobView& job = view.jobs[i];
    const double left_ms = to_millis(job.deadline - view.now);
    const auto times = times_of(job.work, view, predictor);
    if (!times) {
      due_[kept++] = i;
      urgent = kept;
      continue;
    }
    const double groups = job.likely_groups_left();
    const double rounds = groups / job.max_slots;
    const double share_ms = groups * times->alone_ms / view.device_slots;
    if (std::max(least_ms + share_ms, rounds * times->alone_ms) > left_ms) continue;
    due_[kept++] = i;
    least_ms += share_ms;
    likely_ms += groups * times->crowded_ms / view.device_slots + view.load_ms;
    const double needs_ms = kLatencyMs + std::max(likely_ms + (i == last ? unseen_ms : 0),
                                                  std::ceil(rounds) * times->crowded_ms);
    if (kPressing * needs_ms >= left_ms) urgent = kept;
    if (kCritical * needs_ms >= left_ms) break;
    const double calm_ms = left_ms - (urgent == kept ? kCritical : kPressing) * needs_ms;
    review_at = std::min(review_at, view.now + from_millis(calm_ms + 1));
  }

  for (std::size_t n = 0; n < urgent; ++n) {
    const auto job = std::ranges::find(jobs, due_[n]);
    std::rotate(jobs.begin() + static_cast<std::ptrdiff_t>(n), job, job + 1);
  }
  return urgent;
}

}  // namespace ct
