// The engine's work for one device: it keeps the leases, asks the policy, and makes the moves.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "engine/arbiter.hpp"
#include "engine/delay_gauge.hpp"
#include "engine/engine.hpp"
#include "engine/free_slots.hpp"
#include "engine/gang.hpp"
#include "engine/job_queue.hpp"
#include "engine/observer.hpp"
#include "sched/baselines.hpp"
#include "sched/policy.hpp"

namespace ct {

class DeviceScheduler {
 public:
  // `last_epoch` is the engine's, and outlives this.
  DeviceScheduler(DeviceIndex device, const EngineOptions& options, std::uint64_t& last_epoch);

  void set_policy(std::unique_ptr<Policy> policy);
  void reconsider() { plan_is_stale_ = true; }
  void note_meter(const std::optional<Metering>& reading) { view_.meter = reading; }
  void set_observing(Nanos now, bool observing);

  void handle(Nanos now, const event::Submitted& event);
  void handle(Nanos now, const event::Stopped& event);
  void handle(Nanos now, const event::Isolated& event);
  void handle(Nanos now, const event::SlotAvoided& event);
  void handle(Nanos now, const event::ChunkDone& event);
  void handle(Nanos now, const event::Released& event);
  void handle(Nanos now, const event::ModelUpdated& event);
  void handle(Nanos now, std::span<const SlotReport> reports);
  void handle(Nanos now, const event::CommandQueued& event);
  void handle(Nanos now, const event::CommandLeft& event);
  void handle(Nanos now, const event::QuotaSet& event);
  void handle(Nanos now, const event::ServiceSet& event);
  void handle(Nanos now, const event::PowerSet& event);
  void set_patience(Nanos wait_bound, Nanos slack);

  void decide(Nanos now, std::vector<Action>& actions);

  // kNever at rest.
  Nanos next_deadline() const {
    // What the observer still holds is of work that the model knows, and can wait for the next job.
    if (queue_.empty()) return deal_at_;
    Nanos next = std::min(std::min(review_at_, expiry_at_), std::min(late_at_, deal_at_));
    const Nanos began = queue_.longest_wait_began();
    if (!overdue_ && began != kNever) next = std::min(next, began + wait_bound_);
    return observer_ ? std::min(next, observer_->due()) : next;
  }

  std::uint32_t free_slots() const { return free_.size(); }
  std::uint64_t plans() const { return plans_; }
  const Arbiter& arbiter() const { return arbiter_.value(); }
  Obstacle obstacle(JobId id) const;
  std::optional<Preload> take_preload(Nanos now);

 private:
  struct Slot {
    Job* job = nullptr;
    Epoch epoch{};
    Nanos granted{};
    Nanos ready{};  // by the gauge of loads
    Nanos revoked_at{};
    std::uint64_t last_groups = 0;  // of its last chunk; 0 before the first
    Nanos last_began{};
    Nanos last_ended{};
    bool loads = false;        // the slot last ran other work, and has not yet reported
    bool shows_delay = false;  // the gauges are yet to hear when it began to work
    bool revoked = false;
    bool late = false;  // revoked so long ago that plans no longer count on it
    bool in_service = true;
    const Command* command = nullptr;  // or gang, that holds it in place of a job

    bool is_loading(Nanos now) const { return loads && now < ready; }
  };

  // To be filled in where it lies, which is much quicker than copying what was only just written.
  template <typename Kind>
  Kind& post() {
    return *std::get_if<Kind>(&outbox_.emplace_back(std::in_place_type<Kind>));
  }

  // The most leases that the job may come to hold, revoked ones included.
  std::uint32_t lease_limit(const Job& job) const {
    if (job.outcome || job.exhausted) return 0;
    const std::uint32_t cap = job.max_replicas > 0 ? job.max_replicas : view_.device_slots;
    return static_cast<std::uint32_t>(
        std::min<std::uint64_t>(std::min(cap, view_.device_slots), job.groups_left));
  }

  // Leases: device_scheduler.cpp.
  Slot* slot_of(const Lease& lease);
  void note_chunk(Nanos now, Slot& slot, const event::ChunkDone& chunk);
  void gauge_delay(Slot& slot, Nanos began);
  void note_release(Nanos now, Slot& slot, SlotIndex index, bool exhausted);
  void settle_revocation(Slot& slot, bool exhausted);
  Lease lease_on(SlotIndex index) const;
  std::span<const WorkKey> rivals_of(const Job& job);
  Nanos expect_load(Nanos now);
  void grant(Nanos now, Job& job, std::uint32_t slots);
  void start_protection(Nanos now, Job& job);
  void revoke(Nanos now, SlotIndex index);
  void finish(Nanos now, Job& job);
  std::uint32_t grantable(const Job& job) const;
  void grant_promised(Nanos now);
  void revoke_surplus(Nanos now);
  void expire_streams(Nanos now);
  void mark_late_leases(Nanos now);

