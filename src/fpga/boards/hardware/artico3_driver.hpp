// The control window and transfers through ARTICo³'s kernel module.
#pragma once

#include <sys/ioctl.h>

#include "fpga/boards/hardware/transport.hpp"

namespace ct::fpga {

// Its size, and with it the requests' numbers, follows that of a pointer.
struct DmaToken {
  void* mapping;
  std::size_t mapping_offset;
  void* window;  // the physical address of the data window
  std::size_t window_offset;
  std::size_t bytes;
};

inline constexpr unsigned long kArtico3Send = _IOW('x', 0, DmaToken);
inline constexpr unsigned long kArtico3Receive = _IOW('x', 1, DmaToken);
inline constexpr short kArtico3TransferDone = 0x0001;

Result<std::string> find_artico3_node(const Host& host, const Board& board);

// Other windows come from UIO. The ready bits are polled, since the module's own events cannot tell
// of every kernel ID.
Result<Transport> open_artico3_driver(const Host& host, const Board& board);

}  // namespace ct::fpga
