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

void DeviceScheduler::judge_longest_wait(Nanos now) {
  Job& job = queue_.longest_waiting();
  // Where slots are never taken back, a job behind earlier ones only has not been passed over.
  const bool passed_over = elastic_ || newest_started_ > job.id;
  plan_is_stale_ |= passed_over;
  if (passed_over && !divided_) {
    overdue_ = &job;
    return;
  }
  // Among tenants, lags bound the waits. So a job is overdue only within its own.
  if (passed_over) {
    std::vector<Job*>& overdue = job.client->account->kernels.overdue;
    if (std::ranges::find(overdue, &job) == overdue.end()) overdue.push_back(&job);
  }
  queue_.restart_wait(now, *job.client);
}

// Sets every field, since `view` last stood for another job.
inline void DeviceScheduler::describe(Nanos now, const Job& job, JobView& view) {
  view.id = job.id;
  view.client = job.client->id;
  view.work = job.work;
  view.groups = job.groups;
  view.groups_left = job.groups_left;
  view.groups_under_way = 0;
  view.silent = {};
  view.priority = job.priority;
  view.replicas = job.max_replicas;
  view.submitted = job.submitted;
  view.deadline = job.deadline;
  view.min_slots = view.late = view.loading = 0;
  view.stream = job.stream;
  view.alone = job.alone;
  view.overdue = &job == overdue_;
  view.client_is_new = job.client->is_new;
  view.client_idle_since = job.client->idle_since;
  if (is_pinned(job)) {
    view.slots = view.min_slots = view.max_slots = job.kept();
    return;
  }
  view.late = std::min(job.late, lease_limit(job));
  view.max_slots = lease_limit(job) - view.late;
  view.slots = elastic_ ? std::min(job.target, view.max_slots) : 0;
  if (job.kept() > 0 && now < job.protected_until) {
    view.min_slots = 1;
    review_at_ = std::min(review_at_, job.protected_until);
  }
}

void DeviceScheduler::build_view(Nanos now) {
  view_.now = now;
  view_.slots = view_.device_slots - (elastic_ ? late_ : revoked_);
  view_.late_since.clear();
  for (std::size_t i = 0; elastic_ && view_.late_since.size() < late_; ++i) {
    if (slots_[i].late) view_.late_since.push_back(slots_[i].revoked_at);
  }
  const bool jobs_turn = queue_.has_ordinary_jobs() && (jobs_owed_turn_ || now < jobs_turn_until_);
  view_.stream_slots = jobs_turn ? view_.slots / 2 : view_.slots;
  if (now < jobs_turn_until_) review_at_ = std::min(review_at_, jobs_turn_until_);

  view_.waiting = queue_.waiting();
  view_.move_ms = to_millis(move_delay_.usual());
  view_.load_ms = to_millis(std::max(load_delay_.usual(), move_delay_.usual()));

  view_.loader_busy_ms = view_.one_loader && loader_free_ > now ? to_millis(loader_free_ - now) : 0;

  if (overdue_) extra_.push_back(overdue_);
  queue_.window(now, elastic_ ? view_.slots : free_.size(), extra_, window_);
  extra_.clear();
  if (overdue_ && !elastic_) {
    const auto overdue = std::ranges::find(window_, overdue_);
    std::rotate(window_.begin(), overdue, overdue + 1);
  }
  view_.jobs.resize(window_.size());
  std::uint32_t committed = 0;
  for (std::uint32_t place = 0; place < window_.size(); ++place) {
    window_[place]->place = place;
    describe(now, *window_[place], view_.jobs[place]);
    committed += view_.jobs[place].min_slots;
  }
  if (predicts_) estimate_progress(now);
  for (Job* job : window_) job->place = Job::kNotShown;
  if (overdue_ && elastic_ && committed < view_.slots) {
    std::ranges::find(view_.jobs, true, &JobView::overdue)->min_slots = 1;
  }
  queue_.backlog(view_.backlog);
  if (predicts_) free_.list_loaded(view_.loaded);
}

void DeviceScheduler::estimate_progress(Nanos now) {
  for (const Slot& slot : slots_) {
    if (!slot.job || now <= slot.last_ended) continue;
    JobView& view = view_.jobs[slot.job->place];
    if (slot.is_loading(now) && !slot.revoked && !is_pinned(*slot.job)) {
      view.loading = std::min(view.loading + 1, view.slots);
    }
    view.silent =
        std::max(view.silent, now - (slot.last_groups > 0 ? slot.last_ended : slot.ready));
    const Nanos took = std::max(slot.last_ended - slot.last_began, Nanos(1));
    const double groups_per_ns =
        static_cast<double>(slot.last_groups) / static_cast<double>(took.count());
    view.groups_under_way += groups_per_ns * static_cast<double>((now - slot.last_ended).count());
  }
}

void DeviceScheduler::propose() {
  plan_.review_at = kNever;
  plan_.slots.clear();
  for (const JobView& job : view_.jobs) plan_.slots.push_back(job.slots);
  const Ignorant ignorant;
  policy_->propose(view_, predictor_ ? *predictor_ : ignorant, rng_, plan_);
  make_legal(view_, plan_);
  if (plan_.review_at > view_.now) review_at_ = std::min(review_at_, plan_.review_at);
}

void DeviceScheduler::follow_plan(Nanos now) {
  for (std::size_t i = 0; i < window_.size(); ++i) queue_.set_target(*window_[i], plan_.slots[i]);
  grant_promised(now);
  revoke_surplus(now);
}

// Whether the last plan has been carried out in full, and make_legal would have nothing to add to
// one that starts jobs in order.
inline bool DeviceScheduler::only_starts_are_open(Nanos now) const {
  return !overdue_ && revoked_ == 0 && alone_ == 0 && reserved_ == 0 && !queue_.has_streams() &&
         now >= jobs_turn_until_ && queue_.targets() + free_.size() == view_.device_slots;
}

// Has the effect of a proposal, at a cost that does not grow with the jobs that run.
inline void DeviceScheduler::start_in_order(Nanos now) {
  std::uint32_t free = free_.size();
  promised_.clear();
  queue_.visit_waiting([&](Job& job) {
    const std::uint32_t slots =
        in_order_->start(view_, {job.id, lease_limit(job), job.alone}, free);
    if (slots == 0) return false;
    queue_.set_target(job, slots);
    promised_.push_back(&job);
    return free > 0;
  });
  for (Job* job : promised_) grant(now, *job, job->target);
}

void DeviceScheduler::replan(Nanos now) {
  review_at_ = kNever;
  if (!queue_.has_ordinary_jobs()) {
    jobs_owed_turn_ = false;
    jobs_turn_until_ = Nanos::min();
  }
  if (queue_.empty() || view_.device_slots == 0 || !could_move()) return;
  ++plans_;
  if (divided_) {
    plan_for_tenants(now);
  } else if (in_order_ && only_starts_are_open(now)) {
    start_in_order(now);
  } else {
    build_view(now);
    propose();
    follow_plan(now);
  }
}

}  // namespace ct
