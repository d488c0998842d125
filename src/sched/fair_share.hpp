// How many slots each tenant is due at one moment.
#pragma once

#include <span>

namespace ct {

struct Claim {
  double weight = 1;
  double guaranteed = 0;
  double demand = 0;  // all that it could use, within its maximum
};

// Weighted max-min fairness with floors: each gets its guarantee or its part by weight, whichever
// is more, but no more than its demand, and what it leaves is borrowed by the others. Guarantees
// that exceed `slots` together shrink in proportion.
void fair_shares(std::span<const Claim> claims, double slots, std::span<double> shares);

}  // namespace ct
