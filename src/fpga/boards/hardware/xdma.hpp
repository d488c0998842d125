// A card on PCIe, through the nodes of Xilinx's XDMA driver.
#pragma once

#include "fpga/boards/hardware/transport.hpp"

namespace ct::fpga {

// `kind` is "user", or such as "h2c_0".
Result<std::string> find_xdma_node(const Host& host, const Board& board, const std::string& kind);

// The kinds that this board needs.
std::vector<std::string> xdma_node_kinds(const Board& board);

// It only sends.
Result<std::unique_ptr<Mover>> open_xdma_sender(const Host& host, const Board& board,
                                                std::uint32_t channel);

Result<Transport> open_xdma(const Host& host, const Board& board);

}  // namespace ct::fpga
