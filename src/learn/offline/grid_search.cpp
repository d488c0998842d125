#include "learn/offline/grid_search.hpp"

#include <algorithm>
#include <cmath>

#include "core/rng.hpp"

namespace ct::offline {
namespace {

// With fewer, a few long runs would make the folds very unequal.
constexpr std::size_t kLeastRunsPerFold = 10;

Table tabulate(const Encoder& encoder, Samples samples) {
  Table table;
  for (const Sample* sample : samples) {
    table.inputs.push_back(encoder.features(sample->row));
    table.outputs.push_back(encoder.encode(*sample));
  }
  return table;
}

// Numbers each sample's mix, or its run of equal mixes, from 0.
std::vector<std::size_t> number_groups(Samples samples, bool by_runs) {
  std::vector<std::size_t> groups(samples.size());
  for (std::size_t i = 1; i < samples.size(); ++i) {
    const bool same = samples[i]->mix_number == samples[i - 1]->mix_number ||
                      (by_runs && samples[i]->row.mix == samples[i - 1]->row.mix);
    groups[i] = groups[i - 1] + (same ? 0 : 1);
  }
  return groups;
}

}  // namespace

Fit::Fit(Target target, Samples samples, const Candidate& candidate, std::uint64_t seed)
    : encoder_(target, samples), regressor_(candidate.fit(tabulate(encoder_, samples), seed)) {}

double Fit::log_estimate(const Observation& row) const {
  return encoder_.decode(row, regressor_->predict(encoder_.features(row)));
}

std::vector<const Sample*> draw_samples(std::span<const Sample> samples, std::size_t count,
                                        std::uint64_t seed) {
  Rng rng(seed);
  std::vector<const Sample*> drawn;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    if (rng.below(samples.size() - i) < count - drawn.size()) drawn.push_back(&samples[i]);
  }
  return drawn;
}

std::vector<std::size_t> assign_folds(Samples samples, std::size_t folds, std::uint64_t seed) {
  if (samples.empty()) return {};
  std::vector<std::size_t> groups = number_groups(samples, true);
  if (groups.back() + 1 < kLeastRunsPerFold * folds) groups = number_groups(samples, false);
  if (groups.back() + 1 < folds) return {};

  Rng rng(seed);
  std::vector<std::size_t> fold_of_group(groups.back() + 1);
  for (std::size_t group = 0; group < fold_of_group.size(); ++group) {
    fold_of_group[group] = group % folds;
    std::swap(fold_of_group[group], fold_of_group[rng.below(group + 1)]);
  }
  for (std::size_t& group : groups) group = fold_of_group[group];
  return groups;
}

SearchResult search_grid(Target target, Samples samples, std::span<const std::size_t> fold_of,
                         std::span<const Candidate> grid, std::uint64_t seed,
                         const std::function<void()>& on_fit) {
  std::vector<std::vector<double>> log_errors(grid.size(), std::vector<double>(samples.size()));
  std::vector<double> losses(grid.size());
  const std::size_t folds = std::ranges::max(fold_of) + 1;
  for (std::size_t fold = 0; fold < folds; ++fold) {
    std::vector<const Sample*> training;
    for (std::size_t i = 0; i < samples.size(); ++i) {
      if (fold_of[i] != fold) training.push_back(samples[i]);
    }
    for (std::size_t candidate = 0; candidate < grid.size(); ++candidate) {
      const Fit fit(target, training, grid[candidate], seed);
      for (std::size_t i = 0; i < samples.size(); ++i) {
        if (fold_of[i] != fold) continue;
        log_errors[candidate][i] = std::log(samples[i]->value) - fit.log_estimate(samples[i]->row);
        losses[candidate] += std::abs(log_errors[candidate][i]);
      }
      if (on_fit) on_fit();
    }
  }
  const auto best = std::ranges::min_element(losses) - losses.begin();
  return {&grid[best], std::move(log_errors[best])};
}

}  // namespace ct::offline
