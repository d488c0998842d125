// A stretch of one job on one slot, with the wait and the load before it. A short job is one stint.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "core/recipe.hpp"
#include "trace/trace.hpp"

namespace ct::trace {

// Its four times are in order, and a part that it lacks has no length.
struct Stint {
  static constexpr std::uint16_t kSlotless = 0xffff;

  static Stint of_wait(JobId job, DeviceIndex device, Nanos from, Nanos until);

  Nanos waiting{};
  Nanos granted{};
  Nanos begin{};  // of the work
  Nanos end{};
  Nanos horizon{};  // in a log: neither this nor an earlier one ends later
  JobId job{};
  std::uint64_t groups = 0;
  float inbound = 0;  // the shares of the work that were transfers
  float outbound = 0;
  std::uint32_t label = 0;
  std::uint16_t device = 0;
  std::uint16_t slot = kSlotless;
};

// Whose a stint is, and what it is called.
struct Author {
  Owner owner{};
  std::string_view tenant;
  std::string_view name;
};

// Appends a span for each part that it has.
void unfold(const Stint& stint, std::vector<Span>& spans);

}  // namespace ct::trace
