// Shortest job first, on predicted times.
#pragma once

#include <memory>

#include "sched/policy.hpp"

namespace ct {

// One slot each. Within a priority, one job of each kernel that the model does not know goes before
// all others, so that its time is learned.
std::unique_ptr<Policy> make_sjf();

}  // namespace ct
