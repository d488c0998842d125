// The engine's side of the world. world_host.cpp has the spool's.
#include "tests/faults/world.hpp"

namespace ct::test {

World::World(Setup setup)
    : setup_(std::move(setup)),
      rng_(setup_.seed),
      slots_(setup_.slots),
      slot_ticks_(setup_.quotas.size()) {
  boot();
}

void World::require(bool condition, std::string_view otherwise) {
  if (!condition) violations_.push_back(fmt::format("{} at tick {}", otherwise, now_ / kTick));
}

void World::boot() {
  engine_ = std::make_unique<Engine>(
      EngineOptions{.device_slots = {setup_.slots},
                    .seed = setup_.seed,
                    .wait_bound = kWaitBound,
                    .sharing = SharingOptions{{kMemoryBytes}, 10 * kTick}});
  set_policy(setup_.policy);
  limit_power(powered_slots_);
  for (std::size_t i = 0; i < setup_.quotas.size(); ++i)
    tell(event::QuotaSet{0, TenantId(i), setup_.quotas[i]});
  for (SlotIndex i = 0; i < slots_.size(); ++i) tell(event::ServiceSet{0, i, slots_[i].in_service});
  spool_ = std::make_unique<spool::Spool>(static_cast<Host&>(*this),
                                          spool::Spool::Limits{setup_.history_jobs, 100});
  last_id_ = std::max(last_id_, raw(disk_.last_id));
  spool_->recover(saved());
  check_recovery();
}

void World::set_policy(const std::string& policy) {
  setup_.policy = policy;
  require(engine_->set_policy(policy).has_value(), "an unknown policy");
  engine_has_news_ = true;
}

void World::set_quota(TenantId tenant, const Quota& quota) {
  setup_.quotas[raw(tenant)] = quota;
  tell(event::QuotaSet{0, tenant, quota});
}

void World::set_service(SlotIndex slot, bool in_service) {
  slots_[slot].in_service = in_service;
  tell(event::ServiceSet{0, slot, in_service});
}

JobId World::submit(JobSpec spec) {
  spec.id = JobId{++last_id_};
  kernels_.emplace(spec.id, Kernel{spec});
  if (spec.gang > setup_.slots) kernels_.at(spec.id).stopped_as = JobState::failed;
  tell(event::Submitted{spec});
  return spec.id;
}

void World::cancel(JobId id) {
  if (spool_->find(id)) spool_->stop(id, JobState::cancelled, "cancelled");
  const auto kernel = kernels_.find(id);
  if (kernel == kernels_.end()) return;
  // One whose Finish is on its way has ended already.
  Kernel& job = kernel->second;
  if (job.stopped_as) return;
  if (job.held > 0 || (job.done < job.spec.groups && !(job.spec.stream && job.started)))
    job.stopped_as = JobState::cancelled;
  tell(event::Stopped{id});
}

void World::isolate(JobId id) {
  if (kernels_.contains(id)) tell(event::Isolated{id});
}

void World::limit_power(std::uint32_t slots) {
  powered_slots_ = slots;
  tell(event::PowerSet{.slots = slots});
}

void World::kill_worker(SlotIndex slot) {
  if (slots_[slot].lease) release(slot, false);
}

void World::hang(SlotIndex slot, std::uint64_t ticks) {
  if (slots_[slot].lease) slots_[slot].hangs_for = ticks;
}

void World::repeat_old_report() {
  if (old_leases_.empty()) return;
  const Lease lease = old_leases_[rng_.below(old_leases_.size())];
  tell(event::ChunkDone{lease, 1000, now_ - kTick, now_});
  tell(event::Released{lease, true});
}

std::uint32_t World::held(TenantId tenant) const {
  return std::ranges::count_if(slots_, [&](const Slot& slot) {
    return slot.lease ? kernels_.at(slot.lease->job).spec.tenant == tenant
                      : slot.command && in_engine_.at(*slot.command).tenant == tenant;
  });
}

void World::check(const action::Grant& grant) {
  const Lease& lease = grant.lease;
  Slot& slot = slots_.at(lease.slot);
  Kernel& job = kernels_.at(lease.job);
  require(!slot.lease && !slot.command, "a slot in two leases");
  require(slot.in_service, "a grant of a slot out of service");
  require(!job.stopped_as, "a grant to a job that was stopped");
  const std::uint32_t most = job.spec.gang > 1 ? job.spec.gang : job.spec.max_replicas;
  require(most == 0 || job.held < most, "too many replicas");
  require(job.spec.gang == 1 || job.held == job.grants % job.spec.gang, "a gang was refilled");
  ++job.grants;
  for (const Slot& other : slots_) {
    if (!other.lease || other.lease->job == lease.job) continue;
    require(!job.spec.alone && !kernels_.at(other.lease->job).spec.alone,
            "company for a job alone");
  }
  slot = {.lease = lease, .in_service = slot.in_service};
  require(held(job.spec.tenant) <= setup_.quotas[raw(job.spec.tenant)].max_slots,
          "a grant beyond the maximum");
  ++job.held;
  if (!job.started) job.started = now_;
}

void World::check(const action::Revoke& revoke) {
  Slot& slot = slots_.at(revoke.lease.slot);
  // One that was ordered with an event may have been overtaken by the lease's end.
  if (slot.lease == revoke.lease)
    require(!std::exchange(slot.revoked, true), "a lease revoked twice");
}

void World::check(const action::Finish& finish) {
  const auto found = kernels_.extract(finish.job);
  require(!found.empty(), "a second final state");
  if (found.empty()) return;
  const Kernel& job = found.mapped();
  require(job.held == 0, "a job finished while it held a slot");
  require(finish.state == job.stopped_as.value_or(JobState::done), "the wrong final state");
  require(job.stopped_as || job.spec.stream || job.done == job.spec.groups,
          "done with groups left");
  if (job.started) finished_kernels_.emplace(finish.job, *job.started);
}

void World::check(const action::Observe& observe) {
  require(observe.observation.group_ms > 0, "an impossible observation");
  require(observe.observation.work != kGangWork, "a gang taught the model");
}

void World::check_gangs() {
  for (const Slot& slot : slots_) {
    if (!slot.lease) continue;
    const Kernel& job = kernels_.at(slot.lease->job);
    if (job.spec.gang == 1) continue;
    require(job.grants % job.spec.gang == 0, "a gang got only some of its slots");
    const auto kept = std::ranges::count_if(slots_, [&](const Slot& other) {
      return other.lease && other.lease->job == slot.lease->job && !other.revoked;
    });
    require(kept == 0 || kept == job.spec.gang, "a gang keeps only some of its slots");
    const bool may_stay = slot.in_service && !job.stopped_as && powered_slots_ > 0 &&
                          job.spec.gang <= setup_.quotas[raw(job.spec.tenant)].max_slots;
    require(kept == 0 || may_stay, "a gang keeps a slot that it must leave");
  }
}

void World::check(const action::Launch& launch) {
  const CommandSpec& spec = in_engine_.at(launch.job);
  require(launched_.insert(launch.job).second, "a command launched twice by the engine");
  require(launch.slots.size() == spec.slots, "a command without all its slots");
  for (const SlotIndex index : launch.slots) {
    Slot& slot = slots_.at(index);
    require(!slot.lease && !slot.command, "a slot in two leases");
    require(slot.in_service, "a command on a slot out of service");
    slot.command = launch.job;
  }
  std::uint64_t memory_bytes = 0;
  std::uint64_t own_memory_bytes = 0;
  std::vector<std::uint32_t> command_slots(setup_.quotas.size());
  for (const JobId id : launched_) {
    const CommandSpec& other = in_engine_.at(id);
    memory_bytes += other.memory_bytes;
    own_memory_bytes += other.tenant == spec.tenant ? other.memory_bytes : 0;
    command_slots[raw(other.tenant)] += other.slots;
  }
  std::uint32_t spoken_for = 0;
  for (std::size_t i = 0; i < command_slots.size(); ++i) {
    const Quota& other = setup_.quotas[i];
    spoken_for +=
        std::max(command_slots[i], other.lends || i == raw(spec.tenant) ? 0 : other.guaranteed);
  }
  const Quota& quota = setup_.quotas[raw(spec.tenant)];
  require(memory_bytes <= kMemoryBytes, "more memory than the device has");
  require(own_memory_bytes <= quota.max_memory_bytes, "more memory than the tenant may have");
  require(spec.slots == 0 || held(spec.tenant) <= quota.max_slots, "a command beyond the maximum");
  require(spec.slots == 0 || spoken_for <= setup_.slots, "a command on slots that are not lent");
  spool_->on_launch(launch);
}

void World::decide() {
  do {
    engine_has_news_ = false;
    std::vector<Action> actions;
    engine_->decide(now_, actions);
    for (const Action& action : actions) std::visit([&](const auto& what) { check(what); }, action);
  } while (engine_has_news_);
  check_gangs();
  const auto free = std::ranges::count_if(
      slots_, [](const Slot& slot) { return slot.in_service && !slot.lease && !slot.command; });
  require(engine_->free_slots(0) == free, "the count of free slots is wrong");
  require(engine_->deadline_or_never() > now_, "a deadline that is already due");
}

void World::release(SlotIndex index, bool exhausted) {
  const Lease lease = *std::exchange(slots_[index].lease, std::nullopt);
  --kernels_.at(lease.job).held;
  if (old_leases_.size() < 64) old_leases_.push_back(lease);
  tell(event::Released{lease, exhausted});
}

void World::work(SlotIndex index) {
  Slot& slot = slots_[index];
  if (slot.hangs_for > 0) {
    --slot.hangs_for;
    return;
  }
  Kernel& job = kernels_.at(slot.lease->job);
  if (job.spec.gang > 1) return work_in_gang(index, job);
  if (job.done < job.spec.groups) {
    ++job.done;
    if (!job.spec.stream) tell(event::ChunkDone{*slot.lease, 1, now_ - kTick, now_});
  }
  if (slot.revoked || job.done == job.spec.groups) release(index, job.done == job.spec.groups);
}

// Its last slot counts the groups, so the others leave a tick after it.
void World::work_in_gang(SlotIndex index, Kernel& job) {
  const Slot& slot = slots_[index];
  const auto working = std::count_if(&slots_.front(), &slots_[index] + 1, [&](const Slot& other) {
    return other.lease && other.lease->job == slot.lease->job && other.hangs_for == 0;
  });
  if (working == job.spec.gang && job.done < job.spec.groups) {
    ++job.done;
    tell(event::ChunkDone{*slot.lease, 1, now_ - kTick, now_});
  }
  if (slot.revoked || job.done == job.spec.groups) release(index, job.done == job.spec.groups);
}

void World::tick() {
  // Like the daemon, it decides only after news or at a deadline, so that a missing one shows.
  if (engine_has_news_ || engine_->deadline_or_never() <= now_) decide();
  now_ += kTick;
  for (std::size_t i = 0; i < slot_ticks_.size(); ++i) slot_ticks_[i] += held(TenantId(i));
  for (SlotIndex index = 0; index < slots_.size(); ++index) {
    if (slots_[index].lease) work(index);
  }
  run_processes();
  commit();
  if (spool_->next_deadline() && *spool_->next_deadline() <= now_) spool_->step();
}

std::size_t World::unfinished(TenantId tenant, bool commands) const {
  if (commands) return spool_->load(tenant).jobs;
  return std::ranges::count_if(
      kernels_, [&](const auto& entry) { return entry.second.spec.tenant == tenant; });
}

bool World::is_at_rest() const {
  return kernels_.empty() && spool_->unfinished() == 0 && writes_.empty() && !engine_has_news_;
}

std::optional<Nanos> World::started(JobId id) const {
  if (const auto command = commands_.find(id); command != commands_.end())
    return command->second.started;
  if (const auto kernel = kernels_.find(id); kernel != kernels_.end())
    return kernel->second.started;
  const auto finished = finished_kernels_.find(id);
  return finished == finished_kernels_.end() ? std::nullopt : std::optional(finished->second);
}

void World::check_at_rest() {
  require(is_at_rest(), "jobs are stuck");
  require(engine_->free_slots(0) == setup_.slots, "a slot has leaked");
  require(!engine_->next_deadline(), "a deadline at rest");
  require(processes_.empty() && in_engine_.empty(), "a command has leaked");
  for (std::uint32_t tenant = 0; tenant < setup_.quotas.size(); ++tenant) {
    require(spool_->load(TenantId{tenant}).followed == 0, "a dependency has leaked");
  }
  for (const auto& [id, command] : commands_) {
    require(!command.acknowledged || command.shown_as || command.submission.attached,
            "an accepted job has no final state");
    require(command.shown_as != JobState::done || command.launches == 1, "done without having run");
  }
}

}  // namespace ct::test
