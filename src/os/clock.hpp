#pragma once

#include <ctime>

#include "core/ids.hpp"

namespace ct::os {

inline Nanos read_clock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + Nanos(time.tv_nsec);
}

// CLOCK_MONOTONIC, which all processes of a machine share.
inline Nanos now() { return read_clock(CLOCK_MONOTONIC); }

// As `now`, but some milliseconds behind, and several times quicker to read.
inline Nanos coarse_now() { return read_clock(CLOCK_MONOTONIC_COARSE); }

// The processor time that the calling thread has used.
inline Nanos thread_cpu_time() { return read_clock(CLOCK_THREAD_CPUTIME_ID); }

// Since 1970. It can jump either way.
inline Nanos wall_time() { return read_clock(CLOCK_REALTIME); }
inline std::uint64_t wall_time_us() {
  return static_cast<std::uint64_t>(wall_time().count() / 1000);
}

inline timespec to_timespec(Nanos time) {
  timespec parts{};
  parts.tv_sec = time.count() / 1'000'000'000;
  parts.tv_nsec = static_cast<long>(time.count() % 1'000'000'000);
  return parts;
}

}  // namespace ct::os
