// The queue of jobs that bench_gpu_schedule's peers share: a file that each of them maps.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

namespace ct::bench {

struct QueuedJob {
  std::array<char, 16> kernel;  // ends in 0
  std::uint64_t groups;
  std::int64_t arrival_ns;   // from the start
  std::int64_t finished_ns;  // on CLOCK_MONOTONIC; written by the peer that ran it
};

// The jobs follow it, in order of arrival.
struct QueueHead {
  std::uint64_t count;
  std::atomic<std::uint64_t> next;

  QueuedJob* jobs() { return reinterpret_cast<QueuedJob*>(this + 1); }
};

}  // namespace ct::bench
