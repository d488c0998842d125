#include "daemon/device_meter.hpp"

#include <cmath>

#include "core/deadline.hpp"
#include "daemon/daemon.hpp"

namespace ct::daemon {
namespace {

// Slots report their chunks up to 20 ms late.
constexpr Nanos kReportDelay = std::chrono::milliseconds(25);

// Each new model costs a plan, which is worth it at every step only if power is planned for.
constexpr std::uint32_t kStepsPerIdleModel = 50;

// Of what a cap leaves above idle.
constexpr double kFirstSlotShare = 0.6;

std::int32_t whole_slots(const energy::Holder& holder) {
  return static_cast<std::int32_t>(std::ceil(holder.slots));
}

}  // namespace

DeviceMeter::DeviceMeter(sensors::Meter about, std::optional<DeviceIndex> device,
                         const DeviceEntry* entry)
    : about_(std::move(about)),
      device_(device),
      stored_name_(entry ? fmt::format("{}, {}, {} slots, {}", about_.name, entry->info.model,
                                       entry->info.slots, about_.source)
                         : fmt::format("{}, {}", about_.name, about_.source)),
      splitter_(entry ? entry->info.slots : 1, about_.most_watts),
      limits_{.device = device.value_or(0)} {}

void DeviceMeter::hold(Nanos now, std::uint64_t place, const energy::Holder& holder) {
  splitter_.hold(now, place, holder);
  live_.change(now, holder.work, whole_slots(holder));
  if (!holder.is_kernel) latest_program_ = holder.work;
}

void DeviceMeter::release(Nanos now, std::uint64_t place, const energy::Holder& holder) {
  splitter_.release(now, place);
  live_.change(now, holder.work, -whole_slots(holder));
}

void DeviceMeter::take(sensors::Step step, std::optional<double> busy_processors) {
  live_.correct(step.begin, step.end, step.joules);
  latest_ = step;
  unsettled_.emplace_back(std::move(step), busy_processors);
}

std::optional<DeviceMeter::Settled> DeviceMeter::settle_next(Nanos now) {
  if (unsettled_.empty()) return std::nullopt;
  if (!splitter_.is_quiet() && now < unsettled_.front().first.end + kReportDelay)
    return std::nullopt;
  Settled settled{std::move(unsettled_.front().first)};
  const std::optional<double> busy_processors = unsettled_.front().second;
  unsettled_.pop_front();
  const sensors::Step& step = settled.step;
  settled_until_ = step.end;
  if (!step.joules) {
    splitter_.skip_to(step.end);
    totals_.gaps += step.end - step.begin;
    return settled;
  }
  const bool knew_idle = splitter_.knows_idleness();
  const energy::Split& split = settled.split =
      splitter_.split({step.begin, step.end, *step.joules, busy_processors});
  totals_.meter += split.meter;
  totals_.idle += split.idle;
  totals_.unassigned += split.unassigned;
  if (governor_ && step.end > step.begin) {
    governor_->note_step(split.slots,
                         energy::to_joules(split.meter - split.idle - split.unassigned) /
                             to_seconds(step.end - step.begin));
  }
  terms_are_stale_ |= !knew_idle || (goal_.needs_forecast() && split.slots > 0) ||
                      ++steps_since_terms_ >= kStepsPerIdleModel;
  return settled;
}

energy::Microjoules DeviceMeter::waive(WorkKey work, Nanos slot_time, energy::Microjoules most) {
  const energy::PowerTerms terms = splitter_.terms();
  const auto term = terms.works.find(work);
  if (term == terms.works.end()) return 0;
  const auto waived = std::clamp<energy::Microjoules>(
      std::llround(term->second.watts() * to_seconds(slot_time) * 1e6), 0, most);
  totals_.unassigned += waived;
  return waived;
}

void DeviceMeter::set_goal(const PowerGoal& goal) {
  if (goal == goal_) return;
  if (goal.cap_w != goal_.cap_w) governor_.reset();
  if (goal.cap_w && !governor_) governor_.emplace(*goal.cap_w);
  goal_ = goal;
  terms_are_stale_ = true;
}

void DeviceMeter::set_times(std::shared_ptr<const Predictor> times) {
  times_ = std::move(times);
  model_is_stale_ = true;
}

void DeviceMeter::forget() {
  splitter_.forget();
  terms_are_stale_ = true;
}

std::shared_ptr<const Predictor> DeviceMeter::take_model(Nanos now) {
  if (std::exchange(terms_are_stale_, false)) {
    energy::PowerTerms terms = splitter_.terms();
    // To a policy, unnamed commands and small calls are all one work.
    if (const auto program =
            latest_program_ ? terms.works.find(*latest_program_) : terms.works.end();
        program != terms.works.end()) {
      terms.works[kStreamWork] = program->second;
    }
    // With nothing at all to go by, one slot is measured first.
    if (goal_.cap_w && !about_.most_watts &&
        terms.works.size() == terms.works.count(energy::kOtherPrograms))
      terms.unknown_slot_w =
          std::max(terms.unknown_slot_w, kFirstSlotShare * (*goal_.cap_w - terms.idle_w));
    terms_ = std::make_shared<const energy::PowerTerms>(std::move(terms));
    steps_since_terms_ = 0;
    model_is_stale_ = true;
  }
  if (!std::exchange(model_is_stale_, false)) return nullptr;
  auto model = energy::with_power(times_, terms_);
  live_.set_model(now, goal_.needs_forecast() ? model : nullptr);
  return model;
}

Nanos DeviceMeter::credit() const {
  return goal_.planner_holds_cap ? energy::Governor::kPlannersCredit : energy::Governor::kCredit;
}

std::optional<Metering> DeviceMeter::metering(Nanos now) {
  if (!goal_.needs_forecast()) return std::nullopt;
  const double joules = live_.joules(now);
  if (governor_) governor_->settle(now, joules, credit());
  return Metering{now, joules, terms_->idle_w, goal_.cap_w};
}

std::optional<event::PowerSet> DeviceMeter::take_limits() {
  event::PowerSet limits{limits_.device, goal_.cap_w};
  if (rests()) {
    limits.slots = 0;
  } else if (governor_ && !goal_.planner_holds_cap) {
    limits.slots = governor_->slots(terms_->idle_w, terms_->unknown_slot_w);
  }
  if (std::exchange(limits_, limits) == limits) return std::nullopt;
  return limits;
}

std::optional<Nanos> DeviceMeter::next_deadline() {
  return first_of({governor_ ? governor_->turns_at(live_.watts(), credit()) : std::nullopt,
                   unsettled_.empty()
                       ? std::nullopt
                       : std::optional(unsettled_.front().first.end + kReportDelay)});
}

}  // namespace ct::daemon
