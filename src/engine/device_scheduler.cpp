// The life of a lease: events, grants and revocations.
#include "engine/device_scheduler.hpp"

#include <algorithm>
#include <iterator>
#include <tuple>
#include <utility>

namespace ct {
namespace {

// A revoked lease returns within a few chunks, unless it is in a long group.
// A stream's returns after one small call, unless another program has its core.
Nanos late_after(const Job& job) { return std::chrono::microseconds(job.stream ? 300 : 5000); }

constexpr int kLoadsPerProtection = 4;

// How many promised jobs a grant spares the loaded slots of.
constexpr std::size_t kRivals = 16;

}  // namespace

DeviceScheduler::DeviceScheduler(DeviceIndex device, const EngineOptions& options,
                                 std::uint64_t& last_epoch)
    : device_(device),
      wait_bound_(std::max(options.wait_bound, Nanos(1))),
      stream_turn_(options.stream_turn),
      last_epoch_(last_epoch),
      rng_(scramble(options.seed) + device),
      queue_(options.device_slots[device]),
      observer_(std::in_place, device, options.device_slots[device]),
      slots_(options.device_slots[device]),
      free_(options.device_slots[device]) {
  view_.seed = rng_.next();
  view_.device_slots = options.device_slots[device];
  view_.one_loader = std::ranges::count(options.with_one_loader, device) > 0;
  if (const auto& sharing = options.sharing) {
    arbiter_.emplace(view_.device_slots, sharing->device_memory_bytes.at(device),
                     Arbiter::Patience{wait_bound_, sharing->slack});
  }
}

void DeviceScheduler::set_policy(std::unique_ptr<Policy> policy) {
  policy_ = std::move(policy);
  const Outlook outlook = policy_->outlook();
  in_order_ = dynamic_cast<const InOrder*>(policy_.get());
  elastic_ = outlook.elastic;
  predicts_ = outlook.predicts;
  queue_.set_outlook(outlook);
  plan_is_stale_ = true;
}

void DeviceScheduler::set_observing(Nanos now, bool observing) {
  if (!observing) observer_.reset();
  if (!observing || observer_) return;
  observer_.emplace(device_, static_cast<std::uint32_t>(slots_.size()));
  for (SlotIndex index = 0; index < slots_.size(); ++index) {
    const Slot& slot = slots_[index];
    if (slot.job) observer_->lease_began(now, index, slot.job->work);
    if (slot.command) observer_->lease_began(now, index, slot.command->work.value_or(kStreamWork));
  }
}

inline DeviceScheduler::Slot* DeviceScheduler::slot_of(const Lease& lease) {
  if (lease.slot >= slots_.size()) return nullptr;
  Slot& slot = slots_[lease.slot];
  return slot.job && slot.epoch == lease.epoch && slot.job->id == lease.job ? &slot : nullptr;
}

void DeviceScheduler::handle(Nanos now, const event::Submitted& event) {
  const JobSpec& spec = event.job;
  if (spec.groups == 0 && !spec.stream) {
    post<action::Finish>() = {spec.id, JobState::done};
  } else if (slots_.empty()) {
    post<action::Finish>() = {spec.id, JobState::failed};
  } else if (spec.gang > 1) {
    admit_gang(now, spec);
  } else if (Job* job = queue_.add(now, spec)) {
    if (spec.alone) ++lone_jobs_;
    if (arbiter_) job->client->account = &arbiter_->add(now, spec.tenant, *job);
    if (!spec.stream) ++view_.arrivals;
    plan_is_stale_ = true;
  }
}

void DeviceScheduler::handle(Nanos now, const event::Stopped& event) {
  if (Gang* gang = find_gang(event.job)) stop_gang(now, *gang, event.outcome);
  Job* job = queue_.find(event.job);
  if (!job || job->outcome) return;
  job->outcome = event.outcome;
  plan_is_stale_ = true;
  if (job->held == 0) {
    finish(now, *job);
  } else {
    queue_.set_target(*job, 0);
    job_stopped_ = true;
  }
}

void DeviceScheduler::handle(Nanos now, const event::Isolated& event) {
  if (Gang* gang = find_gang(event.job)) isolate_gang(now, *gang);
  Job* job = queue_.find(event.job);
  if (!job || job->alone) return;
  job->alone = true;
  ++lone_jobs_;
  alone_ += job->held;
  plan_is_stale_ = true;
}

void DeviceScheduler::handle(Nanos /*now*/, const event::SlotAvoided& event) {
  if (Gang* gang = find_gang(event.job)) gang->spec.avoid_slot = event.slot;
  if (Job* job = queue_.find(event.job)) job->avoid_slot = event.slot;
}

void DeviceScheduler::gauge_delay(Slot& slot, Nanos began) {
  slot.shows_delay = false;
  if (!slot.loads || !view_.one_loader) {
    (slot.loads ? load_delay_ : move_delay_).record(began - slot.granted);
  } else if (began > last_load_ended_) {
    // Its wait for the loads before it is no part of its own.
    load_delay_.record(began - std::max(slot.granted, std::exchange(last_load_ended_, began)));
  }
}

inline void DeviceScheduler::note_chunk(Nanos now, Slot& slot, const event::ChunkDone& chunk) {
  if (slot.job->stream) return;
  if (slot.shows_delay) gauge_delay(slot, chunk.begin);
  slot.loads = false;
  slot.last_groups = chunk.groups;
  slot.last_began = chunk.begin;
  slot.last_ended = chunk.end;
  if (slot.job->protected_until == kNever) start_protection(now, *slot.job);
  queue_.count_done(*slot.job, chunk.groups);
  if (observer_) observer_->chunk_done(chunk.lease.slot, chunk.groups, chunk.begin, chunk.end);
}

void DeviceScheduler::settle_revocation(Slot& slot, bool exhausted) {
  // A move that went as planned needs no new plan.
  (elastic_ && !slot.late && !exhausted ? slot_came_back_ : plan_is_stale_) = true;
  --slot.job->revoked;
  --revoked_;
  if (slot.late) {
    --slot.job->late;
    --late_;
  }
  if (revoked_ == late_) late_at_ = kNever;
  slot.revoked = slot.late = false;
}

inline void DeviceScheduler::note_release(Nanos now, Slot& slot, SlotIndex index, bool exhausted) {
  Job& job = *slot.job;
  if (slot.revoked) {
    settle_revocation(slot, exhausted);
  } else {
    plan_is_stale_ = true;
    queue_.set_target(job, std::min(job.target, job.kept() - 1));
  }
  // A loader finishes what it was given, even for a lease that is revoked before it can work.
  if (slot.shows_delay && slot.loads && view_.one_loader) gauge_delay(slot, now);
  if (job.alone) --alone_;
  if (job.stream) --streaming_;
  slot.job = nullptr;
  if (arbiter_) {
    --job.client->account->kernels.held;
    give_back(index);
  } else {
    free_.put_back(index);
  }
  if (observer_) observer_->lease_ended(now, index);

  if (job.held == 1 && (job.groups_left == 0 || job.outcome || job.stream)) {
    finish(now, job);
  } else {
    job.exhausted = job.held > 1 && (job.exhausted || exhausted);
    queue_.drop_lease(now, job);
  }
}

void DeviceScheduler::handle(Nanos now, const event::ChunkDone& event) {
  if (Slot* slot = slot_of(event.lease)) {
    note_chunk(now, *slot, event);
  } else {
    note_gang_report(now, {event});
  }
}

void DeviceScheduler::handle(Nanos now, const event::Released& event) {
  if (Slot* slot = slot_of(event.lease)) {
    note_release(now, *slot, event.lease.slot, event.exhausted);
  } else {
    note_gang_report(now, {.chunk = {event.lease}, .released = true});
  }
}

void DeviceScheduler::handle(Nanos now, std::span<const SlotReport> reports) {
  for (const SlotReport& report : reports) {
    Slot* slot = slot_of(report.chunk.lease);
    if (!slot) {
      note_gang_report(now, report);
      continue;
    }
    if (report.chunk.groups > 0) note_chunk(now, *slot, report.chunk);
    if (report.released) note_release(now, *slot, report.chunk.lease.slot, report.exhausted);
  }
}

void DeviceScheduler::handle(Nanos /*now*/, const event::ModelUpdated& event) {
  if (model_version_ && event.version <= *model_version_) return;
  model_version_ = event.version;
  predictor_ = event.predictor;
  ++view_.model_version;
  plan_is_stale_ |= predicts_;
  deal_is_stale_ |= awaits_power_;
}

void DeviceScheduler::decide(Nanos now, std::vector<Action>& actions) {
  if (std::exchange(job_stopped_, false)) revoke_surplus(now);
  if (now >= late_at_) mark_late_leases(now);
  const bool deals = arbiter_ &&
                     (deal_is_stale_ || plan_is_stale_ || slot_came_back_ || now >= deal_at_) &&
                     (deal_is_stale_ || divided_ || out_of_service_ > 0 || is_short_of_power() ||
                      arbiter_->has_a_say());
  if (deals) deal(now);
  find_overdue(now);
  plan_is_stale_ |= now >= review_at_;
  if (slot_came_back_ && !plan_is_stale_) {
    grant_promised(now);
    plan_is_stale_ = usable_free() > 0;
    find_overdue(now);
  }
  if (plan_is_stale_ || slot_came_back_ || now >= expiry_at_) {
    while (std::exchange(plan_is_stale_, false)) {
      replan(now);
      find_overdue(now);  // serving one overdue job makes way for the next
    }
    slot_came_back_ = false;
    expiry_at_ = kNever;
    if (streaming_ > 0 && queue_.waiting() > 0) expire_streams(now);
  }
  if (deals || divided_) close_deal(now);
  if (actions.empty()) {
    actions.swap(outbox_);
  } else {
    std::ranges::move(outbox_, std::back_inserter(actions));
    outbox_.clear();
  }
  if (observer_) observer_->flush(now, actions);
}

Lease DeviceScheduler::lease_on(SlotIndex index) const {
  return {slots_[index].job->id, device_, index, slots_[index].epoch};
}

// The works of the other jobs that have been promised slots.
inline std::span<const WorkKey> DeviceScheduler::rivals_of(const Job& job) {
  rivals_.clear();
  if (promised_.size() == 1) return {};
  for (const Job* other : std::span(promised_).first(std::min(promised_.size(), kRivals))) {
    if (other != &job && other->kept() < other->target) rivals_.push_back(other->work);
  }
  return rivals_;
}

// Returns how long it should take.
inline Nanos DeviceScheduler::expect_load(Nanos now) {
  loader_free_ = (view_.one_loader ? std::max(now, loader_free_) : now) + load_delay_.usual();
  return loader_free_ - now;
}

void DeviceScheduler::grant(Nanos now, Job& job, std::uint32_t slots) {
  for (const auto [index, loads] : free_.take(slots, job.work, rivals_of(job), job.avoid_slot)) {
    Slot& slot = slots_[index];
    slot.job = &job;
    slot.epoch = Epoch{++last_epoch_};
    slot.granted = now;
    slot.last_groups = 0;
    slot.last_ended = {};
    slot.loads = loads;
    slot.shows_delay = predicts_ || elastic_;
    const Nanos load = loads ? expect_load(now) : Nanos{};
    slot.ready = now + load;
    if (observer_) observer_->lease_began(now, index, job.work, load);
    post<action::Grant>().lease = {job.id, device_, index, slot.epoch};
  }
  queue_.add_leases(now, job, slots);

  newest_started_ = std::max(newest_started_, job.id);
  if (job.alone) alone_ += slots;
  if (job.stream) {
    streaming_ += slots;
  } else if (std::exchange(jobs_owed_turn_, false)) {
    jobs_turn_until_ = now + stream_turn_;
    review_at_ = std::min(review_at_, jobs_turn_until_);
  }
  bool was_overdue = &job == overdue_;
  if (arbiter_) {
    Account::Kernels& kernels = job.client->account->kernels;
    kernels.held += slots;
    was_overdue |= std::erase(kernels.overdue, &job) > 0;
  }
  if (was_overdue) {
    if (&job == overdue_) overdue_ = nullptr;
    // A load may take any time, so the protection runs from the first report. Streams make none.
    job.protected_until = kNever;
    if (job.stream) start_protection(now, job);
  }
}

// Long enough to get something done, and a small part of what the others may have to wait. But if
// many are overdue, their loads must not be all that the device does.
void DeviceScheduler::start_protection(Nanos now, Job& job) {
  const Nanos loads = load_delay_.usual() * (view_.one_loader ? view_.device_slots : 1);
  job.protected_until = now + std::max(wait_bound_ / 100, kLoadsPerProtection * loads);
  review_at_ = std::min(review_at_, job.protected_until);
}

void DeviceScheduler::revoke(Nanos now, SlotIndex index) {
  Slot& slot = slots_[index];
  slot.revoked = true;
  slot.revoked_at = now;
  ++slot.job->revoked;
  ++revoked_;
  late_at_ = std::min(late_at_, now + late_after(*slot.job));
  post<action::Revoke>().lease = lease_on(index);
}

void DeviceScheduler::finish(Nanos now, Job& job) {
  post<action::Finish>() = {job.id, job.outcome.value_or(JobState::done)};
  if (&job == overdue_) overdue_ = nullptr;
  if (job.alone) --lone_jobs_;
  if (arbiter_) Arbiter::remove(*job.client->account, job);
  queue_.remove(now, job);
  plan_is_stale_ = true;
}

std::uint32_t DeviceScheduler::grantable(const Job& job) const {
  const std::uint32_t limit = lease_limit(job);
  if (job.kept() >= job.target || job.held >= limit) return 0;
  const std::uint32_t free = usable_free();
  if (job.alone ? job.held + free < view_.device_slots : alone_ > 0) return 0;
  // Free slots prove nothing while the pool is kept smaller than the device.
  const auto is_company = [&](const Slot& slot) {
    return slot.job ? slot.job != &job : slot.command && slot.command->is_gang();
  };
  if (job.alone && std::ranges::any_of(slots_, is_company)) return 0;
  const std::uint32_t room = divided_ ? job.client->account->kernel_room() : free;
  return std::min({free, room, job.target - job.kept(), limit - job.held});
}

void DeviceScheduler::grant_promised(Nanos now) {
  if (free_.empty()) return;
  promised_.clear();
  for (Job* job = queue_.first_active(); job; job = JobQueue::Active::next(*job)) {
    if (job->kept() < job->target) promised_.push_back(job);
  }
  // Slots come back one by one, and the first should go to whoever needs it most.
  std::ranges::sort(promised_, {}, [&](const Job* job) {
    const Account* account = divided_ ? job->client->account : nullptr;
    const bool guaranteed = account && account->kernels.held < account->kernel_guarantee();
    return std::tuple(job != overdue_, !guaranteed, -std::int64_t{job->priority}, !job->stream,
                      job->kept() > 0, job->id);
  });
  for (Job* job : promised_) {
    if (const std::uint32_t slots = grantable(*job); slots > 0) grant(now, *job, slots);
    if (job == overdue_) return;
  }
}

void DeviceScheduler::revoke_surplus(Nanos now) {
  bool surplus = false;
  SlotIndex unwanted = kNoSlot;  // by a job that is to get one of the slots
  for (const Job* job = queue_.first_active(); job; job = JobQueue::Active::next(*job)) {
    surplus |= job->kept() > job->target;
    if (job->kept() < job->target && unwanted == kNoSlot) unwanted = job->avoid_slot;
  }
  if (!surplus) return;
  const auto revoke_if_surplus = [&](SlotIndex index) {
    if (index >= slots_.size()) return;
    const Slot& slot = slots_[index];
    if (slot.job && !slot.revoked && slot.job->kept() > slot.job->target) revoke(now, index);
  };
  for (SlotIndex index = 0; index < slots_.size(); ++index) {
    const Job* job = slots_[index].job;
    if (job && index != unwanted && index == job->avoid_slot) revoke_if_surplus(index);
  }
  // One that is still loading would come back only after that.
  for (const bool loading : {false, true}) {
    for (auto index = static_cast<SlotIndex>(slots_.size()); index-- > 0;) {
      if (index != unwanted && slots_[index].is_loading(now) == loading) revoke_if_surplus(index);
    }
  }
  revoke_if_surplus(unwanted);
}

void DeviceScheduler::expire_streams(Nanos now) {
  // A job that has been promised a slot is as good as served, if that slot is on its way.
  std::size_t promised = 0;
  bool jobs_served = false;
  for (const Job* job = queue_.first_active(); job; job = JobQueue::Active::next(*job)) {
    if (job->held == 0) ++promised;
    jobs_served |= !job->stream && job->kept() > 0;
  }
  jobs_owed_turn_ |= queue_.has_ordinary_jobs() && !jobs_served;
  if (queue_.waiting() <= std::min<std::size_t>(promised, revoked_ - late_)) return;

  for (SlotIndex index = 0; index < slots_.size(); ++index) {
    const Slot& slot = slots_[index];
    if (!slot.job || !slot.job->stream || slot.revoked) continue;
    // Within its tenant's guarantee, it would only be given the slot back.
    if (const Account* account = slot.job->client->account;
        divided_ && account->kernels.demand <= account->kernels.dealt &&
        account->kernels.demand <= account->kernel_guarantee()) {
      continue;
    }
    if (now >= slot.granted + stream_turn_) {
      queue_.set_target(*slot.job, 0);
      revoke(now, index);
    } else {
      expiry_at_ = std::min(expiry_at_, slot.granted + stream_turn_);
    }
  }
}

void DeviceScheduler::mark_late_leases(Nanos now) {
  late_at_ = kNever;
  for (Slot& slot : slots_) {
    if (!slot.revoked || slot.late) continue;
    const Nanos late_at = slot.revoked_at + late_after(*slot.job);
    if (now >= late_at) {
      slot.late = true;
      ++slot.job->late;
      ++late_;
      plan_is_stale_ = true;
    } else {
      late_at_ = std::min(late_at_, late_at);
    }
  }
}

}  // namespace ct
