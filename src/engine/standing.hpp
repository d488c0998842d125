// What the engine can tell people about shares and waits.
#pragma once

#include <cstdint>

#include "core/job.hpp"

namespace ct {

// Of one tenant on one device, in slots.
struct Standing {
  double held = 0;
  double due = 0;
  double behind_ms = 0;  // slot time that it is owed; below 0 if it has had more than its share
};

// What keeps a job from starting.
struct Obstacle {
  enum class Kind : std::uint8_t {
    none,           // it runs, or starts as soon as kernel jobs have made room
    tenant_slots,   // its tenant holds `amount` slots, and may have no more
    tenant_memory,  // its tenant's commands hold `amount` bytes, and may have no more
    service,        // only `amount` slots are in service
    memory,         // only `amount` bytes are free
    guarantees,     // other tenants' guarantees leave only `amount` slots
    slots,          // commands hold all but `amount` slots
    reservation,    // freed slots are kept for `other`
    power,          // the power cap leaves no room for it
    turn,           // `amount` jobs of its tenant come first, or other tenants are further behind
  };

  Kind kind = Kind::none;
  std::uint64_t amount = 0;
  JobId other{};
};

}  // namespace ct
