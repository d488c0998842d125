#pragma once

#include <ctime>

#include "core/ids.hpp"

namespace ct::os {

// CLOCK_MONOTONIC, which all processes of a machine share.
inline Nanos now() {
  timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return std::chrono::seconds(time.tv_sec) + Nanos(time.tv_nsec);
}

inline timespec to_timespec(Nanos time) {
  return {time.count() / 1'000'000'000, time.count() % 1'000'000'000};
}

}  // namespace ct::os
