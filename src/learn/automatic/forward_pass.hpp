// The network's arithmetic for a batch of scenes, with what training needs of the steps between.
#pragma once

#include <algorithm>
#include <cmath>

#include "learn/automatic/dense.hpp"
#include "learn/automatic/network.hpp"

namespace ct::automatic {

// Where each part of the input starts.
inline constexpr std::size_t kNatureAt = 0;
inline constexpr std::size_t kLoadAt = kTraits;
inline constexpr std::size_t kProductAt = 2 * kTraits;
inline constexpr std::size_t kCountsAt = 3 * kTraits;
inline constexpr std::size_t kOwnLogAt = kCountsAt + 2;

inline constexpr float kLeak = 0.1F;

// What one slot of a work adds to each load: a smooth positive part of its traits.
inline TraitRow pressure_of(const Network& network, Place place) {
  const Traits& own = network.traits[place];
  const Traits& kin = network.traits[network.family[place]];
  TraitRow result;
  for (std::size_t i = 0; i < kTraits; ++i) {
    const float sum = own.nature[i] + own.pressure[i] + kin.nature[i] + kin.pressure[i];
    result[i] = 0.5F * (sum + std::sqrt(sum * sum + 1));
  }
  return result;
}

template <std::size_t Size>
struct ForwardPass {
  std::array<float, Size * kInputs> inputs;
  std::array<float, Size * kWide> wide;
  std::array<float, Size * kNarrow> narrow;
  std::array<TraitRow, Size> load_slope;  // of each load's input in its sum
  std::array<float, Size> output;
  std::array<float, Size> output_slope;  // in the last layer's sum, before scaling

  void run(const Network& network, const std::array<const Scene*, Size>& scenes) {
    for (std::size_t b = 0; b < Size; ++b) gather(network, *scenes[b], b);
    const Weights& weights = network.weights;
    multiply<Size, kInputs, kWide>(inputs.data(), weights.first.data(), wide.data());
    for (float& unit : wide) unit = std::max(unit, 0.0F);
    multiply<Size, kWide, kNarrow>(wide.data(), weights.second.data(), narrow.data());
    for (std::size_t b = 0; b < Size; ++b) finish(network, *scenes[b], b);
  }

 private:
  void gather(const Network& network, const Scene& scene, std::size_t b) {
    constexpr float kLeastLoad = 0.1F;
    TraitRow load;
    load.fill(kLeastLoad);
    for (const Scene::Member& member : scene.company()) {
      const TraitRow pressure = pressure_of(network, member.place);
      const auto slots = static_cast<float>(member.slots);
      for (std::size_t i = 0; i < kTraits; ++i) load[i] += slots * pressure[i];
    }
    const TraitRow own = network.traits[scene.subject].nature;
    const TraitRow kin = network.traits[network.family[scene.subject]].nature;
    float* input = &inputs[b * kInputs];
    for (std::size_t i = 0; i < kTraits; ++i) {
      // A fourth root is near enough to a logarithm, and is two vector instructions.
      const float root = std::sqrt(std::sqrt(load[i]));
      input[kNatureAt + i] = own[i] + kin[i];
      input[kLoadAt + i] = 4 * (root - 1);
      input[kProductAt + i] = (own[i] + kin[i]) * 4 * (root - 1);
      load_slope[b][i] = root / load[i];
    }
    input[kCountsAt] = 1;
    input[kCountsAt + 1] = log_slots(scene.beside) - 1;
    input[kOwnLogAt] = log_slots(scene.own - 1U);
    input[kCountsAt + 3] =
        static_cast<float>(scene.own - 1) / std::max(static_cast<float>(scene.beside), 1.0F);
  }

  void finish(const Network& network, const Scene& scene, std::size_t b) {
    // Expecting perfect scaling would send the planner to try all work alone on the whole device.
    constexpr float kExpectedBeside = 0.2F;
    constexpr float kExpectedOwn = 0.1F;
    // Company seldom speeds work up, so the output goes below 0 only reluctantly.
    constexpr float kSpeedUpSlope = 0.2F;

    std::array<float, kNarrow> terms;
    for (std::size_t i = 0; i < kNarrow; ++i) {
      const float sum = narrow[b * kNarrow + i] + network.weights.second_bias[i];
      narrow[b * kNarrow + i] = std::max(sum, kLeak * sum);
      terms[i] = std::max(sum, kLeak * sum) * network.weights.last[i];
    }
    for (std::size_t half = kNarrow / 2; half > 0; half /= 2) {
      for (std::size_t i = 0; i < half; ++i) terms[i] += terms[half + i];
    }
    const Traits& own = network.traits[scene.subject];
    const Traits& kin = network.traits[network.family[scene.subject]];
    const float own_log = inputs[b * kInputs + kOwnLogAt];
    float sum = terms[0] + own.offset + kin.offset + (own.own_slope + kin.own_slope) * own_log;
    output_slope[b] = 1;
    if (network.quantity == Quantity::time) {
      sum += kExpectedBeside * log_slots(scene.beside) + kExpectedOwn * own_log;
      output_slope[b] *= scene.beside == 0 ? 0 : sum < 0 ? kSpeedUpSlope : 1;
    }
    output[b] = sum * output_slope[b] * network.scale;
  }
};

}  // namespace ct::automatic
