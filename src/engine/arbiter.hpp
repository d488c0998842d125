// Shares one device among tenants. It says which commands start, and how many slots each tenant's
// kernel jobs should hold. Which of those jobs hold them is left to the policy.
//
// Slots are whole, shares are not, and commands cannot be interrupted. So each tenant has a lag:
// the slot time that it was due and did not get. A deal aims at its share plus that lag.
#pragma once

#include <map>
#include <span>
#include <unordered_map>
#include <vector>

#include "engine/account.hpp"
#include "engine/standing.hpp"
#include "sched/fair_share.hpp"

namespace ct {

class Arbiter {
 public:
  struct Patience {
    Nanos wait_bound{};
    Nanos slack{};
  };

  Arbiter(std::uint32_t slots, std::uint64_t memory_bytes, Patience patience)
      : slots_(slots), memory_bytes_(memory_bytes), patience_(patience) {}

  void set_patience(Patience patience) { patience_ = patience; }
  void set_quota(TenantId tenant, const Quota& quota);

  Account& add(Nanos now, TenantId tenant, Job& job);
  static void remove(Account& account, Job& job);

  // Ignored if the id is in use.
  void add(Nanos now, const CommandSpec& spec, Role role = Role::program);
  const Command* find(JobId id) const;
  // A promised command has been given `slots`.
  void start(Nanos now, Command& command, std::vector<SlotIndex> slots);
  void remove(Nanos now, JobId id);

  // The tenants that have jobs or debts.
  std::span<Account* const> accounts() const { return present_; }
  Account& account_of(const Command& command) { return accounts_.at(command.tenant); }
  const std::set<const Command*>& running() const { return running_; }
  bool has_commands() const { return !commands_.empty(); }

  bool has_waiting_commands() const { return commands_.size() > running_.size(); }

  // While some kernel job must run alone, gangs and the other kernel jobs take turns on the device.
  void note_lone_kernels(bool exist) { has_lone_kernels_ = exist; }
  bool bars_kernels() const { return lone_gangs_ > 0 || (gang_slots_ > 0 && has_lone_kernels_); }

  // Whether a maximum is exceeded, or kernel jobs cannot have their guarantees in `spare` slots.
  bool breaks_a_quota(std::uint32_t spare) const;

  // Deals as if these running gangs were waiting, and returns those that would get no slots. All of
  // them go on running, and nothing stays promised.
  std::vector<JobId> contest(Nanos now, std::span<const JobId> gangs, std::uint32_t in_service,
                             std::uint32_t spare);

  // False while one tenant's kernel jobs are all there is, and may have the whole device.
  bool has_a_say() const;

  // One decision calls these in order, each after the accounts' `kernels` are up to date.

  // Returns the commands that should start as soon as kernel jobs have left their slots. `spare`
  // counts the slots in service that no command holds.
  std::span<Command* const> deal_commands(Nanos now, std::uint32_t in_service, std::uint32_t spare);

  // Sets each account's `kernels.dealt`, so that a lag is made good within `horizon`.
  void deal_kernel_slots(std::uint32_t slots, Nanos horizon);

  // The holdings now stand until the next decision.
  void settle(Nanos now);

  // Beyond the slack, which is when the policy loses its say.
  bool is_behind(const Account& account) const { return account.lag_ms > slack_ms(account); }
  bool is_ahead(const Account& account) const { return account.lag_ms < -slack_ms(account); }

  // For the bound on waiting: it is ahead of its share by less than that bound.
  bool is_within_share(const Account& account, double forgiven_ms = 0) const {
    return account.lag_ms + forgiven_ms >= -to_millis(patience_.wait_bound) * account.due;
  }
  // Its kernel jobs have had no slot for that long.
  bool starves(const Account& account, Nanos now) const {
    return now - account.kernels.served >= patience_.wait_bound && is_within_share(account);
  }

  Nanos slack() const { return patience_.slack; }

  Standing standing(TenantId tenant) const;
  Obstacle obstacle(const Command& command) const;

 private:
  class CommandDeal;

  double slack_ms(const Account& account) const { return to_millis(patience_.slack) * account.due; }
  Account& list(TenantId tenant);
  void advance(Nanos now);
  void assess();
  void share(double slots);
  void balance_lags();
  void settle_gang_lead(Account& account) const;
  void set_promised(Command& command, bool promised);
  void withdraw_promises();
  void note_passing(Nanos now, const Command& command);
  bool is_overdue(const Account& account, Nanos now) const;
  bool could_ever_start(const Command& command) const;
  Obstacle own_obstacle(const Command& command) const;
  Obstacle device_obstacle(const Command& command) const;
  std::uint32_t slots_beyond_guarantees(const Command& command) const;
  std::uint32_t slots_on_offer(const Command& command) const;

  std::uint32_t slots_;
  std::uint64_t memory_bytes_;
  Patience patience_;

  std::map<TenantId, Account> accounts_;
  std::vector<Account*> present_;
  std::vector<const Account*> keepers_;  // that do not lend their guarantee
  Nanos advanced_{};

  std::unordered_map<JobId, Command> commands_;
  std::set<const Command*> running_;
  std::vector<Command*> promised_;
  JobId reserved_for_{};
  double typical_command_ms_ = 0;
  std::uint32_t in_service_ = slots_;
  std::uint32_t spare_slots_ = slots_;  // that no command holds or is promised, as is the next
  std::uint64_t spare_memory_bytes_ = memory_bytes_;
  std::uint32_t sharers_ = 0;     // commands without slots, running or promised
  std::uint32_t gang_slots_ = 0;  // of those running or promised, as is the next
  std::uint32_t lone_gangs_ = 0;
  bool has_lone_kernels_ = false;

  // Members only to keep their memory.
  std::vector<Claim> claims_;
  std::vector<double> shares_;
};

}  // namespace ct
