// Which commands start.
#include <tuple>
#include <utility>

#include "engine/arbiter.hpp"

namespace ct {
namespace {

using Kind = Obstacle::Kind;

constexpr double kNewDurationWeight = 0.25;

}  // namespace

// Deals out the spare slots in order of merit, to commands and to kernel jobs alike. Kernel jobs
// take part only to keep commands off their share; they are dealt to again on a shorter horizon.
class Arbiter::CommandDeal {
 public:
  CommandDeal(Arbiter& arbiter, Nanos now)
      : arbiter_(arbiter), now_(now), left_(arbiter.spare_slots_) {
    // A lag that is small beside a command's length must not hand its tenant every slot for that
    // long.
    horizon_ms_ = std::max({arbiter.typical_command_ms_, to_millis(arbiter.slack()), 1.0});
    for (const Command* command : arbiter.running_) {
      if (!command->is_gang()) horizon_ms_ = std::max(horizon_ms_, to_millis(now - command->began));
    }
    for (Account* account : arbiter.present_) bids_.push_back({account});
  }

  void run() {
    for (Bid& bid : bids_) renew(bid);
    while (true) {
      const auto best = std::ranges::min_element(bids_, {}, &Bid::rank);
      if (best == bids_.end() || std::get<Merit>(best->rank) == Merit::none) return;
      serve(*best);
      renew(*best);
    }
  }

 private:
  enum class Merit : std::uint8_t { guarantee, overdue, share, none };

  // For a command, or else for one more slot of kernel jobs.
  struct Bid {
    Account* account = nullptr;
    Command* command = nullptr;
    std::uint32_t kernel_slots = 0;  // won so far
    bool won = false;                // a command
    bool commands_closed = false;
    std::tuple<Merit, double> rank{};
  };

  bool has_waited(Nanos since) const { return now_ - since >= arbiter_.patience_.wait_bound; }

  // A gang can be asked for its slots again, so it needs no long view.
  double horizon_ms(const Command* command) const {
    return command && command->is_gang() ? std::max(to_millis(arbiter_.slack()), 1.0) : horizon_ms_;
  }

  bool bars_kernels(const Command& command) const {
    return command.role == Role::lone_gang || (command.is_gang() && arbiter_.has_lone_kernels_);
  }

  // As a kernel job that runs alone does, it takes turns even with those that have a guarantee.
  bool claims_device(const Bid& bid) const {
    return bid.command && bars_kernels(*bid.command) &&
           (arbiter_.is_behind(*bid.account) || is_pressing(bid));
  }

  bool fits(const Command& command) const {
    if (bars_kernels(command) && kernels_won_) return false;
    return command.slots <= left_ && arbiter_.device_obstacle(command).kind == Kind::none;
  }

  bool is_blocked(const Command& command) const {
    return command.is_gang() ? gangs_blocked_ : programs_blocked_;
  }

  // Once kernel jobs and gangs have given back their slots.
  bool will_fit_soon(const Command& command) const {
    return command.slots <= std::min(arbiter_.spare_slots_ + arbiter_.gang_slots_,
                                     arbiter_.slots_beyond_guarantees(command));
  }

  // Later commands of a tenant pass one that does not fit, until that is overdue. They pass a gang
  // only if it waits for a program.
  Command* next_command(const Account& account) const {
    const CommandQueue& waiting = account.commands.waiting;
    if (waiting.empty()) return nullptr;
    const auto allowed = [&](const Command& command) {
      return !is_blocked(command) && arbiter_.own_obstacle(command).kind == Kind::none;
    };
    if (arbiter_.is_overdue(account, now_) && !waiting.oldest().promised) {
      return allowed(waiting.oldest()) ? &waiting.oldest() : nullptr;
    }
    Command* first = waiting.first(allowed);
    if (first && first->is_gang() && will_fit_soon(*first)) return first;
    Command* fitting =
        waiting.first([&](const Command& command) { return fits(command) && allowed(command); });
    return fitting ? fitting : first;
  }

  // What its kernel jobs have had more than its commands is not held against those. Kernel jobs
  // would otherwise take up the tenant's whole share, since they always fit.
  static double forgiven_ms(const Account& account) { return std::max(-account.lead_ms, 0.0); }

