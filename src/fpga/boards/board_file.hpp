// Board files, and the presets that are built in.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/result.hpp"
#include "fpga/boards/hardware/board.hpp"

namespace ct::fpga {

inline constexpr int kBoardFileVersion = 1;

// A path in it stays as it is written.
Result<Board> parse_board(std::string_view yaml);

std::vector<std::string> preset_names();

// A preset's name in any letter case, or else a file, whose paths are taken from its own folder.
Result<Board> find_board(std::string_view name);

}  // namespace ct::fpga
