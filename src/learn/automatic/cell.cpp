#include "learn/automatic/cell.hpp"

#include <algorithm>
#include <cmath>

namespace ct::automatic {
namespace {

constexpr float kMostEvidence = 100;

// A sample pulls the centre as if it were no more than this many sigmas from it.
constexpr float kMostPull = 0.7F;
constexpr float kPullGain = 1.5F;

// The mix has changed when the median of this many samples is this many sigmas away.
constexpr std::uint32_t kChangeSamples = 5;
constexpr float kChangeSigmas = 3;

}  // namespace

float Cell::median_of_last(std::uint32_t count, float tie_break) const {
  decltype(recent) sorted;
  sorted.fill(HUGE_VALF);
  for (std::uint32_t i = 0; i < count; ++i) sorted[i] = recent[(samples - 1 - i) % recent.size()];
  std::ranges::sort(sorted);
  return std::clamp(tie_break, sorted[(count - 1) / 2], sorted[count / 2]);
}

void Cell::add(const Sample& sample, CellSummary& summary) {
  recent[samples++ % recent.size()] = sample.value;
  if (samples == 1000 * recent.size()) samples = 2 * recent.size();
  summary.evidence = std::min(summary.evidence + sample.weight, kMostEvidence);
  const float reach = kMostPull * sample.noise_sigma;
  if (samples <= recent.size()) {
    const float median = median_of_last(samples, sample.expected);
    float pull = 0;
    for (std::uint32_t i = 0; i < samples; ++i) {
      pull += std::clamp(recent[i] - median, -reach, reach);
    }
    summary.centre = median + pull / static_cast<float>(samples);
    return;
  }
  const float median = median_of_last(kChangeSamples, 0);
  if (std::abs(median - summary.centre) > kChangeSigmas * sample.noise_sigma) {
    summary.centre = median;
    summary.evidence = kChangeSamples / 2.0F;
    return;
  }
  summary.centre += kPullGain * std::clamp(sample.value - summary.centre, -reach, reach) *
                    sample.weight / std::max(summary.evidence, kPullGain);
}

void Cell::shift(float amount, CellSummary& summary) {
  summary.centre += amount;
  for (float& value : recent) value += amount;
}

void Cell::restart(float value, CellSummary& summary) {
  samples = 1;
  recent[0] = summary.centre = value;
  summary.evidence = 1;
}

}  // namespace ct::automatic
