// Gangs. The arbiter deals them their slots as it does to commands, so no policy has to know of
// them. Unlike a command, a gang gives its slots back: after each turn it must win them again.
#include <algorithm>

#include "engine/device_scheduler.hpp"

namespace ct {
namespace {

// A turn is this many times as long as the gang took to start working.
constexpr int kStartsPerTurn = 4;

}  // namespace

void DeviceScheduler::admit_gang(Nanos now, const JobSpec& spec) {
  if (!arbiter_ || spec.gang > slots_.size()) {
    post<action::Finish>() = {spec.id, JobState::failed};
  } else if (const auto [entry, is_new] = gangs_.try_emplace(spec.id, Gang{spec, spec.groups});
             is_new) {
    queue_gang(now, entry->second);
  }
}

void DeviceScheduler::queue_gang(Nanos now, const Gang& gang) {
  const JobSpec& spec = gang.spec;
  // With no `work`, it teaches the model nothing, and is only a bystander in others' mixes.
  const CommandSpec wish{.id = spec.id,
                         .tenant = spec.tenant,
                         .device = device_,
                         .slots = spec.gang,
                         .priority = spec.priority,
                         .power_work = gang_power_work(spec.work)};
  arbiter_->add(now, wish, spec.alone ? Role::lone_gang : Role::gang);
  deal_is_stale_ = true;
}

// It holds no lease, and either ends or waits again.
void DeviceScheduler::dismiss_gang(Nanos now, Gang& gang) {
  const JobId id = gang.spec.id;
  arbiter_->remove(now, id);
  deal_is_stale_ = true;
  if (gang.outcome || gang.groups_left == 0) {
    post<action::Finish>() = {id, gang.outcome.value_or(JobState::done)};
    gangs_.erase(id);
  } else {
    gang = {gang.spec, gang.groups_left};
    queue_gang(now, gang);
  }
}

Gang* DeviceScheduler::find_gang(JobId id) {
  const auto found = gangs_.find(id);
  return found == gangs_.end() ? nullptr : &found->second;
}

void DeviceScheduler::stop_gang(Nanos now, Gang& gang, JobState outcome) {
  if (gang.outcome) return;
  gang.outcome = outcome;
  gang.must_leave = deal_is_stale_ = true;
  if (gang.leases.empty()) dismiss_gang(now, gang);
}

void DeviceScheduler::isolate_gang(Nanos now, Gang& gang) {
  if (std::exchange(gang.spec.alone, true)) return;
  gang.must_leave = deal_is_stale_ = true;
  if (gang.leases.empty()) dismiss_gang(now, gang);
}

bool DeviceScheduler::grant_gang(Nanos now, Command& command) {
  const bool kernels_run = std::ranges::any_of(slots_, [](const Slot& slot) { return slot.job; });
  if (kernels_run && arbiter_->bars_kernels()) return false;
  Gang& gang = gangs_.at(command.id);
  gang.granted = now;
  std::vector<SlotIndex> slots;
  for (const FreeSlots::Taken taken :
       free_.take(command.slots, gang.spec.work, {}, gang.spec.avoid_slot.value_or(kNoSlot))) {
    slots.push_back(taken.index);
  }
  // So that on the same slots, each replica is where it was.
  std::ranges::sort(slots);
  for (const SlotIndex index : slots) {
    slots_[index].command = &command;
    if (observer_) observer_->lease_began(now, index, kStreamWork);
    gang.leases.push_back({command.id, device_, index, Epoch{++last_epoch_}});
    post<action::Grant>().lease = gang.leases.back();
  }
  arbiter_->start(now, command, std::move(slots));
  return true;
}

void DeviceScheduler::note_gang_report(Nanos now, const SlotReport& report) {
  const Lease& lease = report.chunk.lease;
  Gang* gang = find_gang(lease.job);
  if (!gang || std::ranges::count(gang->leases, lease) == 0) return;
  gang->groups_left -= std::min(gang->groups_left, report.chunk.groups);
  if (report.chunk.groups > 0 && gang->turn_ends == kNever) {
    const Nanos start = std::min(report.chunk.begin - gang->granted, wait_bound_ / 10);
    gang->turn_ends = now + std::max(2 * deal_gap(), kStartsPerTurn * start);
    deal_is_stale_ = true;
  }
  if (!report.released) return;
  std::erase(gang->leases, lease);
  slots_[lease.slot].command = nullptr;
  give_back(lease.slot);
  if (observer_) observer_->lease_ended(now, lease.slot);
  gang->must_leave = deal_is_stale_ = true;
  if (gang->leases.empty()) dismiss_gang(now, *gang);
}

void DeviceScheduler::revoke_gang(Gang& gang) {
  gang.revoked = true;
  for (const Lease& lease : gang.leases) post<action::Revoke>().lease = lease;
}

// Those that hold slots, and have not been told to leave them.
std::vector<Gang*> DeviceScheduler::working_gangs() {
  std::vector<Gang*> working;
  for (const Command* command : arbiter_->running()) {
    Gang* gang = command->is_gang() ? find_gang(command->id) : nullptr;
    if (gang && !gang->revoked) working.push_back(gang);
  }
  // The arbiter has them by address, which differs from run to run.
  std::ranges::sort(working, {}, [](const Gang* gang) { return gang->spec.id; });
  return working;
}

bool DeviceScheduler::gangs_have_rivals() const {
  return !queue_.empty() || arbiter_->has_waiting_commands();
}

void DeviceScheduler::review_gangs(Nanos now, std::uint32_t in_service, std::uint32_t spare) {
  const bool cannot_wait = arbiter_->breaks_a_quota(spare);
  const auto is_drained = [&](const Lease& lease) { return !slots_[lease.slot].in_service; };
  std::vector<JobId> contested;
  for (Gang* gang : working_gangs()) {
    if (gang->must_leave || power_.slots == 0 || std::ranges::any_of(gang->leases, is_drained)) {
      revoke_gang(*gang);
    } else if (cannot_wait || (now >= gang->turn_ends && gangs_have_rivals())) {
      contested.push_back(gang->spec.id);
    }
  }
  if (contested.empty()) return;
  const std::vector<JobId> losers = arbiter_->contest(now, contested, in_service, spare);
  for (const JobId id : contested) {
    Gang& gang = gangs_.at(id);
    if (std::ranges::count(losers, id) > 0) {
      revoke_gang(gang);
    } else if (now >= gang.turn_ends) {
      gang.turn_ends = now + deal_gap();
    }
  }
}

Nanos DeviceScheduler::next_gang_review(Nanos now) {
  Nanos next = kNever;
  if (!gangs_have_rivals()) return next;
  for (const Gang* gang : working_gangs()) {
    if (gang->turn_ends > now) next = std::min(next, gang->turn_ends);
  }
  return next;
}

}  // namespace ct
