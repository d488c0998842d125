// How long to run each mix so that given work is done at the least cost.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "bound/pricing.hpp"
#include "core/result.hpp"

namespace ct::bound {

enum class Objective : std::uint8_t { seconds, joules };

struct Programme {
  Objective objective = Objective::seconds;
  std::vector<double> work;  // by kernel
  double least_seconds = 0;

  // The energy may be `cap_w` times the seconds, and `saved_j` more. The cap is above idle power.
  std::optional<double> cap_w;
  double saved_j = 0;
};

// From dual prices that were scaled until no mix beats them, so it needs no trust in the solver.
struct Certificate {
  double least = 0;

  // With no cap and no least seconds, any other work costs at least its sum at these prices.
  std::vector<double> per_work;
};

// By column generation.
Result<Certificate> solve(const Programme& programme, Pricing& pricing);

}  // namespace ct::bound
