#include "sched/mix_search.hpp"

#include <algorithm>
#include <cmath>

namespace ct {
namespace {

constexpr double kRefused = -1e9;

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

}  // namespace

MixSearch::Choice MixSearch::choose(const MixProblem& problem, const Predictor& predictor,
                                    Rng& rng) {
  problem_ = &problem;
  book_.open(problem, predictor);
  const bool changed = pool_.adopt(problem, book_);
  Shares held = held_shares(problem);
  confine(problem, held);
  const Candidate present = book_.look_up_anew(held);
  settle_accounts(present);
  if (problem.late > 0) explorer_.restart_trial(problem);
  if (changed || (explorer_.trial() && problem.now >= explorer_.trial()->until)) {
    if (explorer_.trial()) search_due_ = problem.now;
    explorer_.end_trial();
  }

  const bool searches = problem.now >= search_due_;
  if (searches) pool_.refresh(book_);
  pool_.add(present);
  if (changed) pool_.add(book_.look_up(even_shares(problem, rng)));
  pool_.solve();
  bool fruitful = changed;
  if (searches || changed) {
    fruitful |=
        improve_pool(book_.effort() + (searches ? TUNE(EFFORT, 120) : TUNE(CHANGED, 30)), rng);
  }
  const Scored best = pick(present, book_.effort() + TUNE(PICK, 25), rng);
  double most_value = pool_.prices().value(best.mix);
  const Candidate* ideal = &best.mix;
  for (const MixPool::Column& column : pool_.columns()) {
    if (const double value = pool_.prices().value(column.mix); value > most_value) {
      most_value = value;
      ideal = &column.mix;
    }
  }
  if (searches) {
    if (!explorer_.trial()) {
      explorer_.consider(problem, pool_, book_, *ideal, book_.effort() + TUNE(EXPLORE, 80), rng);
    }
    fruitful |= explorer_.trial().has_value();
    search_gap_ms_ =
        std::clamp(fruitful ? search_gap_ms_ / 2 : search_gap_ms_ * TUNE(BACKOFF, 1.1),
                   TUNE(GAP, 5), std::max(TUNE(MAXGAP, 50), pool_.makespan_ms() / 200));
    search_due_ = problem.now + from_millis(search_gap_ms_);
  }

  running_ = best.mix;
  if (explorer_.trial()) {
    Shares shares = explorer_.trial()->mix.shares;
    confine(problem, shares);
    const Candidate tried = book_.look_up_anew(shares);
    if (is_allowed(tried)) {
      running_ = tried;
    } else {
      explorer_.end_trial();
    }
  }
  const auto loss = [&](const Candidate& mix) {
    return most_value > 0 ? std::clamp(1 - pool_.prices().value(mix) / most_value, 0.0, 1.0) : 0;
  };
  recent_loads_ += loads_of_move(problem, running_.shares);
  running_since_ = problem.now;
  running_until_ = review_time(running_);
  running_regret_ = loss(running_);
  running_headroom_ = pool_.prices().terms.headroom(running_);
  const Choice choice{running_.shares, running_until_, pool_.makespan_ms(), loss(best.mix)};
  pool_.prune();
  return choice;
}

// A choice holds until its review at most. Any time after that had no work.
void MixSearch::settle_accounts(const Candidate& present) {
  const Nanos now = problem_->now;
  const double ms = to_millis(std::min(now, running_until_) - running_since_);
  recent_loads_ *= std::exp(-to_millis(now - running_since_) / memory_ms());
  const bool same = present.key == running_.key;
  explorer_.record(*problem_,
                   same ? present : Candidate{.key = problem_->late > 0 ? 0 : running_.key}, ms,
                   running_regret_);
  if (!problem_->power_cap_w) return;
  // The model may since have learned better what the mix draws.
  power_.earn(ms *
              (same && present.used > 0 ? Terms{problem_}.headroom(present) : running_headroom_));
  const Candidate rest{.watts = static_cast<float>(pool_.idle_watts())};
  power_.earn(Terms{problem_}.headroom(rest) * (to_millis(now - running_since_) - ms));
}

double MixSearch::memory_ms() const {
  return TUNE(MEMORY, 20) * (problem_->costs.load_ms * problem_->slots / 4 + 5);
}

// How long a slot has lately kept its work. Counting on no longer damps a run of moves.
double MixSearch::tenure_ms() const {
  return TUNE(TENURE, 1) * memory_ms() * problem_->slots / (recent_loads_ + 1e-3);
}

// Column generation. Returns whether it found a mix worth having.
bool MixSearch::improve_pool(double until_effort, Rng& rng) {
  const auto value = [&](const Candidate& mix) { return pool_.prices_of_all().value(mix); };
  bool improved = false;
  for (std::size_t misses = 0; misses < problem_->kinds.size() && book_.effort() < until_effort;) {
    const auto& columns = pool_.columns();
    const auto* start = &columns[rng.below(columns.size())];
    for (int again = 0; again < 2 && !start->in_use; ++again)
      start = &columns[rng.below(columns.size())];
    const Scored found = climb(*problem_, book_, start->mix, {until_effort}, rng, value);
    if (found.score > 1.001 && pool_.add(found.mix)) {
      improved |= found.score > 1 + TUNE(FRUIT, 0.01);
      pool_.solve();
    } else {
      ++misses;
    }
  }
  return improved;
}

bool MixSearch::is_allowed(const Candidate& mix) const {
  return pool_.idle_watts() == 0 || power_.allows() || pool_.prices().terms.headroom(mix) >= 0;
}

// What a mix is worth with the moves that lead to it.
double MixSearch::net_value(const Candidate& mix) const {
  if (!is_allowed(mix)) return kRefused - mix.watts;
  const std::vector<Kind>& kinds = problem_->kinds;
  const double planned_ms = pool_.planned_ms(mix);
  const double run_ms =
      std::min(std::max(planned_ms, TUNE(SHORTRUN, 0.5) * pool_.longest_planned_ms()), tenure_ms());
  const auto idle_ms = idle_ms_of_move(*problem_, mix.shares);
  const double value = pool_.prices().value(mix, [&](std::uint32_t k) {
    if (idle_ms[k] <= 0) return 1.0;
    const double slot_ms = std::min(run_ms * mix.shares[k], kinds[k].groups / mix.pace[k]);
    return slot_ms / (slot_ms + idle_ms[k]);
  });
  std::uint32_t revoked = 0;
  for (std::size_t k = 0; k < kinds.size(); ++k) {
    revoked += kinds[k].slots - std::min<std::uint32_t>(kinds[k].slots, mix.shares[k]);
  }
  const double margin = TUNE(MARGIN, 0.02) * revoked / problem_->slots;
  const double curiosity = mix.used == problem_->slots
                               ? TUNE(CURIOUS, 0.3) * mix.doubt / (1 + problem_->costs.load_ms)
                               : 0;
  const double bulk = TUNE(BULK, 0.03) * planned_ms / pool_.longest_planned_ms();
  return value * (1 - margin + curiosity + bulk * problem_->milestones.back().weight);
}

Scored MixSearch::pick(const Candidate& present, double until_effort, Rng& rng) {
  const auto score = [&](const Candidate& mix) { return net_value(mix); };
  Scored best{present, present.used > 0 ? score(present) : 2 * kRefused};
  for (const MixPool::Column& column : pool_.columns()) {
    if (!column.in_use && present.used > 0 && !problem_->power_cap_w) continue;
    Shares shares = column.mix.shares;
    confine(*problem_, shares);
    const Candidate mix = shares == column.mix.shares ? column.mix : book_.look_up(shares);
    if (const double net = score(mix); net > best.score) best = {mix, net};
  }
  // The timetable knows nothing of floors or moves, and serves one milestone at a time.
  if (best.mix.key != present.key || present.key != running_.key ||
      problem_->milestones.back().weight < 0.9) {
    const Scored found = climb(*problem_, book_, best.mix, {until_effort, true}, rng, score);
    if (found.score > best.score) best = found;
  }

  if (!problem_->power_cap_w || pool_.idle_watts() == 0) return best;
  Shares least{};
  confine(*problem_, least);
  if (total(least) > 0 || best.score > kRefused) return best;
  return {{.watts = static_cast<float>(pool_.idle_watts())}, 0};
}

Nanos MixSearch::review_time(const Candidate& chosen) const {
  const Nanos now = problem_->now;
  double ms = pool_.planned_ms(chosen);
  if (ms <= 0) ms = pool_.makespan_ms() / TUNE(REVIEWS, 50);
  if (problem_->power_cap_w && pool_.idle_watts() > 0) {
    ms = std::min(ms, power_.lasts_ms(pool_.prices().terms.headroom(chosen)));
  }
  const Nanos review_at = std::min(now + from_millis(std::max(ms, 2.0)), search_due_);
  return explorer_.trial() ? std::min(review_at, explorer_.trial()->until) : review_at;
}

}  // namespace ct
