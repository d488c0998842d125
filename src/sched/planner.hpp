// The default policy: elastic, and guided by the model.
#pragma once

#include <memory>

#include "sched/policy.hpp"
#include "sched/settings.hpp"

namespace ct {

// Serves priorities strictly, and within one, deadlines that are drawing near. Among equals, it
// first gives single slots to those who should not wait: streams, clients that have gone without,
// short jobs and unknown work. The rest go to the mix that is best for its objective.
Result<std::unique_ptr<Policy>> make_planner(PolicySettings& settings);

}  // namespace ct
