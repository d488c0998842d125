#include "daemon/capture_schedule.hpp"

#include <cmath>
#include <utility>

#include "formats/quantity.hpp"

namespace ct::daemon {

void CaptureSchedule::configure(const config::Capturing& settings, Nanos now) {
  if (settings.every != settings_.every)
    periodic_at_ = settings.every ? std::optional(now + *settings.every) : std::nullopt;
  if (settings != settings_) over_.clear();
  if (last_trigger_at_) armed_at_ = *last_trigger_at_ + settings.hold_off;
  settings_ = settings;
}

void CaptureSchedule::job_failed(JobId job, Nanos at) {
  if (settings_.on_failure && is_armed(at))
    trigger("failure", {at, fmt::format("job {} failed", raw(job))});
}

void CaptureSchedule::job_waited(JobId job, Nanos since, Nanos until) {
  if (!settings_.wait_over || until - since < *settings_.wait_over || !is_armed(until)) return;
  trigger("wait", {until, fmt::format("job {} had waited {}", raw(job),
                                      formats::format_duration(until - since))});
}

void CaptureSchedule::measured(trace::Quantity quantity, std::string_view name, Nanos at,
                               double value) {
  const bool is_power = quantity == trace::Quantity::power;
  if (!is_power && quantity != trace::Quantity::temperature) return;
  const auto& threshold = is_power ? settings_.power_over_w : settings_.temperature_over_c;
  if (!threshold || !std::isfinite(value)) return;
  if (value <= *threshold) {
    over_.erase({quantity, std::string(name)});
  } else if (over_.emplace(quantity, name).second && is_armed(at)) {
    trigger(is_power ? "power" : "temperature",
            {at, fmt::format("{} reached {:.1f} {}", name, value, is_power ? "W" : "°C")});
  }
}

void CaptureSchedule::trigger(std::string_view name, trace::Cause cause) {
  const Nanos at = cause.at;
  triggered_ = Order{name, std::move(cause), at - settings_.before, at + settings_.after};
  last_trigger_at_ = at;
  armed_at_ = at + settings_.hold_off;
}

std::optional<Nanos> CaptureSchedule::next_deadline() const {
  if (!triggered_) return periodic_at_;
  return std::min(triggered_->end, periodic_at_.value_or(Nanos::max()));
}

std::optional<CaptureSchedule::Order> CaptureSchedule::take_due(Nanos now) {
  if (triggered_ && triggered_->end <= now) return std::exchange(triggered_, {});
  if (!periodic_at_ || *periodic_at_ > now) return std::nullopt;
  // Periods that were missed are skipped.
  const Nanos every = settings_.every.value_or(Nanos(1));
  const Nanos end = now - (now - *periodic_at_) % every;
  periodic_at_ = end + every;
  return Order{"periodic", {end, "periodic"}, end - settings_.before - settings_.after, end};
}

}  // namespace ct::daemon
