#include "sched/turns.hpp"

#include <algorithm>

namespace ct {
namespace {

// A turn costs two moves. It is long against those, and rare enough to leave the best mix in place.
constexpr Nanos kTurn = std::chrono::milliseconds(20);
constexpr Nanos kPatience = std::chrono::milliseconds(250);
constexpr double kLoadsPerTurn = 4;  // both grow where loads are slow

constexpr std::uint32_t kMaxTurns = 16;

}  // namespace

std::span<const std::size_t> Turns::update(const DeviceView& view, std::size_t first,
                                           std::size_t end, Nanos& review_at) {
  const std::vector<JobView>& jobs = view.jobs;
  const Nanos turn_time = kTurn + from_millis(kLoadsPerTurn * view.load_ms);
  const Nanos patience = kPatience * (turn_time / kTurn);
  jobs_.clear();
  std::erase_if(turns_, [&](const Turn& turn) {
    const auto job = std::ranges::find(jobs, turn.job, &JobView::id);
    if (turn.until <= view.now || job == jobs.end() || job->max_slots == 0) return true;
    const auto index = static_cast<std::size_t>(job - jobs.begin());
    if (index >= first && index < end) jobs_.push_back(index);
    return false;
  });

  owed_.clear();
  for (std::size_t i = first; i < end; ++i) {
    const JobView& job = jobs[i];
    if (job.max_slots == 0 || (job.stream && !job.alone)) continue;
    if (job.client_idle_since == kNever) {
      // This plan may be the one that takes the client's last slot.
      if (end - first > 1) review_at = std::min(review_at, view.now + patience);
    } else if (job.client_is_new || job.client_idle_since + patience <= view.now) {
      owed_.push_back(i);
    } else {
      review_at = std::min(review_at, job.client_idle_since + patience);
    }
  }

  std::ranges::sort(owed_, {},
                    [&](std::size_t i) { return std::pair(jobs[i].client_idle_since, i); });
  const std::size_t most = std::clamp(view.slots / 4, 1U, kMaxTurns);
  for (const std::size_t i : owed_) {
    if (jobs_.size() >= most) break;
    if (std::ranges::find(turns_, jobs[i].client, &Turn::client) != turns_.end()) continue;
    turns_.push_back({jobs[i].id, jobs[i].client, view.now + turn_time});
    jobs_.push_back(i);
  }
  if (jobs.size() > 1 && !turns_.empty()) review_at = std::min(review_at, turns_.front().until);
  return jobs_;
}

}  // namespace ct
