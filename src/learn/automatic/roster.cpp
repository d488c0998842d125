// How works get a place, a family and a first base.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "learn/automatic/learner.hpp"

namespace ct::automatic {

Place Learner::admit(WorkKey work) {
  Place place = known_.place_of(work);
  if (place == kStranger) {
    if (known_.works.size() < kMaxPlaces) {
      place = static_cast<Place>(known_.works.size());
      known_.works.emplace_back();
      records_.emplace_back();
      last_used_.emplace_back();
    } else {
      place = static_cast<Place>(std::min_element(last_used_.begin() + 1, last_used_.end()) -
                                 last_used_.begin());
      evict(place);
    }
    known_.places.insert(raw(work), place);
    known_.works[place] = {
        .key = work, .admitted = known_.now, .slow_accidents = known_.slow_accidents};
    records_[place] = {};
    descent_.admit(place, rng_);
  }
  // A family is used after each of its works, and so outlasts them all.
  last_used_[place] = ++uses_;
  last_used_[known_.network.family[place]] = ++uses_;
  return place;
}

void Learner::evict(Place place) {
  const WorkState& work = known_.works[place];
  known_.places.erase(raw(work.key));
  const Place family = known_.network.family[place];
  if (family == kStranger) return;
  Place* link = &known_.works[family].first_kin;
  while (*link != place) link = &known_.works[*link].next_kin;
  *link = work.next_kin;
}

void Learner::introduce(WorkKey work, WorkKey family) {
  if (family == WorkKey{} || family == work) return;
  const Place place = admit(work);
  const auto has_family = [&](Place other) { return known_.network.family[other] != kStranger; };
  // Families are one level deep.
  if (has_family(place) || known_.works[place].first_kin != kStranger ||
      known_.works[place].timings > 0 || has_family(known_.place_of(family))) {
    return;
  }
  const Place head = admit(family);
  descent_.set_family(place, head);
  known_.works[place].next_kin = std::exchange(known_.works[head].first_kin, place);
}

Place Learner::enrol(const Question& question) {
  // A mix wider than the roster must not push its own members out.
  for (const MixEntry& entry : question.mix.first(std::min(question.mix.size(), kMaxPlaces / 8))) {
    if (entry.slots == 0) continue;
    admit(entry.work);
    if (const WorkKey family = family_of(entry.work); known_.family_place(family) != kStranger) {
      introduce(entry.work, family);
    }
  }
  const Place place = admit(question.work);
  WorkState& work = known_.works[place];
  if (work.timings == 0 && is_usable(question.group_size)) {
    work.log_size = std::log(question.group_size);
  }
  return place;
}

// Descent would take hundreds of steps to find a new work's base, or to leave a wild first run.
void Learner::settle_base(Place place, const Forecast& forecast) {
  // How much slower than in its other mixes a work can plausibly be, alone and in company.
  constexpr float kPlausibleAlone = 1;
  constexpr float kPlausible = 3;

  const std::uint64_t timings = known_.works[place].timings;
  auto& keys = records_[place].first_cells;
  keys[timings - 1] = forecast.cell_key;
  if (forecast.new_size) records_[place].kin_base = forecast.base;
  std::vector<std::pair<float, std::uint32_t>> bases;  // that each cell implies
  for (const std::uint64_t key : std::span(keys).first(timings)) {
    if (const auto index = known_.cell_indices.find(key)) {
      const float effects = known_.network.log_slowdown(cells_[*index].scene) +
                            known_.network.context_effect(place, known_.context_of(*index));
      bases.emplace_back(known_.cells[*index].centre - effects, *index);
    }
  }
  std::ranges::sort(bases);
  // Of an even number, the lower: timings go wild upwards.
  const float median = bases[(bases.size() - 1) / 2].first;
  float base = median;
  for (const auto& [implied, index] : bases) {
    const bool alone = cells_[index].scene.beside == 0;
    if (alone && std::abs(implied - median) < kPlausibleAlone) {
      base = implied;
    } else if (cells_[index].samples == 1 &&
               implied - median > (alone ? kPlausibleAlone : kPlausible)) {
      known_.cells[index].evidence = known_.cells[index].trust = 0;
    }
  }
  if (const auto kin_base = records_[place].kin_base) {
    const float own_doubt =
        (forecast.noise + std::reduce(forecast.doubts.begin(), forecast.doubts.end())) /
        static_cast<float>(timings);
    const float gap = *kin_base - base;
    // A gap beyond both doubts is a cliff between sizes, as where a cache ends.
    const float kin_doubt = std::max(known_.new_size_doubt, gap * gap / 4 - own_doubt);
    base += gap * own_doubt / (own_doubt + kin_doubt);
  }
  descent_.set_base(place, base);

  if (timings > 1) return;
  const float deviation = base - mean_base_;
  mean_base_ += deviation / ++timed_works_;
  base_variance_ += (deviation * (base - mean_base_) - base_variance_) / timed_works_;
  // Of a log-normal spread, this is the guess with the least percentage error.
  known_.usual_base = mean_base_ - std::min(base_variance_, 2.0F);
}

}  // namespace ct::automatic
