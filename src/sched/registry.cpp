#include "sched/registry.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "core/text.hpp"
#include "sched/backfill.hpp"
#include "sched/baselines.hpp"
#include "sched/crow.hpp"
#include "sched/planner.hpp"
#include "sched/settings.hpp"
#include "sched/sjf.hpp"

namespace ct {
namespace {

using Made = Result<std::unique_ptr<Policy>>;

struct Registration {
  std::string_view name;
  Made (*make)(PolicySettings&);
};

template <std::unique_ptr<Policy> (*kMake)()>
Made without_settings(PolicySettings& /*settings*/) {
  return kMake();
}

constexpr std::array kPolicies{
    Registration{"planner", make_planner},
    Registration{"fcfs-random", without_settings<make_fcfs_random>},
    Registration{"serial", without_settings<make_serial>},
    Registration{"one-slot", without_settings<make_one_slot>},
    Registration{"backfill", make_backfill},
    Registration{"sjf", without_settings<make_sjf>},
    Registration{"crow", make_crow},
};

constexpr auto kNames = [] {
  std::array<std::string_view, kPolicies.size()> names;
  std::ranges::transform(kPolicies, names.begin(), &Registration::name);
  return names;
}();

}  // namespace

std::span<const std::string_view> policy_names() { return kNames; }

Made make_policy(std::string_view spec) {
  CT_ASSIGN(PolicySettings settings, PolicySettings::parse(spec));
  const auto* found = std::ranges::find(kPolicies, settings.policy(), &Registration::name);
  if (found == kPolicies.end()) {
    const std::vector<std::string> names(kNames.begin(), kNames.end());
    return fail(COTENANT_INVALID, "there is no policy '{}'; choose one of: {}, exec:PROGRAM",
                printable(settings.policy()), join(names, ", "));
  }
  CT_ASSIGN(std::unique_ptr<Policy> policy, found->make(settings));
  CT_TRY(settings.check_all_known());
  return policy;
}

}  // namespace ct
