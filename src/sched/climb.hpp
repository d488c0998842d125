// Local search among mixes.
#pragma once

#include <algorithm>

#include "core/rng.hpp"
#include "sched/mix_book.hpp"

namespace ct {

struct Scored {
  Candidate mix;
  double score = 0;
};

struct ClimbRules {
  double until_effort = 0;  // of the book
  bool keeps_floors = false;
};

// Hands slots from one kind to another while that raises `score`. Being idle counts as a kind.
template <typename Score>
Scored climb(const MixProblem& problem, MixBook& book, const Candidate& from,
             const ClimbRules& rules, Rng& rng, Score score) {
  const std::size_t idle = problem.kinds.size();
  const std::size_t pairs = (idle + 1) * (idle + 1);
  // A prime above any factor of `pairs`, so that the walk visits every pair, in a scattered order.
  constexpr std::size_t kStride = 37;
  Scored best{from, score(from)};
  std::size_t pair = rng.below(pairs);
  for (std::size_t untried = pairs; untried > 0 && book.effort() < rules.until_effort; --untried) {
    pair = (pair + kStride) % pairs;
    const std::size_t giver = pair / (idle + 1);
    const std::size_t taker = pair % (idle + 1);
    if (giver == taker) continue;
    const auto most_to_hand = [&] {
      const Shares& shares = best.mix.shares;
      const std::uint32_t kept =
          rules.keeps_floors && giver != idle ? problem.kinds[giver].floor : 0;
      const std::uint32_t offer =
          giver == idle ? problem.slots - best.mix.used : shares[giver] - kept;
      if (offer == 0) return 0U;
      return std::min(offer, taker == idle ? std::max(best.mix.used, 1U) - 1
                                           : problem.kinds[taker].ceiling - shares[taker]);
    };
    const auto try_step = [&](std::uint32_t step) {
      Shares shares = best.mix.shares;
      if (giver != idle) shares[giver] -= step;
      if (taker != idle) shares[taker] += step;
      const Candidate next = book.look_up(shares);
      const double next_score = score(next);
      if (next_score <= best.score) return false;
      best = {next, next_score};
      untried = pairs;
      return true;
    };
    std::uint32_t most = most_to_hand();
    if (most == 0) continue;
    // Steps double while they pay. A leap crosses the valley between two kinds that clash.
    std::uint32_t step = 1;
    while (most > 0 && try_step(std::min(step, most))) {
      step *= 2;
      most = most_to_hand();
    }
    if (step == 1 && most > 1 && (idle <= 3 || rng.below(3) == 0)) {
      try_step(rng.below(2) == 0 ? most : 2 + static_cast<std::uint32_t>(rng.below(most - 1)));
    }
  }
  return best;
}

}  // namespace ct
