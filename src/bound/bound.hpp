// What no schedule can beat: a linear programme over all the mixes of a platform.
#pragma once

#include <optional>

#include "sim/workload.hpp"
#include "truth/platform.hpp"

namespace ct::bound {

// For a scheduler that knows the truth and the future, and meets no overhead and no noise.
struct Bounds {
  double makespan_s = 0;
  std::optional<double> energy_j;  // empty if power is unknown
  // False if the mixes were too many to try them all. Some schedule might then do a little better.
  bool proven = true;
};

// Under `power_cap_w`, the mean power over the whole run stays within it. Any thread may ask, and
// a second workload of the same kernels on the same platform is far quicker than the first.
Result<Bounds> lower_bounds(const truth::Platform& platform, const sim::Workload& workload,
                            std::optional<double> power_cap_w = {});

}  // namespace ct::bound
