// The accounts and their lags, and the deal among kernel jobs. arbiter_commands.cpp has the rest.
#include "engine/arbiter.hpp"

#include <cmath>

namespace ct {

Account& Arbiter::list(TenantId tenant) {
  Account& account = accounts_[tenant];
  if (!std::exchange(account.is_listed, true)) present_.push_back(&account);
  return account;
}

void Arbiter::set_quota(TenantId tenant, const Quota& quota) {
  Account& account = accounts_[tenant];
  account.quota = quota;
  std::erase(keepers_, &account);
  if (!quota.lends && quota.guaranteed > 0) keepers_.push_back(&account);
}

Account& Arbiter::add(Nanos now, TenantId tenant, Job& job) {
  Account& account = list(tenant);
  if (account.kernels.jobs.empty()) account.kernels.served = now;
  account.kernels.jobs.insert(account.kernels.jobs.end(), &job);
  return account;
}

void Arbiter::remove(Account& account, Job& job) {
  account.kernels.jobs.erase(&job);
  std::erase(account.kernels.overdue, &job);
}

bool Arbiter::has_a_say() const {
  return has_commands() || present_.size() > 1 ||
         (present_.size() == 1 && present_.front()->quota.max_slots < slots_);
}

void Arbiter::advance(Nanos now) {
  const double passed_ms = to_millis(now - std::exchange(advanced_, now));
  for (Account* account : present_) {
    account->lag_ms += account->lag_rate * passed_ms;
    account->lead_ms += account->lead_rate * passed_ms;
    account->gangs.lead_ms += account->gangs.lead_rate * passed_ms;
    if (account->kernels.held > 0) account->kernels.served = now;
  }
}

// A tenant that its own limits hold back is not hungry, or it would save up a claim on the others.
void Arbiter::assess() {
  for (Account* account : present_) {
    const Account::Kernels& kernels = account->kernels;
    const Account::Commands& commands = account->commands;
    double promised = 0;
    for (const Command* command : promised_) {
      if (&accounts_.at(command->tenant) == account) promised += command->charge;
    }
    const bool more_commands = commands.waiting.first(
        [&](const Command& command) { return own_obstacle(command).kind == Obstacle::Kind::none; });
    account->held = commands.charge - promised + kernels.charge;
    const double wanted = commands.charge + std::max(kernels.demand, kernels.charge) +
                          (more_commands ? commands.waiting.charge() - promised : 0);
    account->demand = std::min<double>(wanted, std::min(account->quota.max_slots, slots_));
  }
  share(in_service_);
  for (std::size_t i = 0; i < present_.size(); ++i) {
    Account& account = *present_[i];
    account.due = shares_[i];
    account.hungry = account.demand > std::min(account.held, account.due) + 1e-6;
  }
}

void Arbiter::share(double slots) {
  claims_.clear();
  for (const Account* account : present_) {
    const Quota& quota = account->quota;
    claims_.push_back({quota.weight, static_cast<double>(quota.guaranteed), account->demand});
  }
  shares_.resize(claims_.size());
  fair_shares(claims_, slots, shares_);
}

// What some owe, the hungry ones are owed. With nobody hungry, all is forgiven.
void Arbiter::balance_lags() {
  double total_ms = 0;
  double hungry_weight = 0;
  for (Account* account : present_) {
    if (!account->hungry) account->lag_ms = std::min(account->lag_ms, 0.0);
    total_ms += account->lag_ms;
    if (account->hungry) hungry_weight += account->quota.weight;
  }
  for (Account* account : present_) {
    if (hungry_weight == 0) {
      account->lag_ms = 0;
    } else if (account->hungry) {
      account->lag_ms -= total_ms * account->quota.weight / hungry_weight;
    }
  }
}

void Arbiter::deal_kernel_slots(std::uint32_t slots, Nanos horizon) {
  for (Account* account : present_) account->kernels.dealt = 0;
  const auto rank = [&](const Account& account) {
    const double aim = account.due + account.lag_ms / to_millis(horizon);
    return std::pair(account.kernels.dealt >= account.kernel_guarantee(),
                     account.commands.charge + account.kernels.dealt - aim);
  };
  for (; slots > 0; --slots) {
    Account* next = nullptr;
    for (Account* account : present_) {
      const Account::Kernels& kernels = account->kernels;
      if (kernels.dealt >= std::min(kernels.demand, account->kernel_limit())) continue;
      if (!next || rank(*account) < rank(*next)) next = account;
    }
    if (!next) return;
    ++next->kernels.dealt;
  }
}

void Arbiter::settle(Nanos now) {
  advance(now);
  assess();
  double used = 0;
  double weights = 0;
  for (const Account* account : present_) {
    used += account->held;
    weights += account->quota.weight;
  }
  // Of what is used, so that slots that stand idle for a wide job put nobody behind.
  share(used);
  for (std::size_t i = 0; i < present_.size(); ++i) {
    Account& account = *present_[i];
    // A debt is kept through a pause, or one long job after another would never be charged.
    account.lag_rate =
        account.has_jobs() ? shares_[i] - account.held : used * account.quota.weight / weights;

    const Account::Kernels& kernels = account.kernels;
    const bool rivals = !kernels.jobs.empty() && !account.commands.waiting.empty();
    account.lead_rate = rivals ? account.held - 2.0 * kernels.charge : 0;
    if (!rivals) account.lead_ms = 0;
    if (kernels.held >= kernels.demand) account.lead_ms = std::min(account.lead_ms, 0.0);
    settle_gang_lead(account);
  }
  balance_lags();
  std::erase_if(present_, [](Account* account) {
    if (account->has_jobs() || account->lag_ms < 0) return false;
    account->is_listed = false;
    account->lag_ms = account->lag_rate = account->due = 0;
    return true;
  });
  if (has_a_say()) return;
  // No decision will settle them again until it has.
  for (Account* account : present_) account->lag_ms = account->lag_rate = 0;
}

Standing Arbiter::standing(TenantId tenant) const {
  const auto found = accounts_.find(tenant);
  if (found == accounts_.end() || !found->second.has_jobs()) return {};
  const Account& account = found->second;
  if (has_a_say()) return {account.held, account.due, account.lag_ms};
  const auto held = static_cast<double>(account.kernels.held);
  return {held, held};
}

}  // namespace ct
