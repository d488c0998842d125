#include "fpga/boards/boards.hpp"

#include "fpga/boards/board_file.hpp"
#include "fpga/boards/hardware/board_fabric.hpp"
#include "fpga/boards/simulation_settings.hpp"

namespace ct::fpga {

Result<std::unique_ptr<Fabric>> open_fabric(std::string_view board, const std::string& sysfs) {
  if (names_simulation(board)) return parse_simulation(board).and_then(open_simulation);
  CT_ASSIGN(const Board described, find_board(board));
  return open_board(Host::at(sysfs), described);
}

Result<void> check_board(std::string_view board) {
  const auto discard = [](const auto&) {};
  return names_simulation(board) ? parse_simulation(board).map(discard)
                                 : find_board(board).map(discard);
}

}  // namespace ct::fpga
