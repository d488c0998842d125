#include "learn/offline/refitter.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace ct::offline {
namespace {

// A refit follows when the stream has grown by a tenth, and a search when it has quadrupled.
constexpr std::uint64_t kRefitDivisor = 10;
constexpr std::uint64_t kLongestRefitGap = 4000;
constexpr std::uint64_t kSearchFactor = 4;
constexpr std::uint64_t kFirstSearch = 30;
constexpr std::size_t kFolds = 3;

constexpr std::size_t kLeastErrors = 19;  // from which ranks give a 90% interval
constexpr std::size_t kMostErrors = 1500;
constexpr std::size_t kMostErrorsPerRefit = 400;

// Half the width of an interval, in logarithms, where there are no errors to go by.
constexpr double kUnknownReach = std::numbers::ln10;
constexpr double kNewcomerReach = std::numbers::ln2;

Estimate around(double log_value, double log_low, double log_high) {
  return {std::exp(log_value), std::exp(log_value + log_low), std::exp(log_value + log_high)};
}

}  // namespace

Refitter::Refitter(const Method& method, std::size_t column, std::uint64_t seed)
    : method_(&method),
      column_(column),
      seed_(seed),
      next_search_(kFirstSearch),
      chosen_(&method.grid.front()),
      log_low_(-kNewcomerReach),
      log_high_(kNewcomerReach) {}

bool Refitter::fit_covers(const Observation& row) const {
  return fit_ && (target() == Target::power || fit_->encoder().has_timed(row));
}

void Refitter::learn(std::span<const Observation> together) {
  const std::size_t before = samples_.size();
  collect_samples(together, column_, mixes_seen_++, samples_);
  for (const Sample& sample : std::span(samples_).subspan(before)) {
    ++fresh_;
    ++samples_seen_;
    if (fit_covers(sample.row)) continue;
    Newcomer& newcomer = newcomers_[kernel_of(sample.row)];
    newcomer.log_sum += std::log(sample.value);
    newcomer.count += 1;
  }
  if (fresh_ > std::min((samples_seen_ - fresh_) / kRefitDivisor, kLongestRefitGap)) refit();
}

Estimate Refitter::estimate(const Observation& row) const {
  if (fit_covers(row)) return around(fit_->log_estimate(row), log_low_, log_high_);
  if (const auto found = newcomers_.find(kernel_of(row)); found != newcomers_.end()) {
    return around(found->second.log_sum / found->second.count, std::min(log_low_, -kNewcomerReach),
                  std::max(log_high_, kNewcomerReach));
  }
  return around(fit_ ? fit_->log_estimate(row) : 0, -kUnknownReach, kUnknownReach);
}

double Refitter::log_sigma() const {
  constexpr double kSigmasInInterval = 2 * 1.645;
  return (log_high_ - log_low_) / kSigmasInInterval;
}

void Refitter::refit() {
  score_fresh_samples();
  forget_oldest();
  if (samples_seen_ >= next_search_) search();
  set_interval();
  fit_ = std::make_shared<Fit>(target(), draw_samples(samples_, samples_.size(), seed_), *chosen_,
                               seed_);
  newcomers_.clear();
  fresh_ = 0;
}

void Refitter::score_fresh_samples() {
  for (const Sample* sample :
       draw_samples(std::span(samples_).last(fresh_), kMostErrorsPerRefit, seed_)) {
    if (!fit_covers(sample->row)) continue;
    log_errors_.push_back(std::log(sample->value) - fit_->log_estimate(sample->row));
  }
}

// Keeps equally many of each kernel's newest samples, so that one that pauses is still known.
void Refitter::forget_oldest() {
  // Rails vary less than times, and need fewer.
  const std::size_t room = method_->model_rows / (target() == Target::time ? 1 : 2);
  if (samples_.size() <= room) return;

  std::unordered_map<WorkKey, std::size_t> newer;
  std::vector<std::pair<std::size_t, std::size_t>> standings;  // newer ones of its kernel, and age
  for (auto sample = samples_.rbegin(); sample != samples_.rend(); ++sample) {
    standings.emplace_back(newer[kernel_of(sample->row)]++, standings.size());
  }
  std::ranges::nth_element(standings, standings.begin() + room);
  standings.resize(room);
  std::ranges::sort(standings, std::greater{},
                    [](const auto& standing) { return standing.second; });

  std::vector<Sample> kept;
  kept.reserve(room);
  for (const auto& [rank, age] : standings) kept.push_back(std::move(samples_.rbegin()[age]));
  samples_ = std::move(kept);
}

void Refitter::search() {
  const std::vector<const Sample*> drawn = draw_samples(samples_, method_->search_rows, seed_);
  const std::vector<std::size_t> fold_of = assign_folds(drawn, kFolds, seed_);
  if (fold_of.empty()) return;
  SearchResult result = search_grid(target(), drawn, fold_of, method_->grid, seed_);
  chosen_ = result.best;
  next_search_ = samples_seen_ * kSearchFactor;
  // The folds of a part of the samples would overstate the errors of a fit to them all.
  if (drawn.size() == samples_.size()) log_errors_ = std::move(result.log_errors);
}

void Refitter::set_interval() {
  // Older errors are those of fits to far fewer samples.
  const std::size_t wanted = std::clamp<std::size_t>(samples_seen_ / 3, kLeastErrors, kMostErrors);
  if (log_errors_.size() > wanted)
    log_errors_.erase(log_errors_.begin(), log_errors_.end() - wanted);
  if (log_errors_.size() < kLeastErrors) return;
  std::vector<double> sorted = log_errors_;
  std::ranges::sort(sorted);
  const std::size_t tail = (sorted.size() + 1) / 20 - 1;
  log_low_ = std::min(0.0, sorted[tail]);
  log_high_ = std::max(0.0, sorted[sorted.size() - 1 - tail]);
}

}  // namespace ct::offline
