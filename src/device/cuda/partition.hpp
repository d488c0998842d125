// Dividing a card's SMs into equal, disjoint parts.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "device/cuda/card.hpp"

namespace ct::cuda {

struct Partition {
  std::uint32_t sm_count = 0;
  ContextHandle context = nullptr;
  Owned<GreenHandle> green;    // empty if this is the whole card
  Owned<StreamHandle> stream;  // after `green`, so that it is destroyed first
};

struct Split {
  std::vector<Partition> partitions;
  std::string description;  // of one partition
};

// All partitions come from one call of the driver, since those of separate calls may overlap.
// With `slots` 0, as many as suit the card. Without green contexts there is one, whatever is asked.
Result<Split> split_card(const Card& card, std::uint32_t slots);

}  // namespace ct::cuda
