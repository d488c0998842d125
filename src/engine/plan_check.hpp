// What the engine insists on, whatever a policy proposes.
#pragma once

#include "sched/policy.hpp"

namespace ct {

// Cuts `plan` down to one that gives each job between its least and its most slots, fits the
// device, shares nothing with a job that must be alone, and starts nobody ahead of an overdue job.
// Jobs late in the view lose first.
void make_legal(const DeviceView& view, Plan& plan);

}  // namespace ct