  // Plans: device_planning.cpp.
  bool is_pinned(const Job& job) const;
  bool could_move() const;
  bool one_is_overdue(Nanos now) const {
    return !overdue_ && queue_.longest_wait_began() <= now - wait_bound_;
  }
  void find_overdue(Nanos now) {
    while (one_is_overdue(now)) judge_longest_wait(now);
  }
  void judge_longest_wait(Nanos now);
  void describe(Nanos now, const Job& job, JobView& view);
  void build_view(Nanos now);
  void propose();
  void estimate_progress(Nanos now);
  void follow_plan(Nanos now);
  bool only_starts_are_open(Nanos now) const;
  void start_in_order(Nanos now);
  void replan(Nanos now);

  // Tenants, commands and slots out of service: device_sharing.cpp.
  std::uint32_t usable_free() const { return free_.size() - std::min(free_.size(), reserved_); }
  void give_back(SlotIndex index);
  void survey_kernels();
  void deal(Nanos now);
  bool is_short_of_power() const { return power_.slots < slots_.size() || awaits_power_; }
  bool power_allows(const Command& command) const;
  std::uint32_t powered_pool(std::uint32_t pool, std::uint32_t of_commands) const;
  bool launch(Nanos now, Command& command);
  std::uint32_t immovable_slots(Nanos now) const;
  void size_pool(Nanos now, std::uint32_t slots);
  void recall_streams(Nanos now);
  void close_deal(Nanos now);
  Nanos deal_gap() const;
  void add_heads(const Account& account, std::size_t jobs);
  void plan_for_tenants(Nanos now);
  bool start_next_tenants_jobs(Nanos now);

  // Gangs: device_gangs.cpp.
  void admit_gang(Nanos now, const JobSpec& spec);
  void queue_gang(Nanos now, const Gang& gang);
  void dismiss_gang(Nanos now, Gang& gang);
  Gang* find_gang(JobId id);
  void stop_gang(Nanos now, Gang& gang, JobState outcome);
  void isolate_gang(Nanos now, Gang& gang);
  bool grant_gang(Nanos now, Command& command);
  void note_gang_report(Nanos now, const SlotReport& report);
  void revoke_gang(Gang& gang);
  std::vector<Gang*> working_gangs();
  bool gangs_have_rivals() const;
  void review_gangs(Nanos now, std::uint32_t in_service, std::uint32_t spare);
  Nanos next_gang_review(Nanos now);

  DeviceIndex device_;
  Nanos wait_bound_;
  Nanos stream_turn_;
  std::uint64_t& last_epoch_;
  Rng rng_;

  std::unique_ptr<Policy> policy_;
  const InOrder* in_order_ = nullptr;  // the policy, if it is of that kind
  bool elastic_ = false;
  bool predicts_ = false;
  std::shared_ptr<const Predictor> predictor_;  // null until the first model arrives
  std::optional<std::uint64_t> model_version_;

  JobQueue queue_;
  std::optional<Observer> observer_;
  std::vector<Slot> slots_;
  FreeSlots free_;
  DelayGauge move_delay_;
  DelayGauge load_delay_;
  Nanos loader_free_ = Nanos::min();  // by that gauge
  Nanos last_load_ended_ = Nanos::min();
  std::uint32_t revoked_ = 0;  // leases, as are the next three
  std::uint32_t late_ = 0;
  std::uint32_t alone_ = 0;
  std::uint32_t streaming_ = 0;

  std::optional<Arbiter> arbiter_;
  bool divided_ = false;        // the arbiter limits what some tenant's kernel jobs hold
  std::uint32_t reserved_ = 0;  // slots that promised commands wait for
  std::uint32_t out_of_service_ = 0;
  event::PowerSet power_;
  bool awaits_power_ = false;  // a promised command does
  bool deal_is_stale_ = false;
  Nanos deal_at_ = kNever;
  std::map<JobId, Gang> gangs_;  // which `queue_` does not have
  std::size_t lone_jobs_ = 0;    // in `queue_`, that must run alone

  Job* overdue_ = nullptr;  // null while `divided_`, when each account has its own
  JobId newest_started_{};
  Preload last_preload_;

  // After streams have held every slot while a job waited, jobs get a turn. It starts with a grant.
  bool jobs_owed_turn_ = false;
  Nanos jobs_turn_until_ = Nanos::min();

  std::uint64_t plans_ = 0;
  bool plan_is_stale_ = false;
  bool slot_came_back_ = false;
  bool job_stopped_ = false;
  Nanos review_at_ = kNever;
  Nanos expiry_at_ = kNever;
  Nanos late_at_ = kNever;
  std::vector<Action> outbox_;

  // Members only to keep their memory.
  std::vector<Job*> window_;
  std::vector<Job*> extra_;
  std::vector<Job*> promised_;
  std::vector<WorkKey> rivals_;
  DeviceView view_;
  Plan plan_;
};

}  // namespace ct
