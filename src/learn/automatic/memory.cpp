// How measurements enter cells, and which cells are kept.
#include <algorithm>
#include <cmath>

#include "learn/automatic/learner.hpp"

namespace ct::automatic {
namespace {

// The network knows no more of a work this new than its samples have told it, so cannot judge them.
constexpr std::uint64_t kUnjudgedTimings = 3;
constexpr float kUnjudgedDoubt = 100;

constexpr float kStillHoldsSigmas = 3;
constexpr float kSurpriseRate = 0.3F;
constexpr float kSureSurprise = 0.4F;

}  // namespace

// A cell's samples are all kept as they would be in its mean context.
void Learner::add_sample(std::uint32_t index, const Lesson& lesson, const Forecast& forecast) {
  Cell& cell = cells_[index];
  CellSummary& summary = known_.cells[index];
  const Place place = cell.scene.subject;
  Sample sample{.value = lesson.value - forecast.setting,
                .weight = lesson.weight,
                .noise = forecast.own_scatter(),
                .expected = forecast.general,
                .doubt = forecast.general_doubt};
  if (known_.works[place].timings <= kUnjudgedTimings) {
    sample.expected = sample.value;
    sample.doubt = kUnjudgedDoubt;
  }

  const Network& network = known_.network;
  const WorkState& kin = known_.works[network.kin_of(place)];
  const float share = 1 / (summary.evidence + 1);
  float effect = 0;
  for (std::size_t i = 0; i < network.context_terms; ++i) {
    float& mean = known_.cell_contexts[index * network.context_terms + i];
    float slope = network.context_slope(place, i);
    if (i < smooth_among(network.context_terms)) {
      slope += known_.weights[kHints + i] + kin.departure_weights[i];
    }
    effect += slope * (lesson.context[i] - mean);
    mean += share * (lesson.context[i] - mean);
  }
  sample.expected -= (1 - share) * effect;
  cell.shift(share * effect, summary);
  sample.value -= (1 - share) * effect;
  cell.add(sample, summary);
}

// Accidents strike at random. Surprises that come with one neighbour are that neighbour's doing.
void Learner::corroborate(const Scene& scene, CellSummary& summary) {
  auto& surprises = records_[known_.network.kin_of(scene.subject)].surprises;
  float most = 0;
  for (const Scene::Member& member : scene.company()) {
    float& rate = surprises[known_.network.kin_of(member.place) % kNeighbourBins];
    most = std::max(most, rate);
    rate = std::max(rate + kSurpriseRate * (1 - summary.trust - rate), 1e-4F);
  }
  const float beyond_chance = most - 2 * known_.works[scene.subject].slow_accidents;
  summary.trust += (1 - summary.trust) * std::clamp(beyond_chance / kSureSurprise, 0.0F, 1.0F);
}

std::uint32_t Learner::cell_for(const Scene& scene, const Lesson& lesson,
                                const Forecast& forecast) {
  const std::uint64_t key = forecast.cell_key;
  auto index = known_.cell_indices.find(key);
  if (index) {
    // A cell from before a change is kept if it still holds, as after a passing disturbance.
    const CellSummary& summary = known_.cells[*index];
    const float validity = known_.validity(scene, summary.seen);
    const float miss = lesson.value - forecast.setting - summary.centre;
    if (validity == 1 || (validity > 0 && std::abs(miss) < kStillHoldsSigmas * forecast.sigma)) {
      cells_[*index].scene = scene;
      return *index;
    }
  } else {
    if (cells_.size() < kMaxCells) {
      index = cells_.size();
      cells_.emplace_back();
      known_.cells.emplace_back();
      known_.cell_contexts.resize(cells_.size() * known_.network.context_terms);
    } else {
      index = least_useful_cell();
      known_.cell_indices.erase(cells_[*index].key);
    }
    known_.cell_indices.insert(key, *index);
  }
  cells_[*index] = {.key = key, .scene = scene};
  known_.cells[*index] = {};

  descent_.count(scene);
  WorkState& kin = known_.works[known_.network.kin_of(scene.subject)];
  ++kin.cells;
  for (const Scene::Member& member : scene.company()) {
    if (member.place == kStranger) continue;
    const Place other = known_.network.kin_of(member.place);
    kin.exposure[other % kin.exposure.size()] += log_slots(member.slots) * log_slots(member.slots);
    ++known_.works[other].appearances;
  }
  return *index;
}

// Of a few drawn at random: one that is old, rests on little, and is one of many for its work.
std::uint32_t Learner::least_useful_cell() {
  constexpr int kDraws = 4;
  std::uint32_t worst = 0;
  float worst_score = -1;
  for (int draw = 0; draw < kDraws; ++draw) {
    const auto index = static_cast<std::uint32_t>(rng_.below(cells_.size()));
    const CellSummary& summary = known_.cells[index];
    const Scene& scene = cells_[index].scene;
    const float score = static_cast<float>(known_.now - summary.seen) *
                        static_cast<float>(known_.works[scene.subject].timings + 1) /
                        (1e-6F + summary.evidence * known_.validity(scene, summary.seen));
    if (score > worst_score) {
      worst = index;
      worst_score = score;
    }
  }
  return worst;
}

}  // namespace ct::automatic
