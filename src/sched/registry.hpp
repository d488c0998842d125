// The built-in policies by name.
#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "sched/policy.hpp"

namespace ct {

// The default comes first.
std::span<const std::string_view> policy_names();

// `spec` is a name and any settings, as in "planner:objective=energy:power_cap=400".
Result<std::unique_ptr<Policy>> make_policy(std::string_view spec);

}  // namespace ct
