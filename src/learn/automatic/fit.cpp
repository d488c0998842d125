#include "learn/automatic/fit.hpp"

#include <algorithm>
#include <cmath>

#include "core/platform.hpp"
#include "core/rng.hpp"

namespace ct {
namespace {

// Company can raise a clock or warm a cache a little. A fit that claims more is extrapolating
// noise.
constexpr double kMostLogSpeedUp = 0.03;

}  // namespace

FeatureMap::FeatureMap(std::uint32_t slots)
    : slots_(std::clamp(slots, 2U, kMaxSlots)), per_slot_(1.0 / slots_), log_(2 * slots_ + 1) {
  for (std::size_t n = 1; n < log_.size(); ++n) log_[n] = std::log(n) / std::log(slots_);
}

Features FeatureMap::common_features(std::uint16_t own, std::uint16_t others) const {
  Features result;
  result.add(kBase, 1);
  result.add(kOwnLog, log_[own]);
  result.add(kOwnShare, (own - 1) * per_slot_);
  result.add(kOthers, pressure(own, others));
  result.add(kOccupancy, others * per_slot_);
  return result;
}

Features FeatureMap::features(const Surroundings& surroundings) const {
  Features result = common_features(surroundings.own, surroundings.others);
  for (std::size_t n = 0; n < kMaxNeighbours; ++n) {
    if (surroundings.neighbours[n] == 0) continue;
    result.add(kCommonFeatures + n, pressure(surroundings.own, surroundings.neighbours[n]));
  }
  return result;
}

std::uint64_t hash_of(std::span<const MixEntry> mix) {
  std::uint64_t hash = 0;
  for (const MixEntry& entry : mix) hash += Rng(raw(entry.work)).next() * entry.slots;
  return scramble(hash) | (std::uint64_t{1} << 63U);
}

double Fit::log_ms(const Features& features, double extra) const {
  const double replicas =
      weights[kOwnLog] * features.value[kOwnLog] + weights[kOwnShare] * features.value[kOwnShare];
  double company = extra;
  for (std::size_t i = kOthers; i < features.count; ++i) {
    company += weights[features.index[i]] * features.value[i];
  }
  const double sum =
      weights[kBase] + std::max(replicas, -kMostLogSpeedUp) + std::max(company, -kMostLogSpeedUp);
  return std::clamp(sum, least_log_ms, most_log_ms);
}

double Fit::variance(const Features& features) const {
  // Whole rows, because a loop of fixed length vectorises and one over the few features does not.
  std::array<float, kRowLength> product{};
  for (std::size_t i = 0; i < features.count; ++i) {
    const auto& row = covariance[features.index[i]];
    const auto value = static_cast<float>(features.value[i]);
#pragma GCC unroll 20
    for (std::size_t j = 0; j < kRowLength; ++j) product[j] += row[j] * value;
  }
  double sum = 0;
  for (std::size_t i = 0; i < features.count; ++i)
    sum += product[features.index[i]] * features.value[i];
  return std::max(sum, 0.0);
}

const Fit::Measured* Fit::find(std::uint64_t hash) const {
  const std::size_t mask = measured.size() - 1;
  for (std::size_t at = hash & mask; measured[at].hash != 0; at = (at + 1) & mask) {
    if (measured[at].hash == hash) return &measured[at];
  }
  return nullptr;
}

void Fit::insert(const Measured& entry) {
  const std::size_t mask = measured.size() - 1;
  std::size_t at = entry.hash & mask;
  while (measured[at].hash != 0) at = (at + 1) & mask;
  measured[at] = entry;
}

}  // namespace ct
