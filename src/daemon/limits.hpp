// How much of the daemon clients can take. docs/daemon.md lists these.
#pragma once

#include <algorithm>
#include <cstdint>

namespace ct::daemon {

struct Limits {
  // A client of the library takes about six descriptors, and each arena one.
  explicit Limits(std::uint64_t descriptors)
      : connections(std::clamp<std::uint64_t>(descriptors / 7, 16, 4096)),
        of_others(connections - connections / 16),
        per_tenant(std::min<std::uint64_t>(connections / 2, 1024)),
        arenas_per_tenant(std::min<std::uint64_t>(descriptors / 8, 16384)) {}

  std::uint64_t connections;
  std::uint64_t of_others;   // than operators; also the most that may have rings
  std::uint64_t per_tenant;  // but for operators
  std::uint64_t arenas_per_tenant;

  // Of one tenant's messages that are partly received or not yet read.
  static constexpr std::uint64_t kMessageBytes = std::uint64_t{128} << 20U;
};

}  // namespace ct::daemon
