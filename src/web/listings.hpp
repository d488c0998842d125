// The daemon's answers to the queries of these names, as an operator gets them.
#pragma once

#include "web/json.hpp"

namespace ct::web {

struct Listings {
  Json daemon;
  Json devices;
  Json tenants;
  Json counts;
  Json power;
};

// Without its settings, which may name a program or a kernel.
inline std::string policy_of(const Listings& listings) {
  const std::string spec = text_of(listings.daemon, "policy");
  return spec.substr(0, spec.find(':'));
}

// How many of a device's slots are in each state.
inline Json count_slots(const Json& device) {
  Json counts{{"free", 0}, {"busy", 0}, {"draining", 0}, {"drained", 0}, {"quarantined", 0}};
  for (const Json& slot : field(device, "slot_states")) {
    const std::string state = text_of(slot, "state");
    counts[state] = counts.value(state, 0) + 1;
  }
  return counts;
}

}  // namespace ct::web
