#include "thesis/rerun.hpp"

#include <algorithm>
#include <map>

#include "bound/bound.hpp"
#include "truth/sources.hpp"
#include "workloads/generator.hpp"

namespace ct::thesis {
namespace {

using PlatformPtr = std::shared_ptr<const truth::Platform>;
using Figure = std::optional<double> (*)(const sim::Figures&);

// What is simulated, or bounded, once for each seed.
struct Trial {
  std::string_view board;
  std::uint64_t requests = 0;
  std::uint64_t size_factor = 1;
  std::string_view policy;  // empty for the bound

  bool operator==(const Trial&) const = default;
};

Trial trial_of(const Experiment& experiment, std::string_view policy = {}) {
  return {experiment.board, experiment.requests, experiment.size_factor, policy};
}

// Adds it if it is new.
std::size_t place_of(std::vector<Trial>& trials, const Trial& trial) {
  const auto place = static_cast<std::size_t>(std::ranges::find(trials, trial) - trials.begin());
  if (place == trials.size()) trials.push_back(trial);
  return place;
}

Result<sim::Workload> workload_of(const Trial& trial, const truth::Platform& platform,
                                  std::uint64_t seed) {
  CT_ASSIGN(workloads::Recipe recipe, workloads::preset("drift"));
  recipe.requests = trial.requests;
  recipe.replicas = {};
  recipe.seed = seed;
  CT_ASSIGN(std::vector<formats::JobRow> rows, workloads::generate(recipe));
  for (formats::JobRow& row : rows) row.groups *= trial.size_factor;
  return sim::make_workload(rows, platform);
}

std::vector<double> known_values(std::span<const sim::Figures> runs, Figure figure) {
  std::vector<double> values;
  for (const sim::Figures& run : runs) {
    const std::optional<double> value = figure(run);
    if (!value) return {};
    values.push_back(*value);
  }
  return values;
}

Scores scores_of(std::span<const sim::Figures> runs, std::span<const sim::Figures> baseline) {
  const auto measure = [&](Figure figure) {
    std::vector<double> values = known_values(runs, figure);
    const std::vector<double> references = known_values(baseline, figure);
    if (values.empty() || references.empty()) return Measure{};
    const experiment::Estimate value = experiment::estimate(values);
    for (double& one : values) one *= 100;
    return Measure{value, experiment::paired_ratio(values, references)};
  };
  return {measure([](const sim::Figures& run) { return std::optional(run.makespan_s); }),
          measure([](const sim::Figures& run) { return run.mean_wait_s; }),
          measure([](const sim::Figures& run) { return run.energy_j; })};
}

class Rerun {
 public:
  Rerun(std::uint32_t seeds, const experiment::RunOptions& options)
      : seeds_(seeds), options_(options) {}

  Result<void> add(const Experiment& experiment) {
    if (!platforms_.contains(experiment.board)) {
      CT_ASSIGN(truth::Platform platform, truth::preset_platform(experiment.board));
      platforms_[experiment.board] = std::make_shared<truth::Platform>(std::move(platform));
    }
    place_of(bounded_, trial_of(experiment));
    for (const Entry& entry : experiment.entries) {
      place_of(simulated_, trial_of(experiment, entry.policy));
    }
    return {};
  }

  Result<void> run() {
    CT_ASSIGN(figures_, experiment::run_cases(
                            simulated_.size() * seeds_,
                            [&](std::size_t index) { return make_case(index); }, options_));
    bounds_.resize(bounded_.size() * seeds_);
    return experiment::for_each_index(bounds_.size(), options_.threads,
                                      [&](std::size_t index) { return find_bound(index); });
  }

  Finding finding_of(const Experiment& experiment) {
    const auto runs_of = [&](std::string_view policy) {
      const std::size_t place = place_of(simulated_, trial_of(experiment, policy));
      return std::span(figures_).subspan(place * seeds_, seeds_);
    };
    Finding finding{experiment, platforms_.at(experiment.board)};
    for (const Entry& entry : experiment.entries) {
      finding.scores.push_back(scores_of(runs_of(entry.policy), runs_of(kBaseline)));
    }
    std::vector<sim::Figures> ideal;
    const std::size_t place = place_of(bounded_, trial_of(experiment));
    for (const bound::Bounds& bounds : std::span(bounds_).subspan(place * seeds_, seeds_)) {
      ideal.push_back({.makespan_s = bounds.makespan_s, .energy_j = bounds.energy_j});
      finding.bound_is_proven &= bounds.proven;
    }
    finding.bound = scores_of(ideal, runs_of(kBaseline));
    return finding;
  }

 private:
  std::uint64_t seed_at(std::size_t index) const { return index % seeds_ + 1; }

  Result<experiment::Case> make_case(std::size_t index) const {
    const Trial& trial = simulated_[index / seeds_];
    const PlatformPtr& platform = platforms_.at(trial.board);
    CT_ASSIGN(sim::Workload workload, workload_of(trial, *platform, seed_at(index)));
    return experiment::Case{platform,
                            std::make_shared<sim::Workload>(std::move(workload)),
                            {.policy = std::string(trial.policy), .seed = seed_at(index)},
                            fmt::format("{} on {}", trial.policy, trial.board)};
  }

  Result<void> find_bound(std::size_t index) {
    const Trial& trial = bounded_[index / seeds_];
    const truth::Platform& platform = *platforms_.at(trial.board);
    CT_ASSIGN(const sim::Workload workload, workload_of(trial, platform, seed_at(index)));
    CT_ASSIGN(bounds_[index], bound::lower_bounds(platform, workload));
    return {};
  }

  std::uint32_t seeds_;
  const experiment::RunOptions& options_;
  std::map<std::string_view, PlatformPtr> platforms_;
  std::vector<Trial> simulated_;
  std::vector<Trial> bounded_;
  std::vector<sim::Figures> figures_;  // by trial, then by seed, as are the next
  std::vector<bound::Bounds> bounds_;
};

}  // namespace

Result<std::vector<Finding>> rerun(std::span<const Experiment> experiments, std::uint32_t seeds,
                                   const experiment::RunOptions& options) {
  Rerun all(seeds, options);
  for (const Experiment& experiment : experiments) CT_TRY(all.add(experiment));
  CT_TRY(all.run());
  std::vector<Finding> findings;
  for (const Experiment& experiment : experiments) findings.push_back(all.finding_of(experiment));
  return findings;
}

}  // namespace ct::thesis
