// Transfers by an AXI CDMA in simple mode (PG034), through memory from u-dma-buf.
#pragma once

#include "fpga/boards/hardware/transport.hpp"

namespace ct::fpga {

struct DmaBuffer {
  std::string node;
  std::string folder;  // in sysfs
  std::uint64_t physical = 0;
  std::size_t bytes = 0;  // that we use
  bool coherent = false;

  // Those that are written for each transfer.
  std::vector<std::string> attributes() const;
};

Result<DmaBuffer> find_dma_buffer(const Host& host, const std::string& name);

Result<std::unique_ptr<Mover>> open_cdma(const Host& host, const Board& board,
                                         std::unique_ptr<Window> registers);

}  // namespace ct::fpga
