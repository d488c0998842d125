#include "variants/chooser.hpp"

#include <algorithm>
#include <cmath>

namespace ct::variants {
namespace {

// Beyond this, it starts afresh.
constexpr std::size_t kMaxRecords = 16384;

// A first run may be cold, so it takes two to know a size.
constexpr std::uint32_t kSureSupport = 2;
// With fewer, a check is charged only what it must cost.
constexpr std::uint32_t kAmpleSupport = 5;

// A trial or a move must promise to take no more than this share of the time.
constexpr double kClearGain = 0.8;

// Of the jobs' time: what is spent on checking that the options passed over are still slower.
constexpr double kCheckingShare = 0.01;
// Of a job's time: what a check is taken to cost at least, so that near ties do not flap.
constexpr double kLeastCheckCost = 0.1;

// Slots first report their progress after a millisecond.
constexpr double kLeastPatienceMs = 2;

constexpr double kLongerThanAnyLoadMs = 1e6;

constexpr Nanos kShunning = std::chrono::seconds(10);

}  // namespace

Chooser::Chooser(std::span<const Device> devices) {
  for (const Device& device : devices) backlogs_.push_back({device});
}

auto Chooser::record_of(const Option& option) -> std::shared_ptr<Record> {
  if (records_.size() >= kMaxRecords) records_.clear();
  std::shared_ptr<Record>& record = records_[{option.work, option.device, option.slots}];
  if (!record) record = std::make_shared<Record>();
  return record;
}

void Chooser::price(Nanos now, std::span<const Option> options, std::uint64_t groups) {
  costs_.clear();
  for (const Option& option : options) {
    Cost& cost = costs_.emplace_back(Cost{record_of(option)});
    const Record& record = *cost.record;
    cost.run = record.times.at(groups);
    cost.run.ms += record.delay.usual_ms();
    cost.run.least_ms = record.works.at(groups).least_ms + record.delay.usual_ms();
    cost.is_open = now >= record.shunned_until;
    cost.is_known = cost.is_open && !record.times.empty();
    // A job that is queued for it will have loaded it.
    if (!option.is_loaded && record.unfinished == 0) cost.load_ms = record.load.usual_ms();

    const Backlog& backlog = backlogs_[option.device];
    const auto slots = static_cast<double>(backlog.device.slots);
    if (backlog.width + std::min<std::uint64_t>(groups, option.slots) <= backlog.device.slots)
      continue;
    // What has overrun its estimate is taken to need as long again.
    const double ahead_ms = std::abs(backlog.slot_ms / slots - to_millis(now - backlog.since));
    // Slots change hands, so a short job does not wait out a long one.
    cost.wait_ms = std::min(ahead_ms, cost.run.ms * static_cast<double>(backlog.width) / slots);
  }
}

std::optional<std::size_t> Chooser::cheapest(std::optional<std::size_t> except) const {
  std::optional<std::size_t> best;
  for (std::size_t i = 0; i < costs_.size(); ++i) {
    if (i == except || !costs_[i].is_known) continue;
    if (!best || costs_[i].total_ms() < costs_[*best].total_ms()) best = i;
  }
  return best;
}

// The cheapest, when a load is charged less what it is worth to later jobs.
std::size_t Chooser::weigh_loads(std::span<const Option> options) {
  std::size_t chosen = 0;
  double least_ms = INFINITY;
  for (std::size_t i = 0; i < costs_.size(); ++i) {
    const Cost& cost = costs_[i];
    if (!cost.is_known) continue;
    Record& record = *cost.record;
    const std::optional<std::size_t> other = cheapest(i);
    const double gain_ms = other ? costs_[*other].total_ms() - cost.wait_ms - cost.run.ms : 0;
    record.prospect.note(std::max(gain_ms, 0.0),
                         backlogs_[options[i].device].keeping_ms - record.keeping_ms);
    const bool may_pay = cost.load_ms > 0 && gain_ms > 0;
    const double ms = cost.total_ms() - (may_pay ? record.prospect.worth_ms(cost.load_ms) : 0);
    if (ms >= least_ms) continue;
    least_ms = ms;
    chosen = i;
  }
  return chosen;
}

void Chooser::note_displacement(std::span<const Option> options, std::size_t chosen) {
  const DeviceIndex device = options[chosen].device;
  const auto displaces = [&](std::size_t i) {
    return options[i].device == device && costs_[i].record->load.usual_ms() > 0;
  };
  if (!options[chosen].is_loaded) costs_[chosen].record->prospect.note_load();
  if (backlogs_[device].device.loads_displace && displaces(chosen)) {
    double lost_ms = kLongerThanAnyLoadMs;
    for (std::size_t i = 0; i < costs_.size(); ++i) {
      if (costs_[i].is_known && !displaces(i))
        lost_ms = std::min(lost_ms, costs_[i].total_ms() - costs_[chosen].total_ms());
    }
    backlogs_[device].keeping_ms += std::max(lost_ms, 0.0);
  }
  for (std::size_t i = 0; i < costs_.size(); ++i)
    costs_[i].record->keeping_ms = backlogs_[options[i].device].keeping_ms;
}

std::optional<std::size_t> Chooser::worth_trying(std::size_t best, std::uint64_t groups) {
  const double best_ms = costs_[best].total_ms();
  std::optional<std::size_t> trial;
  for (std::size_t i = 0; i < costs_.size(); ++i) {
    const Cost& cost = costs_[i];
    if (i == best || !cost.is_open || cost.record->unfinished > 0) continue;
    const double hope_ms = cost.wait_ms + cost.load_ms + cost.run.least_ms;
    const bool may_win = cost.run.support < kSureSupport && hope_ms < kClearGain * best_ms;
    const double check_ms = cost.run.support < kAmpleSupport ? hope_ms : cost.total_ms();
    double& allowance_ms = cost.record->allowance_ms[TimeCurve::class_of(groups)];
    allowance_ms += kCheckingShare * best_ms / static_cast<double>(costs_.size() - 1);
    const bool is_due = allowance_ms >= std::max(check_ms - best_ms, kLeastCheckCost * best_ms);
    if (trial || !(may_win || is_due)) continue;
    trial = i;
    allowance_ms = 0;
  }
  return trial;
}

Chooser::Choice Chooser::choose(Nanos now, std::span<const Option> options, std::uint64_t groups,
                                bool may_try) {
  price(now, options, groups);
  const std::optional<std::size_t> best = cheapest(std::nullopt);
  if (!best) {
    const auto open = std::ranges::find_if(costs_, &Cost::is_open);
    return {open == costs_.end() ? 0 : static_cast<std::size_t>(open - costs_.begin())};
  }
  const std::optional<std::size_t> trial = may_try ? worth_trying(*best, groups) : std::nullopt;
  Choice choice{trial.value_or(weigh_loads(options))};
  note_displacement(options, choice.option);
  const std::optional<std::size_t> fallback = cheapest(choice.option);
  if (fallback && (trial || costs_[choice.option].run.support < kSureSupport)) {
    const double ms = std::max(costs_[*fallback].total_ms() / 2, kLeastPatienceMs);
    choice.patience = Nanos(std::llround(std::min(ms * 1e6, 1e18)));
  }
  return choice;
}

std::optional<std::size_t> Chooser::rethink(Nanos now, std::span<const Option> options,
                                            std::size_t current, std::uint64_t groups, Nanos rest) {
  price(now, options, groups);
  const std::optional<std::size_t> other = cheapest(current);
  return other && costs_[*other].total_ms() < kClearGain * to_millis(rest) ? other : std::nullopt;
}

Chooser::Ticket Chooser::enter(Nanos now, const Option& option, std::uint64_t groups) {
  Backlog& backlog = backlogs_[option.device];
  Ticket ticket{.record = record_of(option),
                .device = option.device,
                .groups = groups,
                .width = static_cast<std::uint32_t>(std::min<std::uint64_t>(groups, option.slots)),
                .crowdings = backlog.crowdings};
  ticket.slot_ms = ticket.record->times.at(groups).ms * ticket.width;
  ticket.loads = ticket.record->unfinished++ == 0 && !option.is_loaded;
  if (backlog.width == 0) backlog.since = now;
  backlog.width += ticket.width;
  backlog.slot_ms += ticket.slot_ms;
  if (backlog.width > backlog.device.slots) ++backlog.crowdings;
  return ticket;
}

void Chooser::leave(Nanos now, const Ticket& ticket, const Measurement& measured) {
  Backlog& backlog = backlogs_[ticket.device];
  backlog.width -= ticket.width;
  backlog.slot_ms = backlog.width == 0 ? 0 : backlog.slot_ms - ticket.slot_ms;
  backlog.since = now;
  Record& record = *ticket.record;
  --record.unfinished;
  if (measured.groups_done == 0) return;

  // Among other jobs, only the time on its slots tells what it would have taken alone.
  const bool was_alone = backlog.crowdings == ticket.crowdings;
  if (ticket.loads || was_alone)
    (ticket.loads ? record.load : record.delay).add(to_millis(measured.delay));
  const double work_ms = to_millis(measured.busy) / ticket.width;
  const double whole =
      static_cast<double>(ticket.groups) / static_cast<double>(measured.groups_done);
  record.times.add(ticket.groups, (was_alone ? to_millis(measured.run) : work_ms) * whole);
  record.works.add(ticket.groups, work_ms * whole);
}

void Chooser::shun(Nanos now, const Ticket& ticket) {
  ticket.record->shunned_until = now + kShunning;
}

}  // namespace ct::variants
