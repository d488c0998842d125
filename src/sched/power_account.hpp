// Holds a power cap by the meter, whatever the model believes. Staying under the cap saves time at
// the cap, which may be spent on exceeding it.
#pragma once

#include <optional>

#include "sched/allowance.hpp"
#include "sched/policy.hpp"

namespace ct {

class PowerAccount {
 public:
  void settle(const Metering& meter, double cap_w) {
    if (last_) {
      const double spent_ms = 1e3 * (meter.joules - last_->joules) / cap_w;
      saved_.earn(
          std::max(to_millis(meter.at - last_->at) - spent_ms, -kWindowMs - saved_.balance_ms()));
    }
    last_ = meter;
  }

  bool has_savings() const { return saved_.allows(); }
  bool is_in_debt() const { return saved_.balance_ms() < -kMostDebtMs; }

  // Whether to run a mix that leaves this share of the cap unused, for at least `least_ms`.
  bool allows(double headroom, double least_ms) const {
    if (is_in_debt()) return false;
    return headroom >= 0 || (has_savings() && -headroom * least_ms <= kMostSavedMs);
  }

  // Until `has_savings` or `is_in_debt` changes.
  double lasts_ms(double headroom) const {
    if (has_savings() || headroom >= 0) return saved_.lasts_ms(headroom);
    return (saved_.balance_ms() + kMostDebtMs) / -headroom;
  }

 private:
  // A cap is stated over this long, so no greater debt is kept.
  static constexpr double kWindowMs = 2000;

  // Together they are 2% of that.
  static constexpr double kMostSavedMs = 30;
  static constexpr double kMostDebtMs = 10;

  Allowance saved_{kMostSavedMs, 0};
  std::optional<Metering> last_;
};

}  // namespace ct
