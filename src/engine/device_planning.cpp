// What the policy is shown, and what becomes of its answer.
#include <algorithm>

#include "engine/device_scheduler.hpp"
#include "engine/plan_check.hpp"

namespace ct {
namespace {

class Ignorant final : public Predictor {
 public:
  std::optional<Prediction> predict(WorkKey /*work*/,
                                    std::span<const MixEntry> /*mix*/) const override {
    return std::nullopt;
  }
};

}  // namespace

// The most leases that the job may come to hold, revoked ones included.
std::uint32_t DeviceScheduler::lease_limit(const Job& job) const {
  if (job.outcome || job.exhausted) return 0;
  const std::uint64_t replicas = job.spec.max_replicas > 0 ? job.spec.max_replicas : slots_.size();
  return static_cast<std::uint32_t>(
      std::min({replicas, job.groups_left, std::uint64_t{slots_.size()}}));
}

// Whether no plan may change the job's slots. A job with no group left to start gives them back as
// soon as a revocation would.
bool DeviceScheduler::is_pinned(const Job& job) const {
  return job.held > 0 && (!elastic_ || job.outcome || job.exhausted || job.groups_left <= job.held);
}

bool DeviceScheduler::could_move() const {
  if (!free_.empty()) return true;
  if (!elastic_) return false;
  for (const Job* job = queue_.first_active(); job; job = JobQueue::Active::next(*job)) {
    if (job->revoked > 0 || !is_pinned(*job)) return true;
  }
  return false;
}

void DeviceScheduler::find_overdue(Nanos now) {
  while (!overdue_ && queue_.longest_wait_began() <= now - wait_bound_) {
    Job& job = queue_.longest_waiting();
    // Where slots are never taken back, a job behind earlier ones only has not been passed over.
    if (elastic_ || newest_started_ > job.spec.id) {
      overdue_ = &job;
      plan_is_stale_ = true;
    } else {
      queue_.restart_wait(now, *job.client);
    }
  }
}

JobView DeviceScheduler::describe(Nanos now, const Job& job) {
  JobView view{.id = job.spec.id,
               .client = job.spec.client,
               .work = job.spec.work,
               .groups = job.spec.groups,
               .groups_left = job.groups_left,
               .groups_under_way = job.held > 0 ? job.groups_under_way : 0,
               .priority = job.spec.priority,
               .replicas = job.spec.max_replicas,
               .submitted = job.submitted,
               .deadline = job.deadline,
               .stream = job.spec.stream,
               .alone = job.spec.alone,
               .overdue = &job == overdue_,
               .client_is_new = job.client->is_new,
               .client_idle_since = job.client->idle_since};
  if (is_pinned(job)) {
    view.slots = view.min_slots = view.max_slots = job.kept();
    return view;
  }
  view.late = std::min(job.late, lease_limit(job));
  view.max_slots = lease_limit(job) - view.late;
  view.slots = elastic_ ? std::min(job.target, view.max_slots) : 0;
  view.loading = job.held > 0 ? std::min(job.loading, view.slots) : 0;
  if (job.kept() > 0 && now < job.protected_until) {
    view.min_slots = 1;
    review_at_ = std::min(review_at_, job.protected_until);
  }
  return view;
}

void DeviceScheduler::build_view(Nanos now) {
  view_.now = now;
  view_.slots = view_.device_slots - (elastic_ ? late_ : revoked_);
  const bool jobs_turn = queue_.has_ordinary_jobs() && (jobs_owed_turn_ || now < jobs_turn_until_);
  view_.stream_slots = jobs_turn ? view_.slots / 2 : view_.slots;
  if (now < jobs_turn_until_) review_at_ = std::min(review_at_, jobs_turn_until_);

  view_.waiting = queue_.waiting();
  view_.move_ms = to_millis(move_delay_.usual());
  view_.load_ms = to_millis(std::max(load_delay_.usual(), move_delay_.usual()));

  view_.loader_busy_ms = view_.one_loader && loader_free_ > now ? to_millis(loader_free_ - now) : 0;

  queue_.window(now, elastic_ ? view_.slots : free_.size(), overdue_, window_);
  if (overdue_ && !elastic_) {
    const auto overdue = std::ranges::find(window_, overdue_);
    std::rotate(window_.begin(), overdue, overdue + 1);
  }
  if (predicts_) estimate_progress(now);
  view_.jobs.clear();
  std::uint32_t committed = 0;
  for (const Job* job : window_) {
    view_.jobs.push_back(describe(now, *job));
    committed += view_.jobs.back().min_slots;
  }
  if (overdue_ && elastic_ && committed < view_.slots) {
    std::ranges::find(view_.jobs, true, &JobView::overdue)->min_slots = 1;
  }
  queue_.backlog(view_.backlog);
  if (predicts_) list_loaded();
}

void DeviceScheduler::estimate_progress(Nanos now) {
  for (Job* job = queue_.first_active(); job; job = JobQueue::Active::next(*job)) {
    job->groups_under_way = 0;
    job->loading = 0;
  }
  for (const Slot& slot : slots_) {
    if (!slot.job || now <= slot.reported_until) continue;
    if (slot.is_loading(now) && !slot.revoked) ++slot.job->loading;
    slot.job->groups_under_way +=
        slot.groups_per_ns * static_cast<double>((now - slot.reported_until).count());
  }
}

void DeviceScheduler::list_loaded() {
  Mix& loaded = view_.loaded;
  loaded.clear();
  for (const SlotIndex index : free_) {
    if (!loaded_[index]) continue;
    auto entry = std::ranges::find(loaded, *loaded_[index], &MixEntry::work);
    if (entry == loaded.end()) entry = loaded.insert(entry, {*loaded_[index], 0});
    ++entry->slots;
  }
}

void DeviceScheduler::replan(Nanos now) {
  review_at_ = kNever;
  if (!queue_.has_ordinary_jobs()) {
    jobs_owed_turn_ = false;
    jobs_turn_until_ = Nanos::min();
  }
  if (queue_.empty() || !could_move()) return;

  build_view(now);
  plan_.review_at = kNever;
  plan_.slots.clear();
  for (const JobView& job : view_.jobs) plan_.slots.push_back(job.slots);
  const Ignorant ignorant;
  ++plans_;
  policy_->propose(view_, predictor_ ? *predictor_ : ignorant, rng_, plan_);
  make_legal(view_, plan_);
  if (plan_.review_at > now) review_at_ = std::min(review_at_, plan_.review_at);

  for (std::size_t i = 0; i < window_.size(); ++i) queue_.set_target(*window_[i], plan_.slots[i]);
  grant_promised(now);
  revoke_surplus(now);
}

}  // namespace ct
