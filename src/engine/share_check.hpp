// Holds an elastic policy's plan to the tenants' quotas and shares.
#pragma once

#include <span>
#include <vector>

#include "engine/arbiter.hpp"
#include "engine/job_queue.hpp"

namespace ct {

// Changes a legal plan as little as it takes to keep every maximum and guarantee, to serve each
// tenant's overdue job first, and to give what was dealt to those that are beyond the slack.
// `window` has the view's jobs.
void hold_to_shares(const Arbiter& arbiter, std::span<Job* const> window, const DeviceView& view,
                    Plan& plan);

}  // namespace ct
