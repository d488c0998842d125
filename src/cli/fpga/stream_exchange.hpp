// Sends data through a stream in the packets that the built-in kernels take, and gathers the
// replies.
#pragma once

#include <string>
#include <string_view>

#include "device/fpga/stream_socket.hpp"

namespace ct::cli {

inline constexpr std::uint32_t kStreamImageSide = 128;

// Expects one reply to each packet, with the packet's padding. Returns their payloads in order.
// Fails if none comes for `patience`.
Result<std::string> exchange(const fpga::PacketSocket& socket, const fpga::MacAddress& stream,
                             std::string_view data, Nanos patience);

}  // namespace ct::cli
