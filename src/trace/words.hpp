// What all exports call things.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "trace/trace.hpp"

namespace ct::trace {

constexpr std::string_view name_of(Activity activity) {
  constexpr std::string_view names[] = {"wait", "load", "transfer", "run"};
  return names[raw(activity)];
}

constexpr std::string_view name_of(Quantity quantity) {
  constexpr std::string_view names[] = {"power",    "rail_power",  "temperature",
                                        "cpu_load", "model_error", "model_phase"};
  return names[raw(quantity)];
}

constexpr std::string_view unit_of(Quantity quantity) {
  constexpr std::string_view units[] = {"W", "W", "C", "%", "%", ""};
  return units[raw(quantity)];
}

// Such as "2026-12-29 07:05:19 UTC", of a time since 1970.
std::string format_utc(Nanos time);

// A sentence for each thing that the trace should have had, and lacks.
std::vector<std::string> shortfalls(const Trace& trace);

}  // namespace ct::trace
