#include "learn/online/recent_errors.hpp"

#include <algorithm>

namespace ct::online {
namespace {

// A new ratio falls below the k-th of n earlier ones with a chance of k / (n + 1).
constexpr std::size_t kTailOneIn = 20;
constexpr std::size_t kWindow = 10 * kTailOneIn - 1;

// So that rounding does not put a measurement that never varies outside its interval.
constexpr double kMargin = 1 + 1e-9;

}  // namespace

void RecentErrors::add(double predicted, double measured) {
  const double ratio = measured / predicted;
  if (ring_.size() < kWindow) {
    ring_.push_back(ratio);
  } else {
    sorted_.erase(std::ranges::lower_bound(sorted_, ring_[oldest_]));
    ring_[oldest_] = ratio;
    oldest_ = (oldest_ + 1) % kWindow;
  }
  sorted_.insert(std::ranges::upper_bound(sorted_, ratio), ratio);
}

Estimate RecentErrors::around(double value) const {
  const std::size_t tail = (sorted_.size() + 1) / kTailOneIn;
  if (tail == 0) return vague(value);
  return {value, value * std::min(1.0, sorted_[tail - 1]) / kMargin,
          value * std::max(1.0, sorted_[sorted_.size() - tail]) * kMargin};
}

}  // namespace ct::online
