#include "learn/automatic/snapshot.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/rng.hpp"

namespace ct {

Snapshot::Snapshot(std::shared_ptr<const FeatureMap> map, std::vector<Entry> entries)
    : map_(std::move(map)), table_(std::bit_ceil(2 * entries.size() + 1)) {
  for (Entry& entry : entries) {
    const std::size_t place = place_of(entry.work);
    table_[place] = std::move(entry);
  }
}

// The work's entry, or the empty one where it would be.
std::size_t Snapshot::place_of(WorkKey work) const {
  const std::size_t mask = table_.size() - 1;
  std::size_t at = scramble(raw(work)) & mask;
  while (table_[at].fit && table_[at].work != work) at = (at + 1) & mask;
  return at;
}

std::optional<Prediction> Snapshot::predict(WorkKey work, std::span<const MixEntry> mix) const {
  const Fit* fit = table_[place_of(work)].fit.get();
  if (!fit) return std::nullopt;
  if (const Fit::Measured* measured = fit->find(hash_of(mix))) {
    return Prediction{std::exp(double{measured->log_ms}), std::sqrt(measured->variance)};
  }

  std::uint64_t own_slots = 0;
  std::uint64_t all_slots = 0;
  for (const MixEntry& entry : mix) {
    own_slots += entry.work == work ? entry.slots : 0;
    all_slots += entry.slots;
  }
  const std::uint16_t own = map_->clamp(std::max<std::uint64_t>(own_slots, 1));
  Features features = map_->common_features(own, map_->clamp(all_slots - own_slots));
  double strangers_cost = 0;
  double strangers_variance = 0;
  for (const MixEntry& entry : mix) {
    if (entry.work == work) continue;
    const double pressure = map_->pressure(own, map_->clamp(entry.slots));
    const std::size_t column = fit->column_of(entry.work);
    if (column < kMaxNeighbours && features.count < kFeatures) {
      features.add(kCommonFeatures + column, pressure);
    } else {
      strangers_cost += pressure * table_[place_of(entry.work)].pressure;
      strangers_variance += pressure * pressure * kNeighbourPriorSigma * kNeighbourPriorSigma;
    }
  }
  return Prediction{std::exp(fit->log_ms(features, strangers_cost)),
                    std::sqrt(fit->variance(features) + fit->misfit_variance + strangers_variance)};
}

}  // namespace ct
