#include "variants/time_curve.hpp"

#include <algorithm>
#include <cmath>

namespace ct::variants {
namespace {

constexpr int kNearClasses = 3;

constexpr double kOutdating = 0.7;

// How much slower a first run may be.
constexpr double kColdFactor = 3;

// A slope between points that lie closer than this would be mostly noise.
constexpr double kSlopeSpan = 2;

}  // namespace

int TimeCurve::class_of(std::uint64_t groups) {
  return static_cast<int>(std::lround(2 * std::log2(static_cast<double>(groups))));
}

void TimeCurve::add(std::uint64_t groups, double ms) {
  SizeClass& size = classes_[class_of(groups)];
  // Runs are slowed by chance but never sped up, so a much quicker one outdates those before.
  if (ms * size.usual.groups < kOutdating * size.usual.ms * static_cast<double>(groups))
    size.count = 0;
  size.latest[size.count++ % size.latest.size()] = {static_cast<double>(groups), ms};
  auto points = size.latest;
  const auto filled = static_cast<std::size_t>(std::min<std::uint64_t>(size.count, points.size()));
  // The lower median, since a cold start or a disturbance only ever adds.
  Point* const usual = points.data() + (filled - 1) / 2;
  std::nth_element(points.data(), usual, points.data() + filled, [](Point one, Point other) {
    return one.ms * other.groups < other.ms * one.groups;
  });
  size.usual = *usual;
}

TimeCurve::Estimate TimeCurve::at(std::uint64_t groups) const {
  if (empty()) return {};
  const auto size = static_cast<double>(groups);
  const int own = class_of(groups);
  auto above = classes_.lower_bound(own);
  if (above != classes_.end() && above->second.usual.groups < size) ++above;

  Estimate estimate;
  if (above == classes_.end()) {
    estimate = beyond_largest(size);
  } else if (above == classes_.begin()) {
    estimate = below_smallest(size);
  } else {
    const Point low = std::prev(above)->second.usual;
    const Point high = above->second.usual;
    estimate.ms = low.ms + (high.ms - low.ms) * (size - low.groups) / (high.groups - low.groups);
    estimate.least_ms = std::min(estimate.ms, std::max(low.ms, high.ms * size / high.groups));
  }
  for (auto near = classes_.lower_bound(own - kNearClasses);
       near != classes_.end() && near->first <= own + kNearClasses; ++near) {
    estimate.support += std::min<std::uint64_t>(near->second.count, near->second.latest.size());
  }
  if (estimate.support != 1) return estimate;
  // One run may have been cold, unless the other sizes bear it out.
  if (classes_.size() == 1) estimate.least_ms /= kColdFactor;
  for (const auto& [number, other] : classes_) {
    const Point point = other.usual;
    estimate.least_ms = std::min(estimate.least_ms, point.ms * std::max(size / point.groups, 1.0));
  }
  return estimate;
}

TimeCurve::Estimate TimeCurve::beyond_largest(double groups) const {
  const Point last = classes_.rbegin()->second.usual;
  const double more = groups - last.groups;
  for (auto earlier = classes_.rbegin(); earlier != classes_.rend(); ++earlier) {
    const Point first = earlier->second.usual;
    if (first.groups * kSlopeSpan > last.groups) continue;
    const double slope =
        std::clamp((last.ms - first.ms) / (last.groups - first.groups), 0.0, last.ms / last.groups);
    return {last.ms + slope * more, last.ms + slope * more / 2};
  }
  return {last.ms * groups / last.groups, last.ms};
}

TimeCurve::Estimate TimeCurve::below_smallest(double groups) const {
  const Point first = classes_.begin()->second.usual;
  const double least = first.ms * groups / first.groups;
  for (const auto& [number, later] : classes_) {
    const Point last = later.usual;
    if (last.groups < first.groups * kSlopeSpan) continue;
    const double slope = (last.ms - first.ms) / (last.groups - first.groups);
    return {std::clamp(first.ms - slope * (first.groups - groups), least, first.ms), least};
  }
  return {first.ms, least};
}

}  // namespace ct::variants
