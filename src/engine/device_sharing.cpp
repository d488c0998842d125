// Tenants, commands and slots out of service. Kernel jobs get the pool of slots that these leave,
// and to a policy that pool is the whole device.
#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/device_scheduler.hpp"
#include "engine/plan_check.hpp"
#include "engine/share_check.hpp"

namespace ct {
namespace {

constexpr Nanos kLeastDealGap = std::chrono::milliseconds(5);
constexpr int kLoadsPerDeal = 8;

// While only commands wait, time alone changes little.
constexpr Nanos kCommandDealGap = std::chrono::milliseconds(500);

// Of one tenant's waiting jobs, for a policy that changes running jobs and for one that does not.
constexpr std::size_t kMostElasticHeads = 16;
constexpr std::size_t kRigidHeads = 64;

}  // namespace

void DeviceScheduler::set_patience(Nanos wait_bound, Nanos slack) {
  wait_bound_ = std::max(wait_bound, Nanos(1));
  arbiter_.value().set_patience({wait_bound_, slack});
  deal_is_stale_ = true;
}

void DeviceScheduler::handle(Nanos now, const event::CommandQueued& event) {
  arbiter_.value().add(now, event.command);
  deal_is_stale_ = true;
}

void DeviceScheduler::handle(Nanos now, const event::CommandLeft& event) {
  const Command* command = arbiter_.value().find(event.job);
  if (!command) return;
  for (const SlotIndex index : command->held) {
    if (observer_ && event.took) observer_->chunk_done(index, 1, now - *event.took, now);
    if (observer_) observer_->lease_ended(now, index);
    slots_[index].command = nullptr;
    give_back(index);
  }
  arbiter_->remove(now, event.job);
  deal_is_stale_ = true;
}

void DeviceScheduler::handle(Nanos /*now*/, const event::QuotaSet& event) {
  arbiter_.value().set_quota(event.tenant, event.quota);
  deal_is_stale_ = plan_is_stale_ = true;
}

void DeviceScheduler::handle(Nanos now, const event::ServiceSet& event) {
  CT_ASSERT(arbiter_.has_value());
  if (event.slot >= slots_.size()) return;
  Slot& slot = slots_[event.slot];
  if (std::exchange(slot.in_service, event.in_service) == event.in_service) return;
  deal_is_stale_ = plan_is_stale_ = true;
  const bool vacant = !slot.job && !slot.command;
  if (event.in_service) {
    --out_of_service_;
    if (vacant) free_.put_back(event.slot);
    return;
  }
  ++out_of_service_;
  if (vacant) free_.withdraw(event.slot);
  if (slot.job && !slot.revoked && (elastic_ || slot.job->stream)) {
    queue_.set_target(*slot.job, std::min(slot.job->target, slot.job->kept() - 1));
    revoke(now, event.slot);
  }
}

void DeviceScheduler::handle(Nanos /*now*/, const event::PowerSet& event) {
  CT_ASSERT(arbiter_.has_value());
  power_ = event;
  deal_is_stale_ = true;
}

bool DeviceScheduler::power_allows(const Command& command) const {
  if (power_.slots == 0) return false;
  if (!power_.cap_w || !predictor_) return true;
  Mix mix;
  const auto add = [&](const Command& one) {
    add_slots(mix, one.power_work, std::max(static_cast<std::uint32_t>(std::ceil(one.charge)), 1U));
  };
  for (const Command* running : arbiter_->running()) add(*running);
  // Kernel jobs that can move will make way for it.
  for (const Slot& slot : slots_) {
    if (slot.job && !elastic_) add_slots(mix, slot.job->work, 1);
  }
  if (mix.empty()) return true;
  add(command);
  std::ranges::sort(mix, {}, &MixEntry::work);
  return predictor_->watts(mix).value_or(0) <= *power_.cap_w;
}

// What the power cap leaves of the kernel jobs' slots.
std::uint32_t DeviceScheduler::powered_pool(std::uint32_t pool, std::uint32_t of_commands) const {
  // Jobs that cannot move must end before a command gets their power.
  if (power_.slots == 0 || (awaits_power_ && !elastic_ && arbiter_->running().empty())) return 0;
  if (power_.slots >= slots_.size()) return pool;
  // With none, a stream of commands would keep them out for ever.
  return std::min(pool, std::max(power_.slots - std::min(power_.slots, of_commands), 1U));
}

void DeviceScheduler::give_back(SlotIndex index) {
  if (slots_[index].in_service) {
    free_.put_back(index);
  } else {
    deal_is_stale_ = true;
  }
}

void DeviceScheduler::survey_kernels() {
  const auto slots = static_cast<std::uint32_t>(slots_.size());
  for (Account* account : arbiter_->accounts()) {
    Account::Kernels& kernels = account->kernels;
    kernels.charge = kernels.demand = kernels.held;
    kernels.late = 0;
    for (auto next = kernels.jobs.begin(); next != kernels.jobs.end() && kernels.demand < slots;
         ++next) {
      const Job& job = **next;
      if (is_pinned(job)) continue;
      const std::uint64_t cap = job.max_replicas > 0 ? std::min(job.max_replicas, slots) : slots;
      const auto usable =
          static_cast<std::uint32_t>(job.alone ? slots : std::min(cap, job.groups_left));
      kernels.demand += usable - std::min(usable, job.held);
    }
  }
  for (const Slot& slot : slots_) {
    if (!slot.job) continue;
    Account::Kernels& kernels = slot.job->client->account->kernels;
    kernels.late += slot.late ? 1 : 0;
    if (slot.job->alone) kernels.charge = std::max(kernels.held, view_.device_slots);
  }
}

bool DeviceScheduler::launch(Nanos now, Command& command) {
  // Its tenant's kernel jobs may still hold what they must give up for it.
  const Account& account = arbiter_->account_of(command);
  if (command.slots > free_.size() || account.kernels.held > account.kernel_limit()) return false;
  if (command.is_gang()) return grant_gang(now, command);
  const WorkKey work = command.work.value_or(kStreamWork);
  std::vector<SlotIndex> slots;
  if (command.slots > 0) {
    for (const FreeSlots::Taken taken : free_.take(command.slots, work, {}, kNoSlot)) {
      slots_[taken.index].command = &command;
      if (observer_) observer_->lease_began(now, taken.index, work);
      slots.push_back(taken.index);
    }
  }
  std::ranges::sort(slots);
  post<action::Launch>() = {command.id, slots};
  arbiter_->start(now, command, std::move(slots));
  return true;
}

// Those that no plan can take from their jobs.
std::uint32_t DeviceScheduler::immovable_slots(Nanos now) const {
  std::uint32_t slots = elastic_ ? late_ : revoked_;
  for (const Job* job = queue_.first_active(); job; job = JobQueue::Active::next(*job)) {
    slots +=
        is_pinned(*job) ? job->kept() : (job->kept() > 0 && now < job->protected_until ? 1 : 0);
  }
  return slots;
}

void DeviceScheduler::size_pool(Nanos now, std::uint32_t slots) {
  slots = std::max(slots, immovable_slots(now));
  plan_is_stale_ |= std::exchange(view_.device_slots, slots) != slots;
  if (slots > 0) return;
  for (Job* job = queue_.first_active(); job;) {
    queue_.set_target(*std::exchange(job, JobQueue::Active::next(*job)), 0);
  }
  revoke_surplus(now);
}

// A stream is no policy's to move, and would keep its slot for as long as it has calls.
void DeviceScheduler::recall_streams(Nanos now) {
  const bool urgent = std::ranges::any_of(arbiter_->accounts(), [](const Account* account) {
    return account->kernels.held < std::min(account->kernels.dealt, account->kernel_guarantee()) ||
           account->kernels.held > account->kernel_limit();
  });
  for (SlotIndex index = 0; index < slots_.size(); ++index) {
    const Slot& slot = slots_[index];
    if (!slot.job || !slot.job->stream || slot.revoked) continue;
    const Account* account = slot.job->client->account;
    const std::int64_t kept = std::ranges::count_if(slots_, [&](const Slot& other) {
      return other.job && !other.revoked && other.job->client->account == account;
    });
    if (kept <= account->kernels.dealt || (!urgent && now < slot.granted + stream_turn_)) continue;
    queue_.set_target(*slot.job, 0);
    revoke(now, index);
  }
}

Nanos DeviceScheduler::deal_gap() const {
  return std::max({arbiter_->slack() / 2, kLeastDealGap, kLoadsPerDeal * load_delay_.usual()});
}

void DeviceScheduler::deal(Nanos now) {
  survey_kernels();
  std::uint32_t spare = 0;
  std::uint32_t draining = 0;
  for (const Slot& slot : slots_) {
    spare += slot.in_service && !slot.command ? 1 : 0;
    draining += !slot.in_service && slot.job ? 1 : 0;
  }
  const auto in_service = static_cast<std::uint32_t>(slots_.size()) - out_of_service_;
  arbiter_->note_lone_kernels(lone_jobs_ > 0);
  if (!gangs_.empty()) review_gangs(now, in_service, spare);
  const std::span<Command* const> promised = arbiter_->deal_commands(now, in_service, spare);
  reserved_ = 0;
  awaits_power_ = false;
  for (Command* command : std::vector(promised.begin(), promised.end())) {
    spare -= command->slots;
    // None passes one that waits for power, or a hot one might never get it.
    awaits_power_ = awaits_power_ || !power_allows(*command);
    if (awaits_power_ || !launch(now, *command)) reserved_ += command->slots;
  }
  view_.commands.clear();
  for (const Slot& slot : slots_) {
    if (slot.command) add_slots(view_.commands, slot.command->work.value_or(kStreamWork), 1);
  }
  const std::uint32_t pool =
      arbiter_->bars_kernels() ? 0 : powered_pool(spare + draining, in_service - spare);
  arbiter_->deal_kernel_slots(pool, deal_gap());

  const bool was_divided = divided_;
  const auto accounts = arbiter_->accounts();
  const auto has_kernels = [](const Account* account) { return !account->kernels.jobs.empty(); };
  divided_ = std::ranges::count_if(accounts, has_kernels) > 1 ||
             std::ranges::any_of(accounts, [&](const Account* account) {
               return has_kernels(account) && account->quota.max_slots < slots_.size();
             });
  if (divided_ && overdue_) {
    std::vector<Job*>& overdue = overdue_->client->account->kernels.overdue;
    if (std::ranges::find(overdue, overdue_) == overdue.end()) overdue.push_back(overdue_);
    overdue_ = nullptr;
  }
  for (const Account* account : accounts) {
    if (!divided_ && !overdue_ && !account->kernels.overdue.empty()) {
      overdue_ = account->kernels.overdue.front();
    }
  }
  plan_is_stale_ |= was_divided != divided_ || (divided_ && (deal_is_stale_ || now >= deal_at_));
  size_pool(now, pool);
  if (streaming_ > 0) recall_streams(now);
  deal_is_stale_ = false;
}

void DeviceScheduler::close_deal(Nanos now) {
  survey_kernels();
  arbiter_->settle(now);
  const auto accounts = arbiter_->accounts();
  const bool commands_wait = std::ranges::any_of(
      accounts, [](const Account* account) { return !account->commands.waiting.empty(); });
  const bool contested = accounts.size() > 1 && std::ranges::any_of(accounts, &Account::hungry);
  // A pool that is too large shrinks as its jobs' protection ends, and streams go after their turn.
  Nanos gap = kNever;
  if (!queue_.empty() && (contested || commands_wait)) {
    gap = deal_gap();
  } else if (commands_wait) {
    gap = std::min(kCommandDealGap, std::max(wait_bound_ / 8, kLeastDealGap));
  }
  if (gap == kNever) {
    deal_at_ = kNever;
  } else {
    deal_at_ = deal_at_ <= now ? now + gap : std::min(deal_at_, now + gap);
  }
  if (!gangs_.empty()) deal_at_ = std::min(deal_at_, next_gang_review(now));
}

// Has the next view show the account's overdue job, and the first of those that wait.
void DeviceScheduler::add_heads(const Account& account, std::size_t jobs) {
  if (!account.kernels.overdue.empty()) extra_.push_back(account.kernels.overdue.front());
  for (auto next = account.kernels.jobs.begin(); next != account.kernels.jobs.end() && jobs > 0;
       ++next) {
    if ((*next)->is_active()) continue;
    extra_.push_back(*next);
    --jobs;
  }
}

void DeviceScheduler::plan_for_tenants(Nanos now) {
  if (!elastic_) {
    while (usable_free() > 0 && start_next_tenants_jobs(now)) {
    }
    return;
  }
  for (const Account* account : arbiter_->accounts()) {
    add_heads(*account, std::min<std::size_t>(view_.device_slots, kMostElasticHeads));
  }
  build_view(now);
  propose();
  hold_to_shares(*arbiter_, window_, view_, plan_);
  make_legal(view_, plan_);
  follow_plan(now);
}

// Where slots are never taken back, the free ones go to the tenant that is furthest below its deal,
// and the policy chooses among that tenant's jobs. Returns whether one started.
bool DeviceScheduler::start_next_tenants_jobs(Nanos now) {
  // A job may need more slots than a guarantee leaves, or take more than that gives.
  const auto rank = [&](const Account& account) {
    const Account::Kernels& kernels = account.kernels;
    return std::tuple(arbiter_->starves(account, now) ? now - kernels.served : Nanos{},
                      kernels.held < account.kernel_guarantee() && !arbiter_->is_ahead(account),
                      std::int64_t{kernels.dealt} - kernels.held, account.lag_ms);
  };
  const Account* next = nullptr;
  for (const Account* account : arbiter_->accounts()) {
    const bool waits =
        std::ranges::any_of(account->kernels.jobs, [](const Job* job) { return job->held == 0; });
    if (waits && account->kernel_room() > 0 && (!next || rank(*account) > rank(*next)))
      next = account;
  }
  if (!next) return false;

  const Account::Kernels& kernels = next->kernels;
  add_heads(*next, kRigidHeads);
  if (!kernels.overdue.empty()) overdue_ = kernels.overdue.front();
  build_view(now);
  overdue_ = nullptr;
  for (std::size_t i = 0; i < window_.size(); ++i) {
    if (window_[i]->held > 0) continue;
    const std::uint32_t room = window_[i]->client->account == next ? next->kernel_room() : 0;
    view_.jobs[i].max_slots = std::min(view_.jobs[i].max_slots, room);
  }
  propose();

  // The first start stands, and further ones while they are within the deal.
  const std::uint32_t held = kernels.held;
  const std::uint32_t most = std::min(kernels.dealt, next->kernel_limit());
  std::uint32_t planned = held;
  for (std::size_t i = 0; i < window_.size(); ++i) {
    if (window_[i]->held > 0) continue;
    if (planned > held && planned + plan_.slots[i] > most) plan_.slots[i] = 0;
    planned += plan_.slots[i];
  }
  follow_plan(now);
  return kernels.held > held;
}

Obstacle DeviceScheduler::obstacle(JobId id) const {
  if (const Command* command = arbiter().find(id)) {
    const Obstacle found = arbiter_->obstacle(*command);
    const bool is_next = found.kind == Obstacle::Kind::none || found.kind == Obstacle::Kind::turn ||
                         found.kind == Obstacle::Kind::slots;
    if (is_next && awaits_power_) return {Obstacle::Kind::power};
    return found;
  }
  const Job* job = queue_.find(id);
  if (!job || job->is_active()) return {};
  const Account& account = *job->client->account;
  if (out_of_service_ == slots_.size()) return {Obstacle::Kind::service, 0};
  if (account.quota.max_slots < slots_.size() && account.kernel_room() == 0) {
    return {Obstacle::Kind::tenant_slots, account.kernels.held + account.commands.slots};
  }
  if (power_.cap_w && (awaits_power_ || usable_free() > 0)) return {Obstacle::Kind::power};
  if (view_.device_slots == 0) return {Obstacle::Kind::slots, 0};
  if (overdue_ && overdue_ != job) return {Obstacle::Kind::reservation, 0, overdue_->id};
  const auto before = std::ranges::count_if(account.kernels.jobs, [&](const Job* other) {
    return other->held == 0 && StandsBefore()(other, job);
  });
  return {Obstacle::Kind::turn, static_cast<std::uint64_t>(before)};
}

}  // namespace ct
