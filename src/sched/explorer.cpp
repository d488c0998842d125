#include "sched/explorer.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "sched/climb.hpp"

namespace ct {
namespace {

constexpr std::size_t kVisits = 8192;
constexpr double kSavingMs = 60'000;

// Long enough for the mix to settle, and for each kind to report a few times.
double trial_ms(const MixProblem& problem, const Candidate& mix) {
  double slowest_ms = 0;
  for (std::size_t k = 0; k < problem.kinds.size(); ++k) {
    if (mix.shares[k] > 0) slowest_ms = std::max(slowest_ms, 1.0 / mix.pace[k]);
  }
  return TUNE(TRIAL, 6) + TUNE(TRIALGROUPS, 2) * slowest_ms;
}

// Of the whole device, for the loads there and back.
double detour_ms(const MixProblem& problem, const Candidate& mix) {
  const double loads = loads_of_move(problem, mix.shares);
  return TUNE(DETOUR, 2) * problem.costs.wait_ms(loads) * loads / problem.slots;
}

// Stands for all mixes of the work in which about as many slots are busy, within a factor of 1.4.
std::uint64_t crowd_key(WorkKey work, std::uint32_t used) {
  return scramble(~raw(work)) + std::bit_width(std::uint64_t{used} * used * 3 / 2);
}

// E[max(x - 1, 0)], where log x is normal. The logistic curve stands in for the normal one.
double expected_gain(double value, double sigma) {
  const double margin = std::log(std::max(value, 1e-6)) / sigma;
  return sigma * std::log1p(std::exp(std::min(1.8 * margin, 30.0))) / 1.8;
}

Shares random_start(const MixProblem& problem, const MixPool& pool, Rng& rng) {
  const auto& columns = pool.columns();
  if (rng.below(2) == 0) return columns[rng.below(columns.size())].mix.shares;
  Shares shares{};
  std::uint32_t free = rng.below(2) == 0 ? problem.slots : 1 + rng.below(problem.slots);
  for (std::uint64_t left = 1 + rng.below(4); left > 0 && free > 0; --left) {
    const std::size_t k = rng.below(problem.kinds.size());
    const auto wanted = static_cast<std::uint32_t>(left == 1 ? free : 1 + rng.below(free));
    const std::uint32_t added = std::min(wanted, problem.kinds[k].ceiling - shares[k]);
    shares[k] += added;
    free -= added;
  }
  return shares;
}

}  // namespace

double Explorer::visited_ms(std::uint64_t key) const {
  if (visits_.empty()) return 0;
  const Visit& visit = visits_[scramble(key) % kVisits];
  return visit.key == key ? visit.ms : 0;
}

void Explorer::visit(std::uint64_t key, double ms) {
  visits_.resize(kVisits);
  visits_[scramble(key) % kVisits] = {key, visited_ms(key) + ms};
}

void Explorer::record(const MixProblem& problem, const Candidate& mix, double ms, double regret) {
  visit(mix.key, ms);
  for (std::size_t k = 0; k < problem.kinds.size(); ++k) {
    if (mix.shares[k] > 0) visit(crowd_key(problem.kinds[k].work, mix.used), ms);
  }
  busy_ms_ += ms;
  balance_ms_ = std::min(balance_ms_ + TUNE(BUDGET, 0.015) * ms, TUNE(BUDGET, 0.015) * kSavingMs);
  if (trial_) balance_ms_ -= regret * ms;
}

double Explorer::doubt(const MixProblem& problem, const Candidate& mix) const {
  double sigma = std::max<double>(mix.doubt, TUNE(FLOOR, 0.06));
  const double length_ms = trial_ms(problem, mix);
  // Work that has only ever run on a full device may be thrashing, and the model cannot know.
  std::uint32_t untried = 0;
  for (std::size_t k = 0; k < problem.kinds.size() && mix.used < problem.slots; ++k) {
    if (mix.shares[k] > 0 &&
        visited_ms(crowd_key(problem.kinds[k].work, mix.used)) < length_ms / 2) {
      untried += mix.shares[k];
    }
  }
  if (untried > 0) {
    const double idle = std::min(2 - 2.0 * mix.used / problem.slots, 1.0);
    sigma = std::max(sigma, TUNE(NARROW, 0.5) * idle * untried / mix.used);
  }
  const double trials = visited_ms(mix.key) / length_ms;
  return sigma / (1 + TUNE(VISIT, 2) * trials * trials);
}

// What a trial is expected to save over what it is expected to cost.
double Explorer::promise(const MixProblem& problem, const MixPool& pool, const Candidate& mix,
                         double best_value) const {
  // Its caution is for choosing, not for finding out.
  Candidate trusted = mix;
  trusted.doubt = 0;
  const double value = pool.prices().value(trusted) / best_value;
  double use_ms = pool.makespan_ms();
  double recurrence = 1;  // a mix of few kinds is likelier to be wanted again
  for (std::size_t k = 0; k < problem.kinds.size(); ++k) {
    if (mix.shares[k] == 0) continue;
    use_ms = std::min(use_ms, problem.kinds[k].groups / (mix.shares[k] * double{mix.pace[k]}));
    recurrence *= TUNE(RECUR, 0.2);
  }
  const double length_ms = trial_ms(problem, mix);
  use_ms = std::max(use_ms - length_ms, 0.0) + recurrence * std::min(busy_ms_, kSavingMs);
  const double cost_ms =
      length_ms * (std::max(1 - value, 0.0) + TUNE(TRIALCOST, 0.1)) + detour_ms(problem, mix);
  return expected_gain(value, TUNE(SIGMA, 1) * doubt(problem, mix) + 1e-4) * use_ms / cost_ms;
}

void Explorer::restart_trial(const MixProblem& problem) {
  if (trial_) trial_->until = problem.now + trial_->length;
}

void Explorer::consider(const MixProblem& problem, const MixPool& pool, MixBook& book,
                        const Candidate& best, double until_effort, Rng& rng) {
  const double credit_ms = balance_ms_ + TUNE(BUDGET, 0.015) * pool.makespan_ms();
  const double best_value = pool.prices().value(best);
  if (credit_ms <= 0 || best_value <= 0) return;
  const auto score = [&](const Candidate& mix) { return promise(problem, pool, mix, best_value); };
  const Candidate start = book.look_up(random_start(problem, pool, rng));
  const Scored found = climb(problem, book, start, {until_effort}, rng, score);
  if (found.score < TUNE(WORTH, 4) || found.mix.key == best.key) return;
  const Candidate mix = book.look_up_anew(found.mix.shares);
  const double loading_ms = 2 * problem.costs.wait_ms(loads_of_move(problem, mix.shares));
  const double length_ms = loading_ms + trial_ms(problem, mix);
  const double loss_ms =
      length_ms * (1 - pool.prices().value(mix) / best_value) + detour_ms(problem, mix);
  if (score(mix) < TUNE(WORTH, 4) || loss_ms > credit_ms) return;
  balance_ms_ -= detour_ms(problem, mix);
  trial_ = {mix, from_millis(length_ms), problem.now + from_millis(length_ms)};
}

}  // namespace ct
