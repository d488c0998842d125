// Registers and the interrupt through Linux's userspace I/O.
#pragma once

#include "fpga/boards/hardware/transport.hpp"

namespace ct::fpga {

struct UioMap {
  std::string node;  // such as /dev/uio0
  std::size_t index = 0;
  std::size_t skipped = 0;  // from the start of the mapping to that of the range
};

// By address, since names and numbers change with the device tree.
Result<UioMap> find_uio_map(const Host& host, const AddressRange& range);

Result<std::unique_ptr<Window>> open_uio_window(const Host& host, const AddressRange& range);

Result<Transport> open_uio(const Host& host, const Board& board);

}  // namespace ct::fpga
