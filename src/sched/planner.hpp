// The default policy: elastic, and guided by the model.
#pragma once

#include <memory>

#include "sched/policy.hpp"

namespace ct {

// Serves priorities strictly. Within one, it first gives single slots to those who should not wait:
// streams, clients that have gone without, short jobs and unknown work. The rest go to the mix that
// ends the queue soonest.
std::unique_ptr<Policy> make_planner();

}  // namespace ct
