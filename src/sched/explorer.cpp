#include "sched/explorer.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "sched/climb.hpp"

namespace ct {
namespace {

constexpr std::size_t kVisits = 8192;
constexpr double kEffort = 60;

// Trials may lose this share of the time worked in the last minute, and of the work still queued.
constexpr double kBudget = 0.015;
constexpr double kMemoryMs = 60'000;

// For a mix to settle, and for each kind to report twice: the model doubts a single timing.
constexpr double kTrialMs = 6;
constexpr double kTrialGroups = 2;
constexpr int kMostLengths = 4;  // while slots are slow to come back
constexpr Nanos kLearningTime = std::chrono::milliseconds(4);
constexpr double kLeastRegret = 0.1;  // even of a good mix, for the upset

// A trial must promise this multiple of its cost, because among many mixes most promises are of the
// same gain. Where all can be tried in the second figure's share of the time, a quarter will do.
constexpr double kLeastReturn = 16;
constexpr double kTimeForAll = 0.01;

// The least doubt about a mix that has never run: in general, where all can be tried, and where
// its work has only met a fuller device. It may be thrashing there, and the model cannot know.
constexpr double kUntriedSigma = 0.04;
constexpr double kInReachSigma = 0.4;
constexpr double kUncrowdedSigma = 0.5;

// The chance that a kind of work is queued again at a given later time.
constexpr double kRecurrence = 0.2;

double trial_ms(const Candidate& mix) { return kTrialMs + kTrialGroups * mix.slowest_group_ms(); }

// Of the whole device, for the loads there and back.
double detour_ms(const MixProblem& problem, const Candidate& mix) {
  const double loads = loads_of_move(problem, mix.shares);
  return 2 * problem.costs.wait_ms(loads) * loads / problem.slots;
}

// Stands for all mixes of the work in which about as many slots are busy, within a factor of 1.4.
std::uint64_t crowd_key(WorkKey work, std::uint32_t used) {
  return scramble(~raw(work)) + std::bit_width(std::uint64_t{used} * used * 3 / 2);
}

// About E[max(x - 1, 0)], where log x is normal. A logistic curve stands in for the normal one.
double expected_gain(double value, double sigma) {
  constexpr double kSteepness = 1.8;
  const double margin = std::log(std::max(value, 1e-6)) / sigma;
  return sigma * std::log1p(std::exp(std::min(kSteepness * margin, 30.0))) / kSteepness;
}

double count_mixes(const MixProblem& problem) {
  double mixes = 1;
  for (std::size_t k = 1; k <= problem.kinds.size(); ++k) {
    mixes *= static_cast<double>(problem.slots + k) / static_cast<double>(k);
  }
  return mixes;
}

// A mix of the pool, or of up to four kinds.
Shares random_start(const MixProblem& problem, const MixPool& pool, Rng& rng) {
  const auto& columns = pool.columns();
  if (rng.below(2) == 0) return columns[rng.below(columns.size())].mix.shares;
  Shares shares{};
  std::uint64_t free = rng.below(2) == 0 ? problem.slots : 1 + rng.below(problem.slots);
  for (std::uint64_t left = 1 + rng.below(4); left > 0 && free > 0; --left) {
    const std::size_t k = rng.below(problem.kinds.size());
    const std::uint64_t added = std::min<std::uint64_t>(left == 1 ? free : 1 + rng.below(free),
                                                        problem.kinds[k].ceiling - shares[k]);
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

void Explorer::record(const MixProblem& problem, const Candidate& mix, double ms) {
  visit(mix.key, ms);
  for (std::size_t k = 0; k < problem.kinds.size(); ++k) {
    if (mix.shares[k] > 0) visit(crowd_key(problem.kinds[k].work, mix.used), ms);
  }
  busy_ms_ = std::min(busy_ms_ + ms, kMemoryMs);
  balance_ms_ = std::min(balance_ms_ + kBudget * ms, kBudget * kMemoryMs);
}

// The share of the mix's slots whose work has not run on a device that was about as empty.
double Explorer::uncrowded_share(const MixProblem& problem, const Candidate& mix) const {
  if (mix.used == problem.slots) return 0;
  const double least_ms = trial_ms(mix) / 2;
  double slots = 0;
  for (std::size_t k = 0; k < problem.kinds.size(); ++k) {
    if (mix.shares[k] > 0 && visited_ms(crowd_key(problem.kinds[k].work, mix.used)) < least_ms) {
      slots += mix.shares[k];
    }
  }
  return slots / mix.used;
}

// The model's doubt, raised for a mix that has never run and lowered for one that has.
double Explorer::doubt(const MixProblem& problem, const Candidate& mix) const {
  const double emptiness = std::min(2 - 2.0 * mix.used / problem.slots, 1.0);
  const double sigma = std::max({double{mix.doubt}, kUntriedSigma + kInReachSigma * reach_ * reach_,
                                 kUncrowdedSigma * emptiness * uncrowded_share(problem, mix)});
  const double trials = visited_ms(mix.key) / trial_ms(mix);
  return sigma / (1 + 2 * trials * trials) + 1e-4;
}

// What a trial is expected to save, over what it is expected to cost.
double Explorer::promise(const MixProblem& problem, const MixPool& pool, const Candidate& mix,
                         double best_value) const {
  // Caution is for choosing, not for finding out.
  Candidate trusted = mix;
  trusted.doubt = 0;
  // Until it has seen fewer slots at work, the model does not know that they draw less.
  if (problem.heeds_power()) {
    const double spared_watts = std::max(mix.watts - problem.idle_watts(), 0.0) *
                                (problem.slots - mix.used) / problem.slots;
    trusted.watts -= static_cast<float>(uncrowded_share(problem, mix) * spared_watts);
  }
  const double value = pool.prices().value(trusted) / best_value;
  double use_ms = pool.makespan_ms();
  double later_use_ms = busy_ms_;
  for (std::size_t k = 0; k < problem.kinds.size(); ++k) {
    if (mix.shares[k] == 0) continue;
    use_ms = std::min(use_ms, problem.kinds[k].groups / (mix.shares[k] * double{mix.pace[k]}));
    later_use_ms *= kRecurrence;
  }
  const double length_ms = trial_ms(mix);
  const double cost_ms =
      length_ms * (std::max(1 - value, 0.0) + kLeastRegret) + detour_ms(problem, mix);
  return expected_gain(value, doubt(problem, mix)) *
         (std::max(use_ms - length_ms, 0.0) + later_use_ms) / cost_ms;
}

void Explorer::end_trial() {
  if (trial_) unpaid_.push_back(*trial_);
  trial_.reset();
}

void Explorer::forget_problem() {
  end_trial();
  for (const Trial& trial : unpaid_) balance_ms_ -= trial.expected_loss_ms;
  unpaid_.clear();
}

void Explorer::restart_trial(Nanos now) {
  if (trial_) trial_->until = std::min(now + trial_->length, trial_->latest);
}

void Explorer::consider(const MixProblem& problem, const MixPool& pool, MixBook& book,
                        const Candidate& best, Rng& rng) {
  const double best_value = pool.prices().value(best);
  if (best_value <= 0 || !std::ranges::all_of(problem.kinds, &Kind::known)) return;
  const auto regret = [&](const Candidate& mix) {
    return std::clamp(1 - pool.prices().value(mix) / best_value, 0.0, 1.0);
  };
  std::erase_if(unpaid_, [&](const Trial& trial) {
    if (problem.now < trial.until + kLearningTime) return false;
    balance_ms_ -= to_millis(trial.length) * regret(book.look_up_anew(trial.shares));
    return true;
  });
  const double credit_ms = balance_ms_ + kBudget * pool.makespan_ms();
  if (credit_ms <= 0) return;

  const double each_ms = trial_ms(best) + problem.costs.wait_ms(problem.slots);
  reach_ = std::min(kTimeForAll * pool.makespan_ms() / (count_mixes(problem) * each_ms), 1.0);
  const double least_return = kLeastReturn / (1 + 3 * reach_);
  const auto score = [&](const Candidate& mix) { return promise(problem, pool, mix, best_value); };
  // Each kind alone comes first, since that is what company has to beat.
  Scored found;
  for (const MixPool::Column& alone : std::span(pool.columns()).first(problem.kinds.size())) {
    const double promised = visited_ms(alone.mix.key) > 0 ? 0 : score(alone.mix);
    if (promised > found.score) found = {alone.mix, promised};
  }
  if (found.score < least_return) {
    const ClimbRules rules{book.effort() + kEffort};
    found = climb(problem, book, book.look_up(random_start(problem, pool, rng)), rules, rng, score);
  }
  if (found.score < least_return || found.mix.key == best.key) return;

  const Candidate mix = book.look_up_anew(found.mix.shares);
  const double length_ms =
      2 * problem.costs.wait_ms(loads_of_move(problem, mix.shares)) + trial_ms(mix);
  const double loss_ms = length_ms * regret(mix);
  if (score(mix) < least_return || loss_ms + detour_ms(problem, mix) > credit_ms) return;
  balance_ms_ -= detour_ms(problem, mix);
  const Nanos length = from_millis(length_ms);
  trial_ = {mix.shares, length, problem.now + length, problem.now + kMostLengths * length, loss_ms};
}

}  // namespace ct
