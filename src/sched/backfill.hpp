// EASY backfilling, on predicted times in place of the users' estimates.
#pragma once

#include <memory>

#include "sched/policy.hpp"
#include "sched/settings.hpp"

namespace ct {

// Starts jobs in order, on the replicas that they ask for or else one. When the first must wait, a
// later one passes if it should end before the first can start, or if it takes only slots that the
// first will not need.
Result<std::unique_ptr<Policy>> make_backfill(PolicySettings& settings);

}  // namespace ct