  bool commands_starve(const Account& account) const {
    return account.commands.charge == 0 && has_waited(account.commands.idle_since);
  }

  // Its commands are then held back, or they would go on using up its whole share.
  bool kernels_starve_longer(const Account& account) const {
    return !account.kernels.jobs.empty() && has_waited(account.kernels.served) &&
           (!commands_starve(account) || account.kernels.served <= account.commands.idle_since);
  }

  // Within a tenant, its commands and its kernel jobs share equally at one priority.
  bool goes_before_kernels(const Command& command, const Bid& bid) const {
    const Account& account = *bid.account;
    if (commands_starve(account) || (is_pressing(bid) && arbiter_.is_overdue(account, now_)))
      return true;
    const std::int32_t priority = (*account.kernels.jobs.begin())->priority;
    if (command.priority != priority) return command.priority > priority;
    const double held = command.is_gang() ? account.gangs.slots : account.commands.charge;
    const double lead_ms = command.is_gang() ? account.gangs.lead_ms : account.lead_ms;
    return held + command.charge + lead_ms / horizon_ms(&command) <= bid.kernel_slots + 1;
  }

  // Whether its next command has waited for the bound, while its tenant was within its share.
  bool is_pressing(const Bid& bid) const {
    const Account& account = *bid.account;
    return !bid.won && arbiter_.is_within_share(account, forgiven_ms(account)) &&
           (arbiter_.is_overdue(account, now_) || has_waited(account.commands.served));
  }

  void renew(Bid& bid) const {
    const Account& account = *bid.account;
    const std::uint32_t kernel_most = std::min(account.kernels.demand, account.kernel_limit());
    const bool kernels_want = left_ > 0 && bid.kernel_slots < kernel_most;
    const bool blocked = programs_blocked_ && (gangs_blocked_ || account.gangs.jobs == 0);
    const bool closed = bid.commands_closed || blocked || kernels_starve_longer(account);
    bid.command = closed ? nullptr : next_command(account);
    if (bid.command &&
        (bid.command->slots + bid.kernel_slots > account.kernel_limit() ||
         (kernels_want && bid.command->slots > 0 && !goes_before_kernels(*bid.command, bid)))) {
      bid.command = nullptr;
    }
    const double held = account.commands.charge + bid.kernel_slots;
    const double size = bid.command ? bid.command->charge : 1;
    Merit merit = bid.command || kernels_want ? Merit::share : Merit::none;
    if ((merit == Merit::share && held + size <= account.quota.guaranteed) || claims_device(bid)) {
      merit = Merit::guarantee;
    } else if (bid.command
                   ? is_pressing(bid)
                   : kernels_want && bid.kernel_slots == 0 && arbiter_.starves(account, now_)) {
      merit = Merit::overdue;
    }
    const double lag_ms = account.lag_ms + (bid.command ? forgiven_ms(account) : 0);
    bid.rank = {merit, held + size / 2 - account.due - lag_ms / horizon_ms(bid.command)};
  }

  void serve(Bid& bid) {
    if (!bid.command) {
      if (left_ == 0) return;
      --left_;
      ++bid.kernel_slots;
      kernels_won_ = true;
      return;
    }
    Command& command = *bid.command;
    if (is_blocked(command)) return;
    if (fits(command)) {
      left_ -= command.slots;
      bid.won = true;
      arbiter_.set_promised(command, true);
      arbiter_.promised_.push_back(&command);
      return;
    }
    bid.commands_closed = true;
    // Slots that commands free are kept for it, if it is owed them and they would be enough. Kernel
    // jobs may use them meanwhile, since they give them back. So may gangs, while it waits for a
    // program, which may be a stream that never ends.
    const Kind obstacle = arbiter_.device_obstacle(command).kind;
    const bool owed = std::get<Merit>(bid.rank) != Merit::share || bid.account->lag_ms > 0;
    if (owed && (obstacle == Kind::slots || obstacle == Kind::memory)) {
      if (!std::exchange(programs_blocked_, true)) arbiter_.reserved_for_ = command.id;
      gangs_blocked_ = gangs_blocked_ || will_fit_soon(command);
    }
  }

