// How many groups a slot claims at a time.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "device/device.hpp"

namespace ct::worker {

// Chunks grow to the duration that the device asks for, and shrink towards a job's end, so that its
// replicas finish together.
class ChunkSizer {
 public:
  explicit ChunkSizer(const ChunkLimits& limits)
      : limits_(limits), smallest_(std::min(limits.efficient_groups, limits.max_groups)) {}

  std::uint64_t size(std::uint64_t unclaimed, std::uint32_t replicas) const {
    const std::uint64_t fair_share = unclaimed / (2 * std::max<std::uint64_t>(replicas, 1));
    return std::clamp(std::min(wanted_, fair_share), smallest_, limits_.max_groups);
  }

  // Whether to queue another chunk behind `outstanding` ones. That hides launch latency, but takes
  // groups that another replica could start sooner and delays a revocation, so only short chunks
  // are queued, and only while there are enough for all.
  bool may_start(std::uint32_t outstanding, std::uint64_t unclaimed, std::uint32_t replicas) const {
    if (outstanding == 0) return true;
    return outstanding < limits_.depth && latest_ < kLongChunk / outstanding &&
           unclaimed >= replicas * smallest_;
  }

  void record(const Completion& chunk) {
    latest_ = std::max(chunk.end - chunk.begin, Nanos(1));
    const double scale = std::min(to_seconds(limits_.duration) / to_seconds(latest_), kMaxGrowth);
    wanted_ =
        static_cast<std::uint64_t>(std::llround(static_cast<double>(chunk.groups.count) * scale));
  }

 private:
  static constexpr Nanos kLongChunk = std::chrono::milliseconds(10);
  static constexpr double kMaxGrowth = 8;

  ChunkLimits limits_;
  std::uint64_t smallest_;
  std::uint64_t wanted_ = 1;
  Nanos latest_ = Nanos::max();
};

}  // namespace ct::worker
