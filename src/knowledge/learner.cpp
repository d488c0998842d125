#include "knowledge/learner.hpp"

#include <algorithm>
#include <cmath>

namespace ct::knowledge {
namespace {

constexpr std::uint64_t kRowsPerProgress = 500;
constexpr std::uint64_t kRecentRows = 100;

// Of the routine rows in a batch, about this many for each slot are looked at.
constexpr double kRoutineRowsPerSlot = 4;

// Surprises stop once the model is roughly right. These rows take it the rest of the way.
constexpr std::uint32_t kFollowUps = 8;

Orchestrator make_orchestrator(Training training, std::size_t rails) {
  // The thesis's rounds, in proportion. A row here is the mean of many, and few come in a second.
  auto orchestrator = Orchestrator::create({.training = training,
                                            .train_base = 100,
                                            .test_base = 20,
                                            .idle = 200,
                                            .standards = default_standards(rails)});
  CT_ASSERT(orchestrator.has_value());
  return std::move(*orchestrator);
}

// Reports of one mix, each of another work, in the order in which the mixes first come.
std::vector<std::vector<Report>> taken_together(std::vector<Report> batch) {
  std::vector<std::vector<Report>> groups;
  std::unordered_map<std::uint64_t, std::size_t> open;
  for (Report& report : batch) {
    const auto [entry, fresh] = open.try_emplace(hash_of(report.observation.mix));
    const auto same_work = [&](const Report& other) {
      return other.observation.work == report.observation.work;
    };
    if (fresh || std::ranges::any_of(groups[entry->second], same_work)) {
      entry->second = groups.size();
      groups.emplace_back();
    }
    groups[entry->second].push_back(std::move(report));
  }
  return groups;
}

double error_percent(double predicted, double measured) {
  return 100 * std::abs(predicted - measured) / measured;
}

}  // namespace

Learner::Learner(LearnerSettings settings, Evidence evidence)
    : settings_(std::move(settings)),
      evidence_(evidence.type(), {}, {}),
      orchestrator_(make_orchestrator(settings_.training, 0)),
      rng_(settings_.seed) {
  rebuild(std::move(evidence));
}

void Learner::rebuild(Evidence evidence, const std::function<void()>& on_progress) {
  evidence_ = std::move(evidence);
  const std::size_t rails = evidence_.rails().size();
  model_ = settings_.make_model({evidence_.contexts().size(), rails, settings_.seed});
  orchestrator_ = make_orchestrator(settings_.training, rails);
  progress_ = {};
  scored_ = 0;
  context_.clear();
  follow_ups_.clear();

  const std::vector<Evidence::Row> rows = evidence_.in_time_order();
  std::vector<Observation> together;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    together.push_back(rows[i].observation());
    if (i + 1 == rows.size() || !rows[i + 1].taken_with(rows[i])) {
      model_->learn(together);
      context_ = together.back().context;
      together.clear();
    }
    if (++progress_.replayed % kRowsPerProgress == 0 && on_progress) on_progress();
  }
}

bool Learner::keep(Report& report, std::uint64_t at_us, const Surroundings& surroundings) {
  Observation& row = report.observation;
  for (const MixEntry& entry : row.mix) {
    if (evidence_.works().contains(entry.work)) continue;
    if (const auto label = surroundings.label_of(entry.work)) {
      evidence_.introduce(entry.work, *label);
    }
  }
  row.context = surroundings.context;
  row.watts.resize(std::min(row.watts.size(), evidence_.rails().size()));
  if (!evidence_.add(row.work, row.mix,
                     {at_us, report.samples, row.group_ms, row.busy_ms, row.context, row.watts})) {
    return false;
  }
  const WorkLabel& label = evidence_.works().at(row.work).label;
  row.family = label.family;
  row.group_size = static_cast<double>(label.group_bytes);
  return true;
}

// The errors of time and of each rail.
std::vector<double> Learner::score(const Observation& row) {
  std::vector<double> errors(1 + evidence_.rails().size(), NAN);
  errors[0] = error_percent(model_->group_ms(row).value, row.group_ms);
  for (std::size_t rail = 0; rail < row.watts.size(); ++rail) {
    if (!is_usable(row.watts[rail])) continue;
    errors[1 + rail] = error_percent(model_->watts(row, rail).value, row.watts[rail]);
  }
  const double recent = progress_.recent_error_percent.value_or(0);
  progress_.recent_error_percent =
      recent + (errors[0] - recent) / static_cast<double>(std::min(++scored_, kRecentRows));
  return errors;
}

// The orchestrator hears only of routine rows: they are the ones it governs, and news is no fair
// sample of the model's errors.
bool Learner::wants_routine(const Observation& row) {
  const bool training = phase() == Phase::train;
  orchestrator_.record(score(row));
  const auto owed = follow_ups_.find(row.work);
  if (owed == follow_ups_.end()) return training;
  if (--owed->second == 0) follow_ups_.erase(owed);
  return true;
}

bool Learner::wants(const Report& report, double routine_share) {
  const Observation& row = report.observation;
  if (report.novelty == Novelty::routine) {
    return (training() == Training::always || rng_.uniform() < routine_share) && wants_routine(row);
  }
  if (report.novelty == Novelty::new_work) {
    if (training() == Training::orchestrated && phase() != Phase::train) orchestrator_.wake();
    return true;
  }
  score(row);
  if (frozen()) return false;
  if (report.novelty == Novelty::surprise) {
    if (follow_ups_.size() >= Evidence::kMaxWorks) follow_ups_.clear();
    follow_ups_[row.work] = kFollowUps;
  }
  return true;
}

bool Learner::take(std::vector<Report> batch, const Surroundings& surroundings) {
  const auto routine = std::ranges::count(batch, Novelty::routine, &Report::novelty);
  const double routine_share =
      kRoutineRowsPerSlot * evidence_.type().slots / std::max(static_cast<double>(routine), 1.0);
  const std::uint64_t learned_before = progress_.learned;
  std::vector<Observation> chosen;
  for (std::vector<Report>& group : taken_together(std::move(batch))) {
    // Order must hold even if the clock is set back, or imported rows came from one that is ahead.
    const std::uint64_t at_us = std::max(surroundings.now_us, evidence_.latest_us() + 1);
    for (Report& report : group) {
      if (!keep(report, at_us, surroundings) || !wants(report, routine_share)) {
        ++progress_.skipped;
      } else if (!surroundings.affords(report.novelty)) {
        ++progress_.over_budget;
      } else {
        chosen.push_back(std::move(report.observation));
      }
    }
    if (chosen.empty()) continue;
    model_->learn(chosen);
    progress_.learned += chosen.size();
    context_ = surroundings.context;
    chosen.clear();
  }
  evidence_.keep_bounded();
  return progress_.learned != learned_before;
}

Estimate Learner::estimate(WorkKey work, const Mix& mix) const {
  const WorkLabel& label = evidence_.works().at(work).label;
  return model_->group_ms({.work = work,
                           .mix = mix,
                           .family = label.family,
                           .group_size = static_cast<double>(label.group_bytes),
                           .context = context_});
}

}  // namespace ct::knowledge
