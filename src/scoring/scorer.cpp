#include "scoring/scorer.hpp"

#include <algorithm>
#include <array>
#include <limits>

namespace ct::scoring {
namespace {

constexpr std::uint64_t kMaxErrorStretches = 60;
constexpr std::uint64_t kLeastRowsPerErrorStretch = 20;
constexpr std::uint64_t kMaxPhaseStretches = 720;

// The median gap between two readings, which every timed span includes once.
Nanos overhead_of(const std::function<Nanos()>& clock) {
  std::array<Nanos, 101> gaps;
  for (Nanos& gap : gaps) {
    const Nanos before = clock();
    gap = clock() - before;
  }
  std::sort(gaps.begin(), gaps.end());
  return gaps[gaps.size() / 2];
}

// NaN becomes the least.
double bounded(double value) {
  return value >= kLeastMeasurement ? std::min(value, kMostMeasurement) : kLeastMeasurement;
}

template <typename Stretch>
Stretch& stretch_of(std::vector<Stretch>& stretches, std::uint64_t row, std::uint64_t rows) {
  return stretches[row * stretches.size() / rows];
}

}  // namespace

Result<ModelShape> shape_of(const formats::ObservationSummary& file, std::uint64_t seed) {
  if (file.rails.size() > kMaxRails) {
    return fail(COTENANT_LIMIT, "there are {} watts columns, and a model takes {}; remove some",
                file.rails.size(), kMaxRails);
  }
  if (file.contexts.size() > kMaxContexts) {
    return fail(COTENANT_LIMIT, "there are {} x_ columns, and a model takes {}; remove some",
                file.contexts.size(), kMaxContexts);
  }
  return ModelShape{.contexts = file.contexts.size(), .rails = file.rails.size(), .seed = seed};
}

Scorer::Scorer(const formats::ObservationSummary& file, ScorerSettings settings)
    : settings_(std::move(settings)),
      file_rows_(file.rows),
      clock_overhead_(overhead_of(settings_.clock)) {
  scores_.targets = file.rails;
  scores_.targets.insert(scores_.targets.begin(), "group_ms");
  const std::size_t targets = scores_.targets.size();
  scores_.by_target.resize(targets);
  scores_.by_kernel.resize(file.kernels.size());
  scores_.by_device.resize(file.devices.size(), scores_.by_target);
  scores_.timeline.errors.resize(
      std::clamp<std::uint64_t>(file.rows / kLeastRowsPerErrorStretch, 1, kMaxErrorStretches),
      std::vector<Tally>(targets));
  scores_.timeline.phases.resize(std::min(file.rows, kMaxPhaseStretches));
  errors_.resize(targets);
}

Result<Scorer> Scorer::create(const formats::ObservationSummary& file, ScorerSettings settings) {
  CT_ASSIGN(const ModelShape shape, shape_of(file, settings.seed));
  CT_ASSIGN(const Orchestrator orchestrator, Orchestrator::create(settings.orchestrator));
  Scorer scorer(file, std::move(settings));
  while (scorer.devices_.size() < file.devices.size()) {
    auto model = scorer.settings_.make_model(shape);
    if (!model) return fail(COTENANT_NOT_FOUND, "this build lacks that model; choose another");
    scorer.devices_.push_back(
        {std::move(model), orchestrator, std::vector<bool>(file.kernels.size())});
  }
  return scorer;
}

void Scorer::charge(Cost Costs::*kind, Nanos time, std::size_t rows) {
  const auto add_to = [&](Cost& cost) {
    cost.rows += rows;
    cost.time += time - clock_overhead_;
  };
  add_to(scores_.costs.*kind);
  if (in_last_tenth_) add_to(scores_.last_tenth_costs.*kind);
}

void Scorer::predict(const formats::ObservedMix& mix) {
  const Model& model = *devices_[mix.device].model;
  const std::size_t targets = scores_.targets.size();
  const std::size_t rows = mix.rows.size();
  estimates_.resize(rows * targets);

  const Nanos start = settings_.clock();
  for (std::size_t row = 0; row < rows; ++row) {
    estimates_[row * targets] = model.group_ms(mix.rows[row]);
  }
  const Nanos middle = settings_.clock();
  if (targets > 1) {
    for (std::size_t row = 0; row < rows; ++row) {
      for (std::size_t rail = 0; rail + 1 < targets; ++rail) {
        estimates_[row * targets + 1 + rail] = model.watts(mix.rows[row], rail);
      }
    }
    charge(&Costs::predict_rails, settings_.clock() - middle, rows);
  }
  charge(&Costs::predict, middle - start, rows);

  for (Estimate& estimate : estimates_) {
    estimate = {bounded(estimate.value), bounded(estimate.low), bounded(estimate.high)};
  }
}

// Counts the row's errors, and returns what the orchestrator wanted done with it.
Phase Scorer::judge(const formats::ObservedMix& mix, std::size_t row) {
  const Observation& observed = mix.rows[row];
  const std::uint64_t index = rows_done_++;
  std::vector<Tally>& stretch = stretch_of(scores_.timeline.errors, index, file_rows_);
  for (std::size_t target = 0; target < errors_.size(); ++target) {
    const Estimate& estimate = estimates_[row * errors_.size() + target];
    const double measured = target == 0 ? observed.group_ms : observed.watts[target - 1];
    errors_[target] = std::numeric_limits<double>::quiet_NaN();
    if (!is_usable(measured)) continue;
    errors_[target] = error_percent(estimate, measured);
    const auto add_to = [&](Accuracy& accuracy) {
      accuracy.all.add(estimate, measured);
      if (index >= file_rows_ / 2) accuracy.second_half.add(estimate, measured);
    };
    add_to(scores_.by_target[target]);
    add_to(scores_.by_device[mix.device][target]);
    if (target == 0) add_to(scores_.by_kernel[mix.kernels[row]]);
    stretch[target].add(estimate, measured);
  }

  Device& device = devices_[mix.device];
  if (settings_.wake_on_new_kernel && !device.seen_kernels[mix.kernels[row]]) {
    device.seen_kernels[mix.kernels[row]] = true;
    device.orchestrator.wake();
  }
  const Phase phase = device.orchestrator.phase();
  device.orchestrator.record(phase == Phase::idle ? std::span<const double>() : errors_);
  ++scores_.phases[phase];
  ++stretch_of(scores_.timeline.phases, index, file_rows_)[phase];
  return phase;
}

void Scorer::learn(Model& model, std::span<const Observation> rows) {
  if (rows.empty()) return;
  const Nanos start = settings_.clock();
  model.learn(rows);
  charge(&Costs::learn, settings_.clock() - start, rows.size());
}

std::span<const Estimate> Scorer::score(const formats::ObservedMix& mix) {
  CT_ASSERT(rows_done_ + mix.rows.size() <= file_rows_);
  in_last_tenth_ = (rows_done_ + mix.rows.size()) * 10 > file_rows_ * 9;
  predict(mix);
  phases_.resize(mix.rows.size());
  for (std::size_t row = 0; row < mix.rows.size(); ++row) phases_[row] = judge(mix, row);

  Model& model = *devices_[mix.device].model;
  const std::pair key{mix.device, mix.number};
  const auto is_training = [](Phase phase) { return phase == Phase::train; };
  if (!mix.continues && !waiting_.contains(key) &&
      std::all_of(phases_.begin(), phases_.end(), is_training)) {
    learn(model, mix.rows);  // the usual case needs no copy
    return estimates_;
  }
  std::vector<Observation>& chosen = waiting_[key];
  for (std::size_t row = 0; row < mix.rows.size(); ++row) {
    if (is_training(phases_[row])) chosen.push_back(mix.rows[row]);
  }
  if (!mix.continues) {
    learn(model, chosen);
    waiting_.erase(key);
  }
  return estimates_;
}

}  // namespace ct::scoring
