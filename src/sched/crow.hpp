// The conflict-aware scheduler of Encinas's thesis (2025).
#pragma once

#include <memory>

#include "sched/policy.hpp"
#include "sched/settings.hpp"

namespace ct {

// Shares the free slots among the first waiting jobs by a crow search. While the model does not
// know their kernels, it is fcfs-random.
Result<std::unique_ptr<Policy>> make_crow(PolicySettings& settings);

}  // namespace ct
