// For tests: a device whose slots share memory bandwidth and a bus. The model knows nothing of it.
#pragma once

#include <algorithm>
#include <vector>

#include "engine/testing/simulator.hpp"

namespace ct::testing {

struct Appetite {
  double group_ms = 0.2;  // undisturbed
  double memory = 0;      // the share of each resource that one slot would use
  double bus = 0;
  double latency = 0;  // how much it suffers from busy memory, short of saturation
};

// Work key N is `kinds[N]`. An oversubscribed resource slows all its users in proportion.
inline Truth contention(std::vector<Appetite> kinds) {
  return [kinds = std::move(kinds)](WorkKey work, const Mix& mix) {
    double memory = 0;
    double bus = 0;
    for (const MixEntry& entry : mix) {
      memory += kinds[raw(entry.work)].memory * entry.slots;
      bus += kinds[raw(entry.work)].bus * entry.slots;
    }
    const Appetite& kind = kinds[raw(work)];
    const double slowdown = std::max({1.0, kind.memory > 0 ? memory : 0, kind.bus > 0 ? bus : 0});
    return kind.group_ms * slowdown * (1 + kind.latency * std::min(memory, 1.0));
  };
}

}  // namespace ct::testing
