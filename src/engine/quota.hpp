// What one tenant may have of one device.
#pragma once

#include <cstdint>

#include "core/platform.hpp"

namespace ct {

struct Quota {
  double weight = 1;
  std::uint32_t guaranteed = 0;
  std::uint32_t max_slots = kMaxSlots;
  std::uint64_t max_memory_bytes = ~std::uint64_t{0};  // that its running commands have asked for
  // Whether others' commands, which cannot be interrupted, may borrow its guaranteed slots.
  bool lends = true;

  bool operator==(const Quota&) const = default;
};

}  // namespace ct
