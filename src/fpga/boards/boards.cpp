#include "fpga/boards/boards.hpp"

#include "core/text.hpp"
#include "fpga/boards/simulation_settings.hpp"

namespace ct::fpga {

Result<std::unique_ptr<Fabric>> open_fabric(std::string_view board, const std::string&) {
  CT_TRY(check_board(board));
  return parse_simulation(board).and_then(open_simulation);
}

Result<void> check_board(std::string_view board) {
  if (!names_simulation(board))
    return fail(COTENANT_NOT_FOUND, "no board is called '{}'; try sim", printable(board));
  CT_TRY(parse_simulation(board));
  return {};
}

}  // namespace ct::fpga
