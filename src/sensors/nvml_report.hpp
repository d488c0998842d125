// What the process that reads NVML tells the daemon, through a pipe.
#pragma once

#include <array>
#include <climits>
#include <cstdint>

#include "core/ids.hpp"

namespace ct::sensors {

inline constexpr int kNvmlReportFd = 3;

// Each card's first report is its greeting: one of the first three.
enum class NvmlNews : std::uint32_t {
  counts_energy,  // the value is its power limit in watts, or 0
  samples_power,  // the same, for a card whose joules are our own sum
  unreadable,
  joules,  // so far
  failure,
  celsius,
};

struct NvmlReport {
  NvmlNews news = NvmlNews::failure;
  std::uint32_t card = 0;  // its place among the arguments
  Nanos at{};
  double value = 0;
  std::array<char, 232> reason{};
};

static_assert(sizeof(NvmlReport) <= PIPE_BUF, "reports of several threads must not be mixed");

}  // namespace ct::sensors
