#include "sched/mix_search.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <tuple>

namespace ct {
namespace {

constexpr std::uint32_t kClimbCandidates = 16;
constexpr std::size_t kSpareMixes = 4;  // kept in the pool besides one for each kind

// Standard deviations by which a full mix is given the benefit of the doubt, so that it gets tried,
// and by which one that leaves slots idle is doubted.
constexpr double kOptimism = 0.5;
constexpr double kPessimism = 1.5;
constexpr double kMaxSigma = 0.5;
constexpr double kIdlePenalty = 0.25;  // of an idle slot's share of the device

// The order of a timetable is free, so its doubtful mixes go first: a hope that proves false is
// then found out while there is still other work to pair with.
constexpr double kCuriosity = 0.7;

// The timetable prices work that rides along for free at 0. Finishing it early still has a use.
constexpr double kFlatPrice = 0.1;
// Among mixes that end the queue about equally soon, prefer one that ends a job soon.
constexpr double kShortJobBonus = 0.25;

// A move idles a slot for about this long, and must pay for itself within the horizon. The margin,
// a share of the slot's worth, keeps noise in the model from looking like a gain.
constexpr double kMoveMs = 0.7;
constexpr double kHorizonMs = 50;
constexpr double kMoveMargin = 0.05;

}  // namespace

std::uint32_t total(const Shares& shares) { return std::reduce(shares.begin(), shares.end()); }

void MixSearch::confine(const MixProblem& problem, Shares& shares) {
  const std::vector<Kind>& kinds = problem.kinds;
  for (std::size_t k = 0; k < kinds.size(); ++k) {
    shares[k] = std::clamp(shares[k], kinds[k].floor, kinds[k].ceiling);
  }
  // Slots that a kind does not hold yet are the cheapest to take from it.
  const auto spare = [&](std::size_t k) {
    const std::uint32_t above_floor = shares[k] - kinds[k].floor;
    return std::pair(above_floor > 0 && shares[k] > kinds[k].slots, above_floor);
  };
  for (std::uint32_t used = total(shares); used > problem.slots; --used) {
    std::size_t richest = 0;
    for (std::size_t k = 1; k < kinds.size(); ++k) {
      if (spare(k) >= spare(richest)) richest = k;
    }
    --shares[richest];
  }
}

Shares MixSearch::choose(const MixProblem& problem, const Predictor& predictor, Rng& rng) {
  problem_ = &problem;
  predictor_ = &predictor;
  kinds_ = problem.kinds.size();
  candidates_ = 0;

  Shares held{};
  for (std::size_t k = 0; k < kinds_; ++k) held[k] = problem.kinds[k].slots;
  confine(problem, held);
  Candidate present = evaluate(held);

  recall_pool();
  add_to_pool(present);
  set_prices();
  if (total(held) < problem.slots) {
    const Candidate full = filled(held);
    add_to_pool(full);
    if (!surely_better(present, full)) present = full;
  }
  add_to_pool(climb(pool_[draw_from_timetable(rng)], rng));
  set_prices();
  remember_pool();
  return pick(present);
}

MixSearch::Candidate MixSearch::evaluate(const Shares& shares) {
  ++candidates_;
  mix_ = problem_->bystanders;
  const auto bystanders = static_cast<std::ptrdiff_t>(mix_.size());
  for (std::size_t k = 0; k < kinds_; ++k) {
    if (shares[k] == 0) continue;
    const WorkKey work = problem_->kinds[k].work;
    const auto end = mix_.begin() + bystanders;
    if (const auto same = std::ranges::find(mix_.begin(), end, work, &MixEntry::work);
        same != end) {
      same->slots += shares[k];
    } else {
      mix_.push_back({work, shares[k]});
    }
  }

  const double slots = problem_->slots;
  const std::uint32_t idle = problem_->slots - total(shares);
  const double scale = (1 - kIdlePenalty * idle / slots) / slots;
  Candidate candidate{.shares = shares};
  for (std::size_t k = 0; k < kinds_; ++k) {
    if (shares[k] == 0) continue;
    const Kind& kind = problem_->kinds[k];
    double speed = 1;
    if (const auto prediction = predictor_->predict(kind.work, mix_)) {
      const double sigma = std::min(prediction->log_sigma, kMaxSigma);
      speed = kind.group_ms / prediction->group_ms *
              (idle == 0 ? 1 + kOptimism * sigma : 1 / (1 + kPessimism * sigma));
      candidate.doubt += sigma * shares[k] / slots;
    }
    candidate.rates[k] = shares[k] * speed * scale;
  }
  return candidate;
}

double MixSearch::value(const Candidate& candidate) const {
  return std::inner_product(prices_.begin(), prices_.begin() + static_cast<std::ptrdiff_t>(kinds_),
                            candidate.rates.begin(), 0.0);
}

bool MixSearch::surely_better(const Candidate& sparse, const Candidate& full) const {
  return value(sparse) > value(full) * (1 + kPessimism * full.doubt);
}

// Hands out the idle slots greedily, half of them at a time, so that many cost few candidates.
MixSearch::Candidate MixSearch::filled(Shares shares) {
  Candidate best = evaluate(shares);
  while (total(shares) < problem_->slots) {
    const std::uint32_t step = (problem_->slots - total(shares) + 1) / 2;
    const double before = value(best);
    double best_gain = -std::numeric_limits<double>::infinity();
    for (std::size_t k = 0; k < kinds_; ++k) {
      const std::uint32_t added = std::min(step, problem_->kinds[k].ceiling - shares[k]);
      if (added == 0) continue;
      Shares more = shares;
      more[k] += added;
      const Candidate candidate = evaluate(more);
      if (const double gain = (value(candidate) - before) / added; gain > best_gain) {
        best_gain = gain;
        best = candidate;
      }
    }
    if (best.shares == shares) break;
    shares = best.shares;
  }
  return best;
}

// Local search: tries handing slots from one kind to another, where being idle counts as a kind.
// It ignores floors, which last for moments, while the timetable looks to the end of the queue.
MixSearch::Candidate MixSearch::climb(Candidate from, Rng& rng) {
  const std::size_t idle = kinds_;
  const std::size_t pairs = (kinds_ + 1) * (kinds_ + 1);
  // A prime above any factor of `pairs`, so that the walk visits every pair, in a scattered order.
  constexpr std::size_t kStride = 37;
  const std::uint32_t budget = candidates_ + kClimbCandidates;
  std::size_t pair = rng.below(pairs);
  for (std::size_t untried = pairs; untried > 0 && candidates_ < budget; --untried) {
    pair = (pair + kStride) % pairs;
    const std::size_t giver = pair / (kinds_ + 1);
    const std::size_t taker = pair % (kinds_ + 1);
    Shares shares = from.shares;
    const std::uint32_t offer = giver == idle ? problem_->slots - total(shares) : shares[giver];
    const std::uint32_t room =
        taker == idle ? total(shares) - 1 : problem_->kinds[taker].ceiling - shares[taker];
    const std::uint32_t most = std::min(offer, room);
    if (giver == taker || most == 0) continue;
    // Mostly small steps; a large one now and then crosses a valley, or a big device.
    const auto step = static_cast<std::uint32_t>(1 + rng.below(1 + rng.below(most)));
    if (giver != idle) shares[giver] -= step;
    if (taker != idle) shares[taker] += step;
    if (const Candidate next = evaluate(shares); value(next) > value(from)) {
      from = next;
      untried = pairs;
    }
  }
  return from;
}

std::size_t MixSearch::add_to_pool(const Candidate& candidate) {
  const auto same = std::ranges::find(pool_, candidate.shares, &Candidate::shares);
  const auto index = static_cast<std::size_t>(same - pool_.begin());
  if (same == pool_.end()) pool_.push_back(candidate);
  return index;
}

// Starts the pool with each kind alone, which makes a timetable possible, and the mixes kept.
void MixSearch::recall_pool() {
  const std::vector<Kind>& kinds = problem_->kinds;
  pool_.clear();
  std::array<std::size_t, kMaxKinds> was{};
  for (std::size_t k = 0; k < kinds_; ++k) {
    Shares alone{};
    alone[k] = std::min(kinds[k].ceiling, problem_->slots);
    pool_.push_back(evaluate(alone));
    was[k] = static_cast<std::size_t>(std::ranges::find(kept_works_, kinds[k].work) -
                                      kept_works_.begin());
  }
  for (const Shares& old : kept_) {
    Shares shares{};
    for (std::size_t k = 0; k < kinds_; ++k) {
      if (was[k] < kept_works_.size()) shares[k] = std::min(old[was[k]], kinds[k].ceiling);
    }
    while (total(shares) > problem_->slots) --*std::ranges::max_element(shares);
    if (total(shares) > 0) add_to_pool(evaluate(shares));
  }
}

void MixSearch::remember_pool() {
  ranking_.resize(pool_.size() - kinds_);
  std::iota(ranking_.begin(), ranking_.end(), kinds_);
  const auto merit = [&](std::size_t mix) {
    return std::tuple(timetable_.time(mix), value(pool_[mix]), mix);
  };
  std::ranges::sort(ranking_, std::greater(), merit);
  ranking_.resize(std::min(ranking_.size(), kinds_ + kSpareMixes));
  kept_.clear();
  for (const std::size_t mix : ranking_) kept_.push_back(pool_[mix].shares);
  kept_works_.clear();
  for (const Kind& kind : problem_->kinds) kept_works_.push_back(kind.work);
}

void MixSearch::set_prices() {
  Rates work_ms{};
  for (std::size_t k = 0; k < kinds_; ++k) {
    work_ms[k] = problem_->kinds[k].groups * problem_->kinds[k].group_ms / problem_->slots;
  }
  rate_rows_.clear();
  for (const Candidate& candidate : pool_) {
    rate_rows_.insert(rate_rows_.end(), candidate.rates.data(), candidate.rates.data() + kinds_);
  }
  timetable_.solve(std::span(work_ms).first(kinds_), rate_rows_);
  for (std::size_t k = 0; k < kinds_; ++k) prices_[k] = timetable_.price(k) + kFlatPrice;
}

std::size_t MixSearch::draw_from_timetable(Rng& rng) const {
  const std::size_t mixes = rate_rows_.size() / kinds_;
  double left_ms = rng.uniform() * timetable_.makespan();
  for (std::size_t mix = 0; mix < mixes; ++mix) {
    left_ms -= timetable_.time(mix);
    if (left_ms < 0) return mix;
  }
  return 0;
}

double MixSearch::move_penalty(const Shares& shares, double run_ms) const {
  std::uint32_t moves = 0;
  for (std::size_t k = 0; k < kinds_; ++k) {
    moves += problem_->kinds[k].slots - std::min(problem_->kinds[k].slots, shares[k]);
  }
  return (kMoveMargin + kMoveMs / std::min(run_ms, kHorizonMs)) * moves / problem_->slots;
}

Shares MixSearch::pick(const Candidate& present) {
  const std::vector<Kind>& kinds = problem_->kinds;
  const double shortest_ms = std::ranges::min(kinds, {}, &Kind::shortest_ms).shortest_ms;
  for (std::size_t k = 0; k < kinds_; ++k) {
    prices_[k] *= 1 + kShortJobBonus * shortest_ms / kinds[k].shortest_ms;
  }

  const auto appeal = [&](const Candidate& candidate) {
    const bool full = total(candidate.shares) == problem_->slots;
    return value(candidate) * (1 + (full ? kCuriosity * candidate.doubt : 0));
  };
  Candidate best = present;
  double best_score = appeal(present) - move_penalty(present.shares, kHorizonMs);
  for (std::size_t mix = 0; mix < pool_.size(); ++mix) {
    const double run_ms = timetable_.time(mix);
    if (run_ms <= 0) continue;
    Shares shares = pool_[mix].shares;
    confine(*problem_, shares);
    const Candidate candidate = shares == pool_[mix].shares ? pool_[mix] : evaluate(shares);
    if (const double score = appeal(candidate) - move_penalty(shares, run_ms); score > best_score) {
      best_score = score;
      best = candidate;
    }
  }
  if (total(best.shares) == problem_->slots) return best.shares;
  // A mix may be in the timetable only because its fuller neighbours have not been tried.
  const Candidate full = filled(best.shares);
  return surely_better(best, full) ? best.shares : full.shares;
}

}  // namespace ct
