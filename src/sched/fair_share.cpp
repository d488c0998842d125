#include "sched/fair_share.hpp"

#include <algorithm>

namespace ct {
namespace {

// Each halves the error in the level, which starts below 1,024 slots over the least weight.
constexpr int kBisections = 44;

double share_at(const Claim& claim, double slots_per_weight) {
  return std::min(std::max(slots_per_weight * claim.weight, claim.guaranteed), claim.demand);
}

double total_at(std::span<const Claim> claims, double slots_per_weight) {
  double total = 0;
  for (const Claim& claim : claims) total += share_at(claim, slots_per_weight);
  return total;
}

}  // namespace

void fair_shares(std::span<const Claim> claims, double slots, std::span<double> shares) {
  double level = 0;
  for (const Claim& claim : claims) level = std::max(level, claim.demand / claim.weight);
  double scale = 1;
  if (const double floors = total_at(claims, 0); floors > slots) {
    level = 0;
    scale = slots / floors;
  } else if (total_at(claims, level) > slots) {
    double low = 0;
    for (int step = 0; step < kBisections; ++step) {
      const double middle = (low + level) / 2;
      (total_at(claims, middle) > slots ? level : low) = middle;
    }
  }
  for (std::size_t i = 0; i < claims.size(); ++i) shares[i] = scale * share_at(claims[i], level);
}

}  // namespace ct
