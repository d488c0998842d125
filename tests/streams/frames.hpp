// Ethernet frames for tests.
#pragma once

#include <string>

#include "core/rng.hpp"
#include "device/fpga/stream_address.hpp"

namespace ct::test {

using fpga::MacAddress;

inline constexpr std::size_t kAddressesBytes = 12;

// `rest` begins with the EtherType.
inline std::string frame_of(const MacAddress& to, const MacAddress& from, std::string_view rest) {
  return std::string(to.begin(), to.end()).append(from.begin(), from.end()).append(rest);
}

inline std::string random_bytes(Rng& rng, std::size_t count) {
  std::string bytes(count, '\0');
  for (char& byte : bytes) byte = static_cast<char>(rng.below(256));
  return bytes;
}

}  // namespace ct::test
