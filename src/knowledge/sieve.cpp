#include "knowledge/sieve.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/rng.hpp"
#include "knowledge/work.hpp"
#include "learn/model.hpp"

namespace ct::knowledge {
namespace {

// A timing is off if it misses by both of these.
constexpr double kLeastMiss = 0.1;
constexpr double kJittersToMiss = 2;

constexpr double kJitterRate = 0.1;

// One timing that is off is noise. Passing those on, while ordinary ones are merged and thinned,
// would teach the model that the outliers are the rule.
constexpr std::int32_t kSurprisingStreak = 3;

// A mean over this long is no accident, and the next may be far off.
constexpr double kTellingMs = 250;

void extend(std::int32_t& streak, std::int32_t side) {
  streak =
      side * streak > 0 ? std::clamp(streak + side, -kSurprisingStreak, kSurprisingStreak) : side;
}

void merge_into(Report& report, const Observation& next) {
  Observation& sum = report.observation;
  const double groups = sum.busy_ms / sum.group_ms + next.busy_ms / next.group_ms;
  sum.busy_ms += next.busy_ms;
  sum.group_ms = groups > 0 ? sum.busy_ms / groups : next.group_ms;
  if (!next.watts.empty()) sum.watts = next.watts;
  ++report.samples;
}

}  // namespace

void Sieve::expect(std::shared_ptr<const Predictor> predictor, bool frozen) {
  predictor_ = std::move(predictor);
  frozen_ = frozen;
}

void Sieve::forget() {
  release_routine();
  works_.clear();
  cells_.clear();
}

Novelty Sieve::judge(const Observation& observation, Cell& cell) {
  const bool familiar = cell.seen == kNewMixObservations;
  if (!familiar) ++cell.seen;
  const auto expected =
      predictor_ ? predictor_->predict(observation.work, observation.mix) : std::nullopt;
  if (!expected) return Novelty::new_work;
  if (frozen_) return Novelty::routine;

  Work& work = works_[observation.work];
  const double residual = std::log(observation.group_ms / expected->group_ms);
  const double tolerance = std::max(kLeastMiss, kJittersToMiss * work.jitter);
  const std::int32_t side = residual > tolerance ? 1 : residual < -tolerance ? -1 : 0;
  // A change of the kernel shows across its mixes; a wrong guess about one mix, only there.
  extend(work.streak, side);
  extend(cell.streak, side);
  const double change = std::abs(residual - std::exchange(work.residual, residual));
  work.jitter += kJitterRate * (std::min(change, tolerance) - work.jitter);

  if (std::max(std::abs(work.streak), std::abs(cell.streak)) == kSurprisingStreak ||
      (side != 0 && observation.busy_ms >= kTellingMs)) {
    return Novelty::surprise;
  }
  return familiar ? Novelty::routine : Novelty::new_mix;
}

void Sieve::offer(Nanos now, Observation observation) {
  if (!is_usable(observation.group_ms)) return;
  if (cells_.size() >= kMaxMixes) forget();
  Cell& cell = cells_[scramble(raw(observation.work)) ^ hash_of(observation.mix)];
  if (const Novelty novelty = judge(observation, cell); novelty != Novelty::routine) {
    // What went before a change must not reach the model after it.
    if (cell.merged) release_routine();
    ready_.push_back({std::move(observation), novelty});
  } else if (cell.merged) {
    merge_into(routine_[*cell.merged].second, observation);
  } else {
    cell.merged = routine_.size();
    routine_.emplace_back(&cell, Report{std::move(observation)});
    if (!due_) due_ = now + kRoutineInterval;
  }
}

void Sieve::release_routine() {
  for (auto& [cell, report] : routine_) {
    cell->merged.reset();
    ready_.push_back(std::move(report));
  }
  routine_.clear();
  due_.reset();
}

std::vector<Report> Sieve::take(Nanos now) {
  if (due_ && now >= *due_) release_routine();
  return std::exchange(ready_, {});
}

}  // namespace ct::knowledge
