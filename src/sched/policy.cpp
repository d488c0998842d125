#include "sched/policy.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "core/text.hpp"
#include "sched/baselines.hpp"
#include "sched/planner.hpp"

namespace ct {
namespace {

struct Registration {
  std::string_view name;
  std::unique_ptr<Policy> (*make)();
};

constexpr std::array kPolicies{
    Registration{"planner", make_planner},
    Registration{"fcfs-random", make_fcfs_random},
    Registration{"serial", make_serial},
    Registration{"one-slot", make_one_slot},
};

constexpr auto kNames = [] {
  std::array<std::string_view, kPolicies.size()> names;
  std::ranges::transform(kPolicies, names.begin(), &Registration::name);
  return names;
}();

}  // namespace

std::span<const std::string_view> policy_names() { return kNames; }

Result<std::unique_ptr<Policy>> make_policy(std::string_view name) {
  for (const Registration& policy : kPolicies) {
    if (policy.name == name) return policy.make();
  }
  const std::vector<std::string> names(kNames.begin(), kNames.end());
  return fail(COTENANT_INVALID, "there is no policy '{}'; choose one of: {}", printable(name),
              join(names, ", "));
}

}  // namespace ct
