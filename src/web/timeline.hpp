// /api/timeline: a trace in bins, so that its size does not grow with the jobs or the slots.
#pragma once

#include "trace/trace.hpp"
#include "web/views.hpp"

namespace ct::web {

inline constexpr std::size_t kBins = 400;

// Of one device. Beyond this, and sooner with many devices, neighbouring slots share a lane.
inline constexpr std::uint32_t kMostLanes = 32;

// The last `window` of `trace`:
//
//   begin_s, bin_s, bins   since 1970
//   lost_s                 for so long after the beginning, jobs are missing
//   devices                name, slots, lanes
//     lanes                first and last slot (null for work that holds none); for each bin,
//     `busy`
//                          in percent and, with the token, `labels`: who had most of it, or -1
//   labels                 with the token: tenant and name
//   series                 quantity, name, and for each bin its mean or null
Views timeline(const trace::Trace& trace, Nanos window);

}  // namespace ct::web
