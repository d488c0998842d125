// How far estimates were from what was then measured.
#pragma once

#include <cmath>
#include <cstdint>
#include <optional>

#include "learn/model.hpp"

namespace ct::scoring {

inline double error_percent(const Estimate& estimate, double measured) {
  return 100 * std::abs(estimate.value - measured) / measured;
}

// Every figure is empty until there is a row.
class Tally {
 public:
  void add(const Estimate& estimate, double measured) {
    ++rows_;
    error_percent_ += error_percent(estimate, measured);
    estimated_ += estimate.value;
    measured_ += measured;
    if (estimate.low <= measured && measured <= estimate.high) ++covered_;
    log_width_ += std::log(estimate.high / estimate.low);
  }

  std::uint64_t rows() const { return rows_; }

  // In percent. The bias is that of the total, and positive for too high an estimate.
  std::optional<double> mape() const { return known(error_percent_ / count()); }
  std::optional<double> bias() const { return known(100 * (estimated_ - measured_) / measured_); }
  std::optional<double> coverage() const { return known(100.0 * covered_ / count()); }

  // The geometric mean of high / low.
  std::optional<double> interval_ratio() const { return known(std::exp(log_width_ / count())); }

 private:
  double count() const { return static_cast<double>(rows_); }
  std::optional<double> known(double figure) const {
    return rows_ == 0 ? std::nullopt : std::optional(figure);
  }

  std::uint64_t rows_ = 0;
  std::uint64_t covered_ = 0;
  double error_percent_ = 0;
  double estimated_ = 0;
  double measured_ = 0;
  double log_width_ = 0;
};

}  // namespace ct::scoring