  Arbiter& arbiter_;
  Nanos now_;
  std::uint32_t left_;
  double horizon_ms_ = 0;
  bool programs_blocked_ = false;
  bool gangs_blocked_ = false;
  bool kernels_won_ = false;
  std::vector<Bid> bids_;
};

void Arbiter::add(Nanos now, const CommandSpec& spec, Role role) {
  const auto [entry, is_new] = commands_.try_emplace(spec.id, Command{spec, role});
  if (!is_new) return;
  Command& command = entry->second;
  const double memory_part = static_cast<double>(spec.memory_bytes) /
                             static_cast<double>(std::max<std::uint64_t>(memory_bytes_, 1));
  command.charge = spec.slots > 0 ? spec.slots : memory_part * slots_;
  Account::Commands& commands = list(spec.tenant).commands;
  if (commands.waiting.empty()) commands.served = commands.idle_since = now;
  commands.waiting.add(command);
  if (command.is_gang()) ++account_of(command).gangs.jobs;
}

const Command* Arbiter::find(JobId id) const {
  const auto found = commands_.find(id);
  return found == commands_.end() ? nullptr : &found->second;
}

// A running command stays promised, so that it stays counted.
void Arbiter::set_promised(Command& command, bool promised) {
  command.promised = promised;
  if (command.slots == 0) sharers_ += promised ? 1 : -1;
  if (command.is_gang()) {
    const std::uint32_t change = promised ? command.slots : -command.slots;
    gang_slots_ += change;
    account_of(command).gangs.slots += change;
  }
  if (command.role == Role::lone_gang) lone_gangs_ += promised ? 1 : -1;
  Account::Commands& commands = account_of(command).commands;
  if (promised) {
    commands.slots += command.slots;
    commands.charge += command.charge;
    commands.memory_bytes += command.memory_bytes;
    spare_slots_ -= command.slots;
    spare_memory_bytes_ -= command.memory_bytes;
  } else {
    commands.slots -= command.slots;
    commands.memory_bytes -= command.memory_bytes;
    // Rounding must not leave a remainder for ever.
    commands.charge =
        commands.slots == 0 && commands.memory_bytes == 0 ? 0 : commands.charge - command.charge;
    spare_slots_ += command.slots;
    spare_memory_bytes_ += command.memory_bytes;
  }
}

void Arbiter::withdraw_promises() {
  for (Command* command : promised_) set_promised(*command, false);
  promised_.clear();
}

// A waiting command is about to be served.
void Arbiter::note_passing(Nanos now, const Command& command) {
  Account::Commands& commands = account_of(command).commands;
  commands.passed_over =
      &command == &commands.waiting.oldest() ? kNever : std::min(commands.passed_over, now);
}

void Arbiter::start(Nanos now, Command& command, std::vector<SlotIndex> slots) {
  note_passing(now, command);
  if (command.is_gang()) {
    ++account_of(command).gangs.running;
    account_of(command).gangs.running_slots += command.slots;
  }
  Account::Commands& commands = account_of(command).commands;
  commands.waiting.remove(command);
  commands.served = now;
  ++commands.running;
  command.began = now;
  command.held = std::move(slots);
  std::erase(promised_, &command);
  running_.insert(&command);
}

void Arbiter::remove(Nanos now, JobId id) {
  Command& command = commands_.at(id);
  Account::Commands& commands = account_of(command).commands;
  Account::Gangs& gangs = account_of(command).gangs;
  if (command.promised) set_promised(command, false);
  if (command.is_gang()) --gangs.jobs;
  if (running_.erase(&command) > 0) {
    --commands.running;
    commands.idle_since = now;
    if (command.is_gang()) {
      --gangs.running;
      gangs.running_slots -= command.slots;
    } else {
      const double weight = typical_command_ms_ == 0 ? 1 : kNewDurationWeight;
      typical_command_ms_ += weight * (to_millis(now - command.began) - typical_command_ms_);
    }
  } else {
    if (&command == &commands.waiting.oldest()) commands.passed_over = kNever;
    commands.waiting.remove(command);
    std::erase(promised_, &command);
  }
  commands_.erase(id);
}

std::span<Command* const> Arbiter::deal_commands(Nanos now, std::uint32_t in_service,
                                                 std::uint32_t spare) {
  advance(now);
  withdraw_promises();
  reserved_for_ = {};
  in_service_ = in_service;
  spare_slots_ = spare;
  assess();
  balance_lags();
  if (has_waiting_commands()) CommandDeal(*this, now).run();
  return promised_;
}

bool Arbiter::is_overdue(const Account& account, Nanos now) const {
  return account.commands.passed_over <= now - patience_.wait_bound &&
         could_ever_start(account.commands.waiting.oldest());
}

// Once its tenant's other commands have ended. If not, holding them back would gain it nothing.
bool Arbiter::could_ever_start(const Command& command) const {
  const Account& account = accounts_.at(command.tenant);
  return command.charge <= account.quota.max_slots &&
         command.memory_bytes <= std::min(account.quota.max_memory_bytes, memory_bytes_) &&
         command.slots <= slots_beyond_guarantees(command);
}

// The slots in service, less the guarantees that others keep or have a use for. Nobody keeps a slot
// from a gang, which gives it back.
std::uint32_t Arbiter::slots_beyond_guarantees(const Command& command) const {
  const Account& of = accounts_.at(command.tenant);
  std::uint32_t taken = 0;
  for (const Account* other : keepers_) {
    if (other != &of && !command.is_gang()) taken += other->quota.guaranteed;
  }
  for (const Account* other : present_) {
    if (other == &of || (!other->quota.lends && !command.is_gang())) continue;
    taken += std::min(other->quota.guaranteed, static_cast<std::uint32_t>(other->demand));
  }
  return in_service_ - std::min(in_service_, taken);
}

// The spare slots, less those that others keep.
std::uint32_t Arbiter::slots_on_offer(const Command& command) const {
  if (command.is_gang()) {
    const bool shut_out = lone_gangs_ > 0 || (command.role == Role::lone_gang && gang_slots_ > 0);
    return shut_out ? 0 : spare_slots_;
  }
  const Account& to = accounts_.at(command.tenant);
  std::uint32_t kept = 0;
  for (const Account* other : keepers_) {
    if (other != &to) kept += other->kernel_guarantee();
  }
  return spare_slots_ - std::min(spare_slots_, kept);
}

Obstacle Arbiter::own_obstacle(const Command& command) const {
  const Account& account = accounts_.at(command.tenant);
  const Account::Commands& commands = account.commands;
  if (command.slots > in_service_ || in_service_ == 0) return {Kind::service, in_service_};
  if (commands.charge + command.charge > account.quota.max_slots + 1e-6) {
    return {Kind::tenant_slots, commands.slots};
  }
  if (commands.memory_bytes + command.memory_bytes > account.quota.max_memory_bytes) {
    return {Kind::tenant_memory, commands.memory_bytes};
  }
  return {};
}

Obstacle Arbiter::device_obstacle(const Command& command) const {
  if (const auto slots = slots_beyond_guarantees(command); command.slots > slots) {
    return {Kind::guarantees, slots};
  }
  if (const auto slots = slots_on_offer(command); command.slots > slots) {
    return {Kind::slots, slots};
  }
  // A command that has all the slots has the device to itself.
  if (command.slots == 0 ? spare_slots_ == 0 : command.slots == slots_ && sharers_ > 0)
    return {Kind::slots, 0};
  if (command.memory_bytes > spare_memory_bytes_) return {Kind::memory, spare_memory_bytes_};
  return {};
}

Obstacle Arbiter::obstacle(const Command& command) const {
  if (command.promised) return {};
  for (const Obstacle& found : {own_obstacle(command), device_obstacle(command)}) {
    if (found.kind != Kind::none) return found;
  }
  const Account& account = accounts_.at(command.tenant);
  JobId reserved = reserved_for_;
  if (is_overdue(account, advanced_)) reserved = account.commands.waiting.oldest().id;
  if (reserved != JobId{} && reserved != command.id) return {Kind::reservation, 0, reserved};
  return {Kind::turn, account.commands.waiting.count_before(command)};
}

}  // namespace ct
