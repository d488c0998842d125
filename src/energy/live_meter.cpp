#include "energy/live_meter.hpp"

#include <algorithm>
#include <utility>

#include "core/rng.hpp"

namespace ct::energy {
namespace {

// Changes that come this close together are one, as when a decision moves several slots.
constexpr Nanos kMoment = std::chrono::microseconds(100);
constexpr std::size_t kMostPeriods = 1U << 15U;

constexpr double kSteadyShare = 0.9;
constexpr std::size_t kMeasuredMixes = 16;

}  // namespace

void LiveMeter::price() {
  if (std::exchange(is_priced_, true)) return;
  periods_.back().watts = model_ ? model_->watts(mix_).value_or(0) : 0;
}

void LiveMeter::open_period(Nanos now) {
  if (now >= periods_.back().began + kMoment) {
    price();
    periods_.push_back({now, hash_, supposed(now)});
    if (periods_.size() > kMostPeriods) periods_.pop_front();
  }
  is_priced_ = false;
}

void LiveMeter::set_model(Nanos now, std::shared_ptr<const Predictor> model) {
  open_period(now);
  model_ = std::move(model);
}

void LiveMeter::change(Nanos now, WorkKey work, std::int32_t more_slots) {
  open_period(now);
  auto entry = std::ranges::lower_bound(mix_, work, {}, &MixEntry::work);
  if (entry == mix_.end() || entry->work != work) entry = mix_.insert(entry, {work, 0});
  entry->slots += more_slots;
  if (entry->slots == 0) mix_.erase(entry);
  periods_.back().hash = hash_ += scramble(raw(work)) * more_slots;
}

double LiveMeter::supposed(Nanos at) const {
  auto period = std::ranges::upper_bound(periods_, at, {}, &Period::began);
  if (period != periods_.begin()) --period;
  return period->joules + period->watts * to_seconds(at - period->began);
}

double LiveMeter::joules(Nanos now) {
  price();
  return supposed(now) + correction_j_;
}

double LiveMeter::watts() {
  price();
  return periods_.back().watts;
}

void LiveMeter::correct(Nanos begin, Nanos end, std::optional<double> joules) {
  price();
  if (joules) {
    correction_j_ += *joules - (supposed(end) - supposed(begin));
    note_steady_mix(begin, end, *joules);
  }
  while (periods_.size() > 1 && periods_[1].began <= end) periods_.pop_front();
}

void LiveMeter::note_steady_mix(Nanos begin, Nanos end, double joules) {
  const auto each_period = [&](auto visit) {
    for (std::size_t i = 0; i < periods_.size() && periods_[i].began < end; ++i) {
      const Nanos until = i + 1 < periods_.size() ? std::min(periods_[i + 1].began, end) : end;
      visit(periods_[i].hash, std::max(until - std::max(periods_[i].began, begin), Nanos{}));
    }
  };
  // A majority vote finds the only mix that can have filled the step.
  std::uint64_t leader = 0;
  Nanos lead{};
  each_period([&](std::uint64_t hash, Nanos time) {
    lead += hash == leader ? time : -time;
    if (lead >= Nanos{}) return;
    leader = hash;
    lead = -lead;
  });
  Nanos held{};
  each_period([&](std::uint64_t hash, Nanos time) { held += hash == leader ? time : Nanos{}; });
  const double length_s = to_seconds(end - begin);
  const bool is_steady = joules > 0 && length_s > 0 && to_seconds(held) >= kSteadyShare * length_s;
  measured_.push_front(is_steady ? Measured{leader, joules / length_s} : Measured{});
  if (measured_.size() > kMeasuredMixes) measured_.pop_back();
}

std::optional<double> LiveMeter::measured_watts(std::span<const MixEntry> mix) const {
  std::uint64_t hash = 0;
  for (const MixEntry& entry : mix) hash += scramble(raw(entry.work)) * entry.slots;
  const auto found = std::ranges::find(measured_, hash, &Measured::hash);
  if (found == measured_.end() || found->watts == 0) return std::nullopt;
  return found->watts;
}

}  // namespace ct::energy
