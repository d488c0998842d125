#include "learn/online/adwin.hpp"

#include <algorithm>
#include <cmath>

namespace ct::online {
namespace {

constexpr std::size_t kBucketsPerWidth = 5;
constexpr std::uint32_t kCheckPeriod = 32;
constexpr std::uint64_t kLeastSide = 5;

}  // namespace

Change Adwin::add(double value) {
  buckets_.push_back({1, value, value * value});
  ++width_;
  sum_ += value;
  squares_ += value * value;
  merge_buckets();
  if (width_ > kMaxWidth) drop_oldest();

  if (++unchecked_ < kCheckPeriod) return Change::none;
  unchecked_ = 0;
  const Change change = find_change();
  if (change != Change::none) {
    do {
      drop_oldest();
    } while (find_change() != Change::none);
  }
  return change;
}

void Adwin::merge_buckets() {
  // Widths never rise towards the end, so equal widths at both ends of a run mean too many.
  for (std::size_t newest = buckets_.size() - 1; newest >= kBucketsPerWidth;) {
    const std::size_t oldest = newest - kBucketsPerWidth;
    Bucket& merged = buckets_[oldest];
    if (merged.width != buckets_[newest].width) return;
    const auto next = buckets_.begin() + static_cast<std::ptrdiff_t>(oldest + 1);
    merged = {2 * merged.width, merged.sum + next->sum, merged.squares + next->squares};
    buckets_.erase(next);
    newest = oldest;
  }
}

// Compares the means before and after each boundary between buckets, newest boundary first.
Change Adwin::find_change() const {
  if (width_ < 2 * kLeastSide) return Change::none;
  const auto width = static_cast<double>(width_);
  const double variance = std::max(0.0, squares_ / width - mean() * mean());
  const double surprise = std::log(2 * std::log(width) / delta_);

  std::uint64_t after = 0;
  double sum_after = 0;
  for (auto bucket = buckets_.rbegin(); bucket != buckets_.rend(); ++bucket) {
    after += bucket->width;
    sum_after += bucket->sum;
    if (after < kLeastSide || width_ - after < kLeastSide) continue;
    const double per_after = 1 / static_cast<double>(after);
    const double per_before = 1 / static_cast<double>(width_ - after);
    const double rise = sum_after * per_after - (sum_ - sum_after) * per_before;
    const double slack = (per_before + per_after) * surprise;
    if (std::abs(rise) > std::sqrt(2 * variance * slack) + 2 * slack / 3) {
      return rise > 0 ? Change::rise : Change::fall;
    }
  }
  return Change::none;
}

void Adwin::drop_oldest() {
  width_ -= buckets_.front().width;
  sum_ -= buckets_.front().sum;
  squares_ -= buckets_.front().squares;
  buckets_.erase(buckets_.begin());
}

}  // namespace ct::online
