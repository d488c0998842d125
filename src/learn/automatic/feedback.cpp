// What the error of a forecast teaches: corrections, spreads and drift.
#include <algorithm>
#include <cmath>
#include <utility>

#include "learn/automatic/learner.hpp"

namespace ct::automatic {
namespace {

// Beyond this many sigmas, errors count by their sign alone, so corrections aim at the median.
constexpr float kCornerSigmas = 0.6F;
constexpr float kHintSigmas = 2;

// What looks like an accident still counts this much. It may be the first sign of a change, or of a
// spread that is far too narrow.
constexpr float kLeastTrust = 0.4F;
constexpr float kLeastSpreadTrust = 0.25F;

constexpr float kSameCellRate = 0.5F;
constexpr float kFastRate = 0.3F;
constexpr float kSlowRate = 0.04F;
constexpr float kWorkLevelRate = 0.02F;
constexpr float kDeviceLevelRate = 0.035F;
constexpr float kLeastLasting = 0.05F;

constexpr float kDeviceSpreadRate = 0.03F;
constexpr float kWorkSpreadRate = 0.04F;
constexpr float kCellSpreadRate = 0.2F;
constexpr float kNewSizeRate = 0.1F;

constexpr float kDeviceAccidentRate = 0.005F;
constexpr float kWorkAccidentRate = 0.01F;
constexpr float kLeastAccidents = 0.005F;
constexpr float kMostAccidents = 0.4F;
constexpr float kFastAccidentShare = 0.25F;  // of those two bounds

void scale(float& variance, float change, float least, float most) {
  variance = std::clamp(variance * (1 + change), least, most);
}

// Running means of exact zeros would end among the denormal numbers, which are very slow.
void approach(float& mean, float value, float rate) { mean += rate * (value + 1e-9F - mean); }

}  // namespace

void Learner::correct(const Lesson& lesson, const Forecast& forecast) {
  float residual = lesson.value - forecast.centre;
  known_.calibration.learn(forecast.spread(), lesson.value);

  const float weight = lesson.weight * std::max(forecast.scatter().trust(residual), kLeastTrust);
  const float variance =
      forecast.sigma * std::max(forecast.sigma, std::abs(residual) / kCornerSigmas) / weight;
  static_assert(Knowledge::kWeights <= LinearFilter::kMaxWeights);
  std::array<float, LinearFilter::kMaxWeights> features{};
  std::ranges::copy(forecast.hints, features.begin());
  std::ranges::copy(forecast.departure, features.begin() + kHints);
  residual = filter_.update(features, residual, variance, known_.weights);
  if (known_.network.context_terms == 0) return;
  const Place kin = known_.network.kin_of(forecast.scene.subject);
  LinearFilter& filter = records_[kin].context_filter;
  if (filter.empty()) filter = LinearFilter(work_context_sigmas_);
  filter.update(forecast.departure, residual, variance, known_.works[kin].departure_weights);
}

void Learner::learn_new_size(const Lesson& lesson, const Forecast& forecast) {
  const float residual = lesson.value - forecast.centre;
  const float sigmas = residual / forecast.sigma;
  const float push = (forecast.scatter().weight(residual) * sigmas * sigmas - 1) / 2;
  scale(known_.new_size_doubt, kNewSizeRate * push, 1e-5F, 1);
}

// Each variance moves by its share of the whole, so new mixes teach doubt and old ones noise.
void Learner::learn_spread(const Forecast& forecast, float residual) {
  const Noise scatter = forecast.scatter();
  const float trust = scatter.trust(residual);
  const float sigmas = residual / forecast.sigma;
  const float push = std::max(trust, kLeastSpreadTrust) *
                     (scatter.weight(residual) * sigmas * sigmas - 1) / 2 /
                     (forecast.noise + forecast.doubt);
  WorkState& work = known_.works[forecast.scene.subject];
  // The first rows move it further, as the start is only a guess.
  const float device_haste = 1 + 100 / (20 + static_cast<float>(known_.now));
  const float work_haste = 1 + 20 / (5 + static_cast<float>(work.timings));
  const float device_push = device_haste * kDeviceSpreadRate * push;
  const float work_push = work_haste * kWorkSpreadRate * push;

  scale(known_.noise, device_push * forecast.noise, 1e-5F, 1);
  scale(work.noise, work_push * forecast.noise, 1e-2F, 1e2F);
  if (!forecast.cell) {
    scale(work.misfit, work_push * forecast.doubts[kMisfit], 1e-2F, 1e2F);
    for (std::size_t i = 0; i < kDoubts; ++i) {
      scale(known_.doubts[i], device_push * forecast.doubts[i], 1e-5F, 1);
    }
    return;
  }
  scale(known_.cells[*forecast.cell].noise, kCellSpreadRate * push * forecast.noise, 0.05F, 20);

  // Only a mix seen before can tell an accident from the network's own error.
  const float clarity = forecast.noise / (forecast.noise + forecast.doubt);
  const auto count = [&](float& share, bool this_side, float rate, float bounds) {
    const float accident = std::max(this_side ? 1 - trust : 0, bounds * kLeastAccidents);
    share = std::min(share + clarity * rate * (accident - share), bounds * kMostAccidents);
  };
  const float device_rate = device_haste * kDeviceAccidentRate;
  count(known_.slow_accidents, residual > 0, device_rate, 1);
  count(known_.fast_accidents, residual < 0, device_rate, kFastAccidentShare);
  count(work.slow_accidents, residual > 0, work_haste * kWorkAccidentRate, 1);
}

void Learner::follow_drift(const Lesson& lesson, const Forecast& forecast, float latest) {
  const Place place = forecast.scene.subject;
  WorkState& work = known_.works[place];
  const float residual = lesson.value - forecast.setting - forecast.blended;
  const float trust =
      std::max(forecast.scatter().trust(lesson.value - forecast.centre), kLeastTrust);
  const float bounded =
      trust * std::clamp(residual, -kHintSigmas * forecast.sigma, kHintSigmas * forecast.sigma);
  // A doubtful forecast's error says little about the state of the device.
  const float usual = known_.noise * work.noise + 0.5F * forecast.doubts[kMisfit];
  const float clarity = lesson.weight * std::min(1.0F, 2 * usual / (usual + forecast.doubt));
  if (std::exchange(work.last_cell, forecast.cell_key) != forecast.cell_key) work.same_cell = 0;
  if (forecast.cell) approach(work.same_cell, bounded, kSameCellRate);
  known_.last = work.last = bounded;
  approach(work.fast, bounded, kFastRate * clarity);
  approach(work.slow, bounded, kSlowRate * clarity);
  approach(known_.fast, bounded, kFastRate * clarity);
  approach(known_.slow, bounded, kSlowRate * clarity);
  if (work.timings <= kYoungTimings) return;
  // As far as slow errors have proved to last, they are drift, and belong in the level.
  work.level +=
      kWorkLevelRate * std::clamp(known_.weights[kWorkSlow], kLeastLasting, 1.0F) * work.slow;
  known_.level +=
      kDeviceLevelRate * std::clamp(known_.weights[kDeviceSlow], kLeastLasting, 1.0F) * known_.slow;

  ChangeWatch& watch = records_[place].watch;
  const auto change = watch.add({forecast.cell_key, latest, residual, known_.now},
                                forecast.scatter(), forecast.scene.beside == 0);
  if (!change) return;
  work.level += *change;
  work.changed = watch.misses().front().at;
  work.same_cell = work.last = work.fast = work.slow = 0;
  for (const ChangeWatch::Miss& miss : watch.misses()) {
    if (const auto index = known_.cell_indices.find(miss.cell_key)) {
      cells_[*index].restart(miss.centre - *change, known_.cells[*index]);
    }
  }
}

}  // namespace ct::automatic
