#include "sched/mix_problem.hpp"

#include <algorithm>
#include <numeric>

namespace ct {
namespace {

std::uint32_t excess(std::uint32_t amount, std::uint32_t over) {
  return amount - std::min(amount, over);
}

}  // namespace

double Candidate::slowest_group_ms() const {
  double slowest_ms = 0;
  for (std::size_t k = 0; k < kMaxKinds; ++k) {
    if (shares[k] > 0) slowest_ms = std::max(slowest_ms, 1.0 / pace[k]);
  }
  return slowest_ms;
}

std::uint32_t total(const Shares& shares) { return std::reduce(shares.begin(), shares.end(), 0U); }

Shares held_shares(const MixProblem& problem) {
  Shares held{};
  for (std::size_t k = 0; k < problem.kinds.size(); ++k) {
    held[k] = static_cast<std::uint16_t>(problem.kinds[k].slots);
  }
  return held;
}

void confine(const MixProblem& problem, Shares& shares) {
  const std::vector<Kind>& kinds = problem.kinds;
  for (std::size_t k = 0; k < kinds.size(); ++k) {
    shares[k] = static_cast<std::uint16_t>(
        std::clamp<std::uint32_t>(shares[k], kinds[k].floor, kinds[k].ceiling));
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

std::uint32_t loads_of_move(const MixProblem& problem, const Shares& shares) {
  std::uint32_t loads = 0;
  for (std::size_t k = 0; k < problem.kinds.size(); ++k) {
    loads += excess(shares[k], problem.kinds[k].slots + problem.kinds[k].loaded);
  }
  return loads;
}

Move move_to(const MixProblem& problem, const Shares& shares) {
  const MoveCosts& costs = problem.costs;
  Move move{.loads = loads_of_move(problem, shares)};
  std::uint32_t claimed = 0;  // by the mix, or by queued work that is loaded
  for (std::size_t k = 0; k < problem.kinds.size(); ++k) {
    const Kind& kind = problem.kinds[k];
    claimed += std::max<std::uint32_t>(kind.slots + kind.loaded, shares[k]);
    move.revoked += excess(kind.slots, shares[k]);
  }
  const std::uint32_t pushed_out = std::min(move.loads, excess(claimed, problem.slots));
  const double cold_ms =
      costs.wait_ms(move.loads) + costs.load_ms * pushed_out / std::max(move.loads, 1U);
  for (std::size_t k = 0; k < problem.kinds.size(); ++k) {
    const Kind& kind = problem.kinds[k];
    const std::uint32_t gained = excess(shares[k], kind.slots);
    if (gained == 0) continue;
    const std::uint32_t cold = excess(gained, kind.loaded);
    move.idle_ms[k] = (gained - cold) * costs.move_ms + cold * cold_ms;
    if (kind.slots + kind.loaded == 0) move.idle_ms[k] -= costs.wait_ms(1);
  }
  return move;
}

}  // namespace ct
