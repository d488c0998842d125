// Time that may be lost on something other than the objective. It is earned as a share of the time
// that passes. Once it is spent, nothing is allowed until some has been saved again.
#pragma once

#include <algorithm>

namespace ct {

class Allowance {
 public:
  explicit Allowance(double most_ms, double first_ms)
      : most_ms_(most_ms), balance_ms_(first_ms), saving_(first_ms <= 0) {}

  // Negative to spend.
  void earn(double ms) {
    balance_ms_ = std::min(balance_ms_ + ms, most_ms_);
    if (balance_ms_ <= 0) saving_ = true;
    if (balance_ms_ >= most_ms_ / 2) saving_ = false;
  }

  bool allows() const { return !saving_; }
  double balance_ms() const { return balance_ms_; }

  // How long until `allows` changes, if `rate` is earned each millisecond.
  double lasts_ms(double rate) const {
    if (saving_ && rate > 0) return (most_ms_ / 2 - balance_ms_) / rate;
    return !saving_ && rate < 0 ? balance_ms_ / -rate : 1e9;
  }

 private:
  double most_ms_;
  double balance_ms_;
  bool saving_;
};

}  // namespace ct
