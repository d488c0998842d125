#include "learn/orchestrator.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "core/text.hpp"

namespace ct {
namespace {

// A round's errors are kept until it ends.
constexpr std::uint64_t kLongestRound = 1'000'000;

// Keeps sums finite.
constexpr double kLargestError = 1e9;

std::uint64_t round_size(std::uint64_t base, double reduction, std::uint64_t index) {
  const double size = static_cast<double>(base) * (1 - reduction * static_cast<double>(index));
  return std::llround(std::clamp(size, 0.0, static_cast<double>(kLongestRound)));
}

// Leaves out the worst hundredth, rounded up: one measurement near zero has an error without bound.
std::optional<double> take_mape(std::vector<double>& errors) {
  if (errors.empty()) return {};
  const std::size_t kept = std::max<std::size_t>(1, errors.size() * 99 / 100);
  std::ranges::sort(errors);
  const double sum = std::accumulate(errors.begin(), errors.begin() + kept, 0.0);
  errors.clear();
  return sum / static_cast<double>(kept);
}

Result<void> check_rounds(std::string_view phase, std::uint64_t base, double reduction) {
  if (base < 1 || base > kLongestRound) {
    return fail(COTENANT_INVALID, "the {} base is {} observations; give 1 to {}", phase, base,
                kLongestRound);
  }
  if (std::isnan(reduction) || std::abs(reduction) > 1) {
    return fail(COTENANT_INVALID, "the {} reduction is {}; give -1 to 1, or 0 for equal rounds",
                phase, reduction);
  }
  return {};
}

Result<void> check_standard(std::string_view phase, std::size_t model, std::uint32_t epochs,
                            double tolerance) {
  const std::string target = model == 0 ? "time" : fmt::format("rail {}", model);
  if (epochs == 0) {
    return fail(COTENANT_INVALID, "the {} epochs for {} are 0; give at least 1", phase, target);
  }
  if (!std::isfinite(tolerance) || tolerance <= 0) {
    return fail(COTENANT_INVALID, "the {} tolerance for {} is {}; give points of MAPE above 0",
                phase, target, tolerance);
  }
  return {};
}

}  // namespace

std::string_view name_of(Phase phase) {
  if (phase == Phase::train) return "train";
  return phase == Phase::idle ? "idle" : "test";
}

std::string_view name_of(Training training) {
  if (training == Training::always) return "always";
  return training == Training::once ? "once" : "orchestrated";
}

Result<Training> parse_training(std::string_view name) {
  for (const Training training : {Training::always, Training::once, Training::orchestrated}) {
    if (name_of(training) == to_lower(name)) return training;
  }
  return fail(COTENANT_INVALID, "there is no training '{}'; choose from always, once, orchestrated",
              printable(name));
}

std::vector<Standard> default_standards(std::size_t rails) {
  // The thesis's first rail feeds the processors and its second the fabric.
  std::vector<Standard> standards(1 + rails, {.train_tolerance = 3, .test_tolerance = 3});
  standards[0] = Standard{};
  if (rails > 0) standards[1] = {.train_tolerance = 1, .test_tolerance = 2};
  return standards;
}

Result<Orchestrator> Orchestrator::create(OrchestratorSettings settings) {
  CT_TRY(check_rounds("train", settings.train_base, settings.train_reduction));
  CT_TRY(check_rounds("test", settings.test_base, settings.test_reduction));
  if (settings.standards.empty()) {
    return fail(COTENANT_INVALID, "there are no epochs and tolerances; give them for each model");
  }
  for (std::size_t model = 0; model < settings.standards.size(); ++model) {
    const Standard& standard = settings.standards[model];
    CT_TRY(check_standard("train", model, standard.train_epochs, standard.train_tolerance));
    CT_TRY(check_standard("test", model, standard.test_epochs, standard.test_tolerance));
  }
  return Orchestrator(std::move(settings));
}

Orchestrator::Orchestrator(OrchestratorSettings settings)
    : settings_(std::move(settings)), tracks_(settings_.standards.size()) {
  begin(Phase::train);
}

void Orchestrator::record(std::span<const double> errors) {
  if (settings_.training == Training::always) return;
  if (phase_ == Phase::idle) {
    if (settings_.training == Training::orchestrated && --left_ == 0) begin(Phase::test);
    return;
  }

  bool measured = false;
  for (std::size_t model = 0; model < std::min(errors.size(), tracks_.size()); ++model) {
    if (std::isnan(errors[model])) continue;
    tracks_[model].errors.push_back(std::min(std::abs(errors[model]), kLargestError));
    measured = true;
  }
  if (!measured || --left_ > 0) return;
  if (phase_ == Phase::train) {
    end_training_round();
  } else {
    end_test_round();
  }
}

void Orchestrator::wake() {
  if (settings_.training == Training::once && phase_ == Phase::idle) return;
  begin(Phase::train);
}

void Orchestrator::begin(Phase phase) {
  const bool skips_rest = settings_.idle == 0 && settings_.training == Training::orchestrated;
  phase_ = phase == Phase::idle && skips_rest ? Phase::test : phase;
  for (Track& track : tracks_) {
    // An error from before the change says nothing about whether the new one has settled.
    if (phase_ == Phase::train) track = Track{};
    track.passed = false;
  }
  if (phase_ == Phase::idle) {
    left_ = settings_.idle;
  } else {
    begin_round(0);
  }
}

void Orchestrator::begin_round(std::uint64_t index) {
  round_ = index;
  left_ = phase_ == Phase::train
              ? round_size(settings_.train_base, settings_.train_reduction, index)
              : round_size(settings_.test_base, settings_.test_reduction, index);
}

void Orchestrator::end_training_round() {
  bool settled = true;
  std::uint64_t steady_together = std::numeric_limits<std::uint64_t>::max();
  for (std::size_t model = 0; model < tracks_.size(); ++model) {
    Track& track = tracks_[model];
    const Standard& standard = settings_.standards[model];
    const std::optional<double> mape = take_mape(track.errors);
    if (!mape) continue;  // a silent sensor must not keep the others training
    const bool steady =
        track.trained_mape && std::abs(*mape - *track.trained_mape) < standard.train_tolerance;
    track.steady_rounds = steady ? track.steady_rounds + 1 : 0;
    track.trained_mape = mape;
    settled = settled && track.steady_rounds >= standard.train_epochs;
    steady_together = std::min(steady_together, track.steady_rounds);
  }
  // One unsteady model starts a new session, with a whole round, for all.
  begin_round(steady_together);
  if (settled || left_ == 0) begin(Phase::idle);
}

void Orchestrator::end_test_round() {
  bool all_passed = true;
  bool failed = false;
  for (std::size_t model = 0; model < tracks_.size(); ++model) {
    Track& track = tracks_[model];
    const Standard& standard = settings_.standards[model];
    const std::optional<double> mape = take_mape(track.errors);
    track.passed = track.passed || !mape ||
                   (track.trained_mape && *mape - *track.trained_mape < standard.test_tolerance);
    all_passed = all_passed && track.passed;
    failed = failed || (!track.passed && round_ + 1 >= standard.test_epochs);
  }
  begin_round(round_ + 1);
  if (all_passed) {
    begin(Phase::idle);
  } else if (failed || left_ == 0) {
    begin(Phase::train);
  }
}

}  // namespace ct
