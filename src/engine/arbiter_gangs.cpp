// What sets a gang apart from the other commands: it can be asked for its slots.
#include "engine/arbiter.hpp"

namespace ct {

bool Arbiter::breaks_a_quota(std::uint32_t spare) const {
  std::uint32_t guaranteed = 0;
  for (const Account* account : present_) {
    if (account->commands.slots > account->quota.max_slots) return true;
    guaranteed += std::min(account->kernels.demand, account->kernel_guarantee());
  }
  return guaranteed > spare;
}

std::vector<JobId> Arbiter::contest(Nanos now, std::span<const JobId> gangs,
                                    std::uint32_t in_service, std::uint32_t spare) {
  for (const JobId id : gangs) {
    Command& gang = commands_.at(id);
    Account::Commands& commands = account_of(gang).commands;
    set_promised(gang, false);
    running_.erase(&gang);
    commands.waiting.add(gang);
    commands.served = commands.idle_since = now;
    spare += gang.slots;
  }
  deal_commands(now, in_service, spare);
  std::vector<JobId> losers;
  for (const JobId id : gangs) {
    Command& gang = commands_.at(id);
    if (gang.promised) {
      note_passing(now, gang);
    } else {
      losers.push_back(id);
    }
    account_of(gang).commands.waiting.remove(gang);
  }
  withdraw_promises();
  for (const JobId id : gangs) {
    set_promised(commands_.at(id), true);
    running_.insert(&commands_.at(id));
  }
  return losers;
}

// Kernel jobs count with what they were dealt, so that slots which a policy leaves idle are not
// held against a gang.
void Arbiter::settle_gang_lead(Account& account) const {
  const Account::Kernels& kernels = account.kernels;
  Account::Gangs& gangs = account.gangs;
  const bool rivals = gangs.jobs > 0 && !kernels.jobs.empty();
  const double most_ms = rivals ? to_millis(patience_.wait_bound) * slots_ : 0;
  gangs.lead_ms = std::clamp(gangs.lead_ms, -most_ms, most_ms);
  gangs.lead_rate =
      static_cast<double>(gangs.running_slots) - std::max(kernels.charge, kernels.dealt);
  // Whoever has all that it can use saves up no claim.
  if (gangs.running == gangs.jobs) gangs.lead_rate = std::max(gangs.lead_rate, 0.0);
  if (kernels.held >= kernels.demand) gangs.lead_rate = std::min(gangs.lead_rate, 0.0);
}

}  // namespace ct
