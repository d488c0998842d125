#include "sched/mix_search.hpp"

#include <algorithm>
#include <cmath>

#include "sched/climb.hpp"

namespace ct {
namespace {

// In predictions: for a search, for a problem with other kinds, and for fitting a mix to the
// moment.
constexpr double kSearchEffort = 100;
constexpr double kChangeEffort = 30;
constexpr double kPickEffort = 16;

// Searches grow rarer while they find no mix that is better by kFruitful.
constexpr double kFruitful = 0.01;
constexpr double kLeastGapMs = 8;
constexpr double kMostGapMs = 50;
// Until the end of a queue that is too long for those gaps.
constexpr double kLeastSearches = 200;
constexpr double kMostSearches = 4000;
constexpr double kLeastReviewMs = 2;

// Shares of a mix's worth. Taking every slot from its holder must gain the first, which keeps noise
// in the model from looking like a gain. While the loader is never idle, a load must gain the
// second.
constexpr double kMoveMargin = 0.02;
constexpr double kBusyLoaderMargin = 0.25;

// The order of a timetable is free. So its doubtful mixes go first: a hope that proves false is
// then found out while there is still other work to pair with. So do its long ones: a short one
// only evens out the rest, and is soon overdone.
constexpr double kCuriosity = 0.3;
constexpr double kBulkBonus = 0.03;

// The part of its recent stay that a slot is expected to keep its next work for. Counting on no
// more damps a run of moves.
constexpr double kTenureShare = 0.4;

// While there is power to spend, saving more of it is worth this much less.
constexpr double kSpendingDiscount = 0.3;

constexpr double kRefused = -1e12;

Shares even_shares(const MixProblem& problem, Rng& rng) {
  Shares shares{};
  std::size_t k = rng.below(problem.kinds.size());
  for (std::uint32_t used = 0; used < problem.slots; k = (k + 1) % problem.kinds.size()) {
    if (shares[k] == problem.kinds[k].ceiling) continue;
    ++shares[k];
    ++used;
  }
  return shares;
}

Shares confined(const MixProblem& problem, Shares shares) {
  confine(problem, shares);
  return shares;
}

}  // namespace

MixSearch::Choice MixSearch::choose(const MixProblem& problem, const Predictor& predictor,
                                    Rng& rng) {
  CT_ASSERT(problem.slots > 0);
  problem_ = &problem;
  book_.open(problem, predictor);
  const bool changed = pool_.adopt(problem, book_);
  const Candidate present = book_.look_up_anew(confined(problem, held_shares(problem)));
  settle_accounts(changed);

  const bool searches = problem.now >= search_due_;
  const bool fruitful = update_pool(present, changed, searches, rng);
  const Candidate best = pick(present, changed, rng);
  const auto value = [&](const Candidate& mix) { return pool_.prices().value(mix); };
  const Candidate ideal = value(pool_.most_valuable()) > value(best) ? pool_.most_valuable() : best;
  if (searches) {
    if (!explorer_.trial()) explorer_.consider(problem, pool_, book_, ideal, rng);
    search_gap_ms_ = std::clamp(search_gap_ms_ * (fruitful || explorer_.trial() ? 0.5 : 1.1),
                                std::max(kLeastGapMs, pool_.makespan_ms() / kMostSearches),
                                std::max(kMostGapMs, pool_.makespan_ms() / kLeastSearches));
    search_due_ = problem.now + from_millis(search_gap_ms_);
  }

  running_ = mix_on_trial().value_or(best);
  running_since_ = problem.now;
  running_until_ = review_time();
  recent_loads_ += loads_of_move(problem, running_.shares);
  const double loss = value(ideal) > 0 ? std::min(1 - value(best) / value(ideal), 1.0) : 0;
  return {running_.shares, running_until_, pool_.makespan_ms(), loss};
}

void MixSearch::settle_accounts(bool changed) {
  const Nanos now = problem_->now;
  // A choice holds until its review at most. Any time after that had no work.
  const double passed_ms = to_millis(now - running_since_);
  const double ran_ms = to_millis(std::min(now, running_until_) - running_since_);
  recent_loads_ *= std::exp(-passed_ms / memory_ms());
  // A slot that is late has kept the choice from taking effect.
  const std::uint64_t key = problem_->late > 0 ? 0 : running_.key;
  explorer_.record(*problem_, changed || key == 0 ? Candidate{.key = key} : running_, ran_ms);

  if (problem_->power_cap_w) power_.settle(problem_->meter, *problem_->power_cap_w);

  if (problem_->late > 0) explorer_.restart_trial(now);
  if (explorer_.trial() && (changed || now >= explorer_.trial()->until)) {
    search_due_ = now;
    explorer_.end_trial();
  }
  if (changed) explorer_.forget_problem();
}

// Returns whether there is news worth another search soon.
bool MixSearch::update_pool(const Candidate& present, bool changed, bool searches, Rng& rng) {
  if (!changed && !searches && pool_.solution_stands()) return false;
  if (searches) pool_.refresh(book_);
  pool_.add(present);
  if (changed) pool_.add(book_.look_up(even_shares(*problem_, rng)));
  pool_.solve();
  const double effort = searches ? kSearchEffort : changed ? kChangeEffort : 0;
  const bool improved = improve_pool(effort, rng);
  pool_.prune();
  return improved || changed;
}

// Column generation. Returns whether it found a mix worth having.
bool MixSearch::improve_pool(double effort, Rng& rng) {
  const ClimbRules rules{book_.effort() + effort};
  const auto value = [&](const Candidate& mix) { return pool_.prices_of_all().value(mix); };
  const auto& columns = pool_.columns();
  bool improved = false;
  for (std::size_t misses = 0;
       misses < problem_->kinds.size() && book_.effort() < rules.until_effort;) {
    const MixPool::Column* start = &columns[rng.below(columns.size())];
    for (int again = 0; again < 2 && !start->in_use; ++again) {
      start = &columns[rng.below(columns.size())];
    }
    const Scored found = climb(*problem_, book_, start->mix, rules, rng, value);
    if (found.score > 1 + kFruitful / 10 && pool_.add(found.mix)) {
      improved |= found.score > 1 + kFruitful;
      pool_.solve();
    } else {
      ++misses;
    }
  }
  return improved;
}

// Of `recent_loads_`: long enough to load every slot several times.
double MixSearch::memory_ms() const { return 100 + 5 * problem_->costs.load_ms * problem_->slots; }

bool MixSearch::is_allowed(const Candidate& mix) const {
  if (!problem_->power_cap_w) return true;
  // A slot cannot be taken back within a group. Even so, one more slot is allowed some time, or
  // none might ever run.
  const bool leaps = mix.used > total(held_shares(*problem_)) + 1;
  return power_.allows(pool_.prices().terms.headroom(mix.watts),
                       leaps ? mix.slowest_group_ms() : 0);
}

// What a mix is worth with the moves that lead to it.
double MixSearch::net_value(const Candidate& mix) const {
  if (!is_allowed(mix)) return kRefused - mix.watts * mix.used;
  const MixProblem& problem = *problem_;
  const Prices& prices = pool_.prices();
  const double planned_ms = pool_.planned_ms(mix);
  const double tenure_ms = kTenureShare * memory_ms() * problem.slots / (recent_loads_ + 1e-3);
  const double run_ms = std::min(std::max(planned_ms, pool_.longest_planned_ms() / 2), tenure_ms);
  const Move move = move_to(problem, mix.shares);
  double value = prices.value(mix, [&](std::uint32_t k) {
    if (move.idle_ms[k] <= 0) return 1.0;
    const double slot_ms = std::min(run_ms * mix.shares[k], problem.kinds[k].groups / mix.pace[k]);
    return slot_ms / (slot_ms + move.idle_ms[k]);
  });
  if (power_.has_savings()) {
    value -= kSpendingDiscount * prices.of_headroom * prices.terms.headroom(mix.watts);
  }

  double bonus =
      kBulkBonus * problem.milestones.back().weight * planned_ms / pool_.longest_planned_ms();
  if (mix.used == problem.slots) bonus += kCuriosity * mix.doubt;
  double margin = kMoveMargin * move.revoked / problem.slots;
  if (problem.costs.one_loader && move.loads > 0 && !problem.for_response) {
    margin +=
        kBusyLoaderMargin * std::min(recent_loads_ * problem.costs.load_ms / memory_ms(), 1.0);
  }
  return value * (1 + bonus * problem.costs.lightness() - margin);
}

Candidate MixSearch::pick(const Candidate& present, bool changed, Rng& rng) {
  const auto score = [&](const Candidate& mix) { return net_value(mix); };
  Scored best{present, present.used > 0 ? score(present) : 2 * kRefused};
  const auto weigh = [&](const Candidate& ideal) {
    const Shares shares = confined(*problem_, ideal.shares);
    const Candidate mix = shares == ideal.shares ? ideal : book_.look_up(shares);
    if (const double net = score(mix); net > best.score) best = {mix, net};
  };
  if (!changed && running_.used > 0 && running_.key != present.key) {
    weigh(book_.look_up(running_.shares));
  }
  for (const MixPool::Column& column : pool_.columns()) {
    if (column.in_use || present.used == 0 || problem_->power_cap_w) weigh(column.mix);
  }
  // The timetable knows nothing of floors or moves, and serves one milestone at a time.
  if (best.mix.key != running_.key || best.mix.used < problem_->slots || problem_->for_response) {
    best = climb(*problem_, book_, best.mix, {book_.effort() + kPickEffort, true}, rng, score);
  }
  if (is_allowed(best.mix) || total(confined(*problem_, {})) > 0) return best.mix;
  return {.watts = static_cast<float>(problem_->idle_watts())};
}

std::optional<Candidate> MixSearch::mix_on_trial() {
  if (!explorer_.trial()) return std::nullopt;
  const Candidate mix = book_.look_up_anew(confined(*problem_, explorer_.trial()->shares));
  if (is_allowed(mix)) return mix;
  explorer_.end_trial();
  return std::nullopt;
}

Nanos MixSearch::review_time() const {
  double ms = pool_.planned_ms(running_);
  if (ms <= 0) ms = 4 * pool_.makespan_ms() / kLeastSearches;
  if (problem_->power_cap_w)
    ms = std::min(ms, power_.lasts_ms(pool_.prices().terms.headroom(running_.watts)));
  return std::min({problem_->now + from_millis(std::max(ms, kLeastReviewMs)), search_due_,
                   explorer_.trial() ? explorer_.trial()->until : kNever});
}

}  // namespace ct
