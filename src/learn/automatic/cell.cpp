#include "learn/automatic/cell.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace ct::automatic {
namespace {

constexpr float kMostEvidence = 100;

// So many accidents in a row show that the mix has changed.
constexpr int kSlowStreak = 6;
constexpr int kFastStreak = 3;

// The network's errors have long tails too.
constexpr float kMisses = 0.01F;

// But it is hardly ever out by both this many sigmas and this much, a factor of 3.5.
constexpr float kWildSigmas = 5;
constexpr float kWildLog = 1.25F;

}  // namespace

// With few samples it is open which are the accidents, so each is tried as the centre, and so is
// the chance that all are.
void Cell::choose_centre(const Sample& sample, CellSummary& summary) const {
  const std::span<const float> values(recent.data(), samples);
  const Noise& noise = sample.noise;
  const Noise apart = noise.widened(noise.sigma * noise.sigma);
  const Noise prior{noise.widened(sample.doubt).sigma, kMisses, kMisses};
  double best = -1;
  double all_accidents = 1;
  float centre = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const float miss = values[i] - sample.expected;
    const float wildness = miss / std::max(kWildSigmas * prior.sigma, kWildLog);
    double likelihood = prior.density(miss) / (1 + std::pow(wildness * wildness, 2.0F));
    for (std::size_t j = 0; j < values.size(); ++j) {
      if (j != i) likelihood *= apart.density(values[j] - values[i]);
    }
    if (likelihood > best) centre = values[i];
    best = std::max(best, likelihood);
    all_accidents *= noise.accident_density(miss);
  }
  float evidence = 0;
  float pull = 0;
  for (const float value : values) {
    const float weight = apart.trust(value - centre) * apart.weight(value - centre);
    evidence += weight;
    pull += weight * (value - centre);
  }
  summary.centre = centre + pull / evidence;
  summary.evidence = evidence * sample.weight;
  summary.trust = static_cast<float>(best / (best + all_accidents));
}

void Cell::add(const Sample& sample, CellSummary& summary) {
  std::shift_right(recent.begin(), recent.end(), 1);
  recent[0] = sample.value;
  if (samples < recent.size()) {
    ++samples;
    choose_centre(sample, summary);
    return;
  }
  summary.trust = 1;
  const float residual = sample.value - summary.centre;
  const float trust = sample.noise.trust(residual);
  const float weight = sample.weight * trust * sample.noise.weight(residual);
  summary.evidence = std::min(summary.evidence + weight, kMostEvidence);
  summary.centre += residual * weight / summary.evidence;

  const int side = trust > 0.5F ? 0 : residual > 0 ? 1 : -1;
  streak = side * streak > 0 ? streak + side : side;
  if (streak < kSlowStreak && -streak < kFastStreak) return;
  samples = static_cast<std::uint32_t>(std::abs(std::exchange(streak, 0)));
  Sample anywhere = sample;
  anywhere.expected = sample.value;
  anywhere.doubt = 1;
  choose_centre(anywhere, summary);
}

void Cell::shift(float amount, CellSummary& summary) {
  summary.centre += amount;
  for (float& value : recent) value += amount;
}

void Cell::restart(float value, CellSummary& summary) {
  samples = 1;
  streak = 0;
  recent[0] = summary.centre = value;
  summary.evidence = summary.trust = 1;
}

}  // namespace ct::automatic
