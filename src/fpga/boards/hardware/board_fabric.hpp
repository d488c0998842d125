// A board as a Fabric.
#pragma once

#include <memory>

#include "fpga/boards/hardware/board.hpp"
#include "fpga/boards/hardware/host.hpp"
#include "fpga/fabric.hpp"

namespace ct::fpga {

// Never `automatic`.
Board::Access choose_access(const Host& host, const Board& board);

// Reading an FPGA that holds no design hangs a Zynq, so its manager is asked first.
Result<void> check_holds_a_design(const std::string& manager_folder);

// Locks the board, loads its static design if it names one, and checks that a shell answers.
Result<std::unique_ptr<Fabric>> open_board(const Host& host, const Board& board);

}  // namespace ct::fpga
