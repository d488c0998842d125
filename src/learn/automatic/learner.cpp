#include "learn/automatic/learner.hpp"

#include <algorithm>
#include <cmath>

namespace ct::automatic {
namespace {

constexpr std::size_t kMostAtOnce = 8;

constexpr float kHintSigma = 0.2F;
// For a context reading's line, and less for its bend: what all works share, and a work's own part.
constexpr float kContextSigma = 0.1F;
constexpr float kWorkContextSigma = 0.04F;
constexpr float kBendShare = 0.5F;

// Steps of descent that a row pays for. A mix seen often has little more to teach the network.
constexpr float kStepsForNewCell = 3;
constexpr float kStepsForOldCell = 0.25F;
constexpr float kPowerEffort = 1.2F;

// Of a batch, some examples are the latest cells, some follow what has been running, so that change
// wins over old knowledge, and the rest are drawn from all cells, so that nothing is forgotten.
constexpr std::size_t kVisits = 1024;
constexpr std::size_t kLatestVisits = 16;
constexpr std::size_t kLatestExamples = 2;
constexpr std::size_t kVisitedExamples = 4;

// The network still hears of what looks like an accident, in case more like it follow.
constexpr float kLeastRehearsedTrust = 0.1F;

// A fit looks through all sizes.
constexpr std::uint64_t kTimingsPerSizeFit = 16;

constexpr float kPowerScale = 4;  // times the mean deviation of log power

// Both the network and the cell must find a mix fast, since the least of many noisy values is
// noise.
void track_fastest(WorkState& work, const Forecast& forecast, float centre) {
  constexpr float kCreep = 1e-5F;
  const float log_ms = std::max(centre, forecast.general);
  if (!work.fastest || (work.timings <= kYoungTimings && centre < *work.fastest)) {
    work.fastest = centre;
  } else {
    *work.fastest += kCreep + std::min(log_ms - *work.fastest, 0.0F) / 2;
  }
}

std::vector<float> context_sigmas(std::size_t terms, float sigma) {
  std::vector<float> sigmas;
  for (std::size_t i = 0; i < smooth_among(terms); ++i) {
    sigmas.push_back(i % kSmoothTerms == 0 ? sigma : kBendShare * sigma);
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

// Corrections that all answer one stale error would overshoot, so the rows go a few at a time, and
// never two of one work.
void Learner::learn(std::span<const Lesson> together) {
  for (bool first = true; !together.empty(); first = false) {
    const auto repeats = [&](std::size_t row) {
      return std::ranges::any_of(together.first(row), [&](const Lesson& earlier) {
        return earlier.question.work == together[row].question.work;
      });
    };
    std::size_t count = 1;
    while (count < std::min(together.size(), kMostAtOnce) && !repeats(count)) ++count;
    learn_at_once(together.first(count), first);
    together = together.subspan(count);
  }
}

void Learner::learn_at_once(std::span<const Lesson> together, bool first) {
  forecasts_.clear();
  for (const Lesson& lesson : together) {
    forecasts_.push_back(known_.forecast(lesson.question, lesson.context));
  }
  for (std::size_t i = 0; i < together.size(); ++i) {
    const Forecast& forecast = forecasts_[i];
    if (forecast.new_size) learn_new_size(together[i], forecast);
    if (!forecast.timed) continue;
    learn_spread(forecast, together[i].value - forecast.centre);
    // Later forecasts have seen rows of their own mix, and corrections must not learn to lean on
    // that.
    if (first) correct(together[i], forecast);
  }
  // A mix's rails are much alike, and share one row's effort.
  const float effort = known_.network.quantity == Quantity::time
                           ? 1
                           : kPowerEffort / static_cast<float>(together.size());
  for (std::size_t i = 0; i < together.size(); ++i) {
    ++known_.now;
    const Place place = enrol(together[i].question);
    const Cell& cell = remember(place, together[i], forecasts_[i], effort);
    if (forecasts_[i].timed && forecasts_[i].scene.subject == place) {
      follow_drift(together[i], forecasts_[i], cell.recent[0]);
    }
  }
  for (; steps_owed_ >= 1; --steps_owed_) rehearse();
}

const Cell& Learner::remember(Place place, const Lesson& lesson, const Forecast& forecast,
                              float effort) {
  const std::uint32_t index = cell_for(known_.scene_of(place, lesson.question), lesson, forecast);
  const Cell& cell = cells_[index];
  CellSummary& summary = known_.cells[index];
  WorkState& work = known_.works[place];
  const bool young = ++work.timings <= kYoungTimings;

  add_sample(index, lesson, forecast);
  summary.seen = known_.now;
  if (cell.samples == 1) corroborate(cell.scene, summary);
  if (young) settle_base(place, forecast);
  if (cell.scene.beside > 0) track_fastest(work, forecast, summary.centre);
  if (work.log_size && (young || work.timings % kTimingsPerSizeFit == 0)) {
    if (const auto fit = known_.fit_size(known_.network.family[place], *work.log_size)) {
      work.size_slope = fit->slope;
    }
  }
  if (known_.network.quantity == Quantity::power && cell.samples == 1) {
    fit_scale(summary.centre - known_.network.traits[place].base);
  }

  if (visit_count_ == 0 || visits_[(visit_count_ - 1) % kVisits] != index) {
    visits_[visit_count_++ % kVisits] = index;
  }
  const float novelty = 1 / std::max(summary.evidence, 1.0F);
  const float steps = kStepsForOldCell + (kStepsForNewCell - kStepsForOldCell) * novelty;
  steps_owed_ += effort * steps * (1 + descent_.pace()) / 2;
  return cell;
}

// Rails vary by a hundredth or by a half, and the network's steps have to suit either.
void Learner::fit_scale(float deviation) {
  power_spread_ +=
      (std::min(std::abs(deviation), 0.5F) - power_spread_) / static_cast<float>(cells_.size());
  descent_.set_scale(std::clamp(kPowerScale * power_spread_, 0.02F, 1.0F));
}

void Learner::rehearse() {
  Batch batch;
  for (std::size_t b = 0; b < kBatch; ++b) {
    const std::uint64_t reach = b < kLatestExamples ? kLatestVisits : kVisits;
    const std::size_t index =
        b < kLatestExamples + kVisitedExamples
            ? visits_[(visit_count_ - 1 - rng_.below(std::min(visit_count_, reach))) % kVisits]
            : rng_.below(cells_.size());
    const CellSummary& summary = known_.cells[index];
    const Scene& scene = cells_[index].scene;
    const float weight = std::max(summary.trust, kLeastRehearsedTrust) * 2 * summary.evidence /
                         (1 + summary.evidence);
    batch[b] = {&scene, known_.context_of(index), summary.centre,
                weight * known_.validity(scene, summary.seen)};
  }
  descent_.step(batch);
}

}  // namespace ct::automatic
