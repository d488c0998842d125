#include "learn/automatic/learner.hpp"

#include <algorithm>
#include <cmath>

namespace ct::automatic {
namespace {

constexpr float kHintSigma = 0.2F;
// For a context reading's straight and curved term: what all works share, and a work's own part.
constexpr float kContextSigma = 0.1F;
constexpr float kWorkContextSigma = 0.04F;
constexpr float kCurveShare = 0.5F;

// Steps of descent that a row pays for. A mix seen often has little more to teach the network.
constexpr float kStepsForNewCell = 3;
constexpr float kStepsForOldCell = 0.25F;

// Of a batch, some examples are the latest cells, some follow what has been running, so that change
// wins over old knowledge, and the rest are drawn from all cells, so that nothing is forgotten.
constexpr std::size_t kVisits = 1024;
constexpr std::size_t kLatestVisits = 16;
constexpr float kLatestExamples = 2;
constexpr float kVisitedExamples = 4;

// A first measurement that misses by this many sigmas, and by a factor of 3.5, counts half.
constexpr float kWildSigmas = 5;
constexpr float kWildLog = 1.25F;

constexpr float kPowerScale = 4;  // times the mean deviation of log power

std::vector<float> context_sigmas(std::size_t terms, float sigma) {
  std::vector<float> sigmas;
  for (std::size_t i = 0; i < terms; ++i) {
    sigmas.push_back(i % kTermsPerContext == 0 ? sigma : kCurveShare * sigma);
  }
  return sigmas;
}

}  // namespace

Learner::Learner(Quantity quantity, std::size_t context_terms, std::uint64_t seed)
    : rng_(seed),
      known_{.usual_base = std::log(0.1F)},
      descent_(quantity, context_terms, rng_, known_.network),
      work_context_sigmas_(context_sigmas(context_terms, kWorkContextSigma)),
      visits_(kVisits) {
  std::vector<float> sigmas = context_sigmas(context_terms, kContextSigma);
  sigmas.insert(sigmas.begin(), kHints, kHintSigma);
  filter_ = LinearFilter(sigmas);
}

void Learner::learn(std::span<const Lesson> together) {
  // All forecasts come first, as they do in use. Otherwise the hints would learn to lean on rows of
  // the same mix, which they never have.
  forecasts_.clear();
  for (const Lesson& lesson : together) {
    forecasts_.push_back(known_.forecast(lesson.question, lesson.context));
  }
  for (std::size_t i = 0; i < together.size(); ++i) {
    if (forecasts_[i].timed) correct(together[i], forecasts_[i]);
  }
  for (std::size_t i = 0; i < together.size(); ++i) {
    ++known_.now;
    const Place place = enrol(together[i].question);
    const Cell& cell = remember(place, together[i], forecasts_[i]);
    if (forecasts_[i].timed && forecasts_[i].scene.subject == place) {
      follow_drift(together[i], forecasts_[i], cell.latest());
    }
  }
  for (; steps_owed_ >= 1; --steps_owed_) rehearse();
}

const Cell& Learner::remember(Place place, const Lesson& lesson, const Forecast& forecast) {
  const Scene scene = known_.scene_of(place, lesson.question);
  const std::uint32_t index = cell_for(forecast.cell_key, scene);
  Cell& cell = cells_[index];
  CellSummary& summary = known_.cells[index];
  WorkState& work = known_.works[place];
  const bool young = ++work.timings <= kYoungTimings;

  add_sample(index, lesson, forecast);
  summary.seen = known_.now;
  if (young) settle_base(place, forecast.cell_key);
  // Now and then is enough, since it looks through all works.
  if (work.log_size && (young || work.timings % 16 == 0)) {
    if (const auto fit = known_.fit_size(known_.network.family[place], *work.log_size)) {
      work.size_slope = fit->slope;
    }
  }
  if (known_.network.quantity == Quantity::power && cell.samples == 1) {
    // Rails vary by a hundredth or by a half, and the network's steps have to suit either.
    const float deviation = std::abs(summary.centre - known_.network.traits[place].base);
    power_spread_ +=
        (std::min(deviation, 0.5F) - power_spread_) / static_cast<float>(cells_.size());
    descent_.set_scale(std::clamp(kPowerScale * power_spread_, 0.02F, 1.0F));
  }

  if (visits_[(visit_count_ - 1) % kVisits] != index || visit_count_ == 0) {
    visits_[visit_count_++ % kVisits] = index;
  }
  const float novelty = 1 / std::max(summary.evidence, 1.0F);
  steps_owed_ += kStepsForOldCell + (kStepsForNewCell - kStepsForOldCell) * novelty;
  return cell;
}

// A cell's samples are all kept as they would be in its mean context.
void Learner::add_sample(std::uint32_t index, const Lesson& lesson, const Forecast& forecast) {
  Cell& cell = cells_[index];
  CellSummary& summary = known_.cells[index];
  const Place place = cell.scene.subject;
  Sample sample{.value = lesson.value - forecast.setting,
                .weight = lesson.weight,
                .noise_sigma = std::sqrt(forecast.noise),
                .expected = known_.works[place].timings <= 2 ? -HUGE_VALF : forecast.general};
  if (cell.samples == 0 && forecast.timed) {
    const float miss =
        (sample.value - forecast.general) / std::max(kWildSigmas * forecast.sigma, kWildLog);
    sample.weight /= 1 + miss * miss * miss * miss;
  }

  const Network& network = known_.network;
  const WorkState& kin = known_.works[network.kin_of(place)];
  const float share = 1 / std::min(static_cast<float>(cell.samples) + 1, summary.evidence + 1);
  float effect = 0;
  for (std::size_t i = 0; i < network.context_terms; ++i) {
    float& mean = known_.cell_contexts[index * network.context_terms + i];
    const float slope =
        network.context_slope(place, i) + known_.weights[kHints + i] + kin.departure_weights[i];
    effect += slope * (lesson.context[i] - mean);
    mean += share * (lesson.context[i] - mean);
  }
  cell.shift(share * effect, summary);
  sample.value -= (1 - share) * effect;
  cell.add(sample, summary);
}

std::uint32_t Learner::cell_for(std::uint64_t key, const Scene& scene) {
  auto index = known_.cell_indices.find(key);
  if (index && known_.validity(scene, known_.cells[*index].seen) == 1) {
    cells_[*index].scene = scene;
    return *index;
  }
  if (!index) {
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

void Learner::rehearse() {
  std::array<Example, kBatch> batch;
  for (std::size_t b = 0; b < kBatch; ++b) {
    const std::size_t reach = b < kLatestExamples ? kLatestVisits : kVisits;
    const std::size_t index =
        b < kLatestExamples + kVisitedExamples
            ? visits_[(visit_count_ - 1 - rng_.below(std::min(visit_count_, reach))) % kVisits]
            : rng_.below(cells_.size());
    const CellSummary& summary = known_.cells[index];
    const Scene& scene = cells_[index].scene;
    const float weight = 2 * summary.evidence / (1 + summary.evidence);
    batch[b] = {&scene, known_.context_of(index), summary.centre,
                weight * known_.validity(scene, summary.seen)};
  }
  descent_.step(batch);
}

}  // namespace ct::automatic
