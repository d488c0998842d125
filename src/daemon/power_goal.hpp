// What the policy and the configuration ask of a device's power.
#pragma once

#include <cmath>
#include <optional>
#include <string_view>

#include "sched/settings.hpp"

namespace ct::daemon {

struct PowerGoal {
  std::optional<double> cap_w;
  bool for_energy = false;
  bool planner_holds_cap = false;  // for kernel jobs, by choosing their mixes

  bool needs_forecast() const { return cap_w || for_energy; }
  bool operator==(const PowerGoal&) const = default;
};

inline PowerGoal power_goal_of(std::string_view policy) {
  auto settings = PolicySettings::parse(policy);
  if (!settings || settings->policy() != "planner") return {};
  constexpr std::string_view kUnsetOrEnergy[] = {"", "energy"};
  return {.cap_w = settings->number("power_cap", 0, HUGE_VAL).value_or(std::nullopt),
          .for_energy = settings->choice("objective", kUnsetOrEnergy).value_or(0) == 1,
          .planner_holds_cap = true};
}

}  // namespace ct::daemon
