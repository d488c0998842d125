#include "fpga/boards/boards.hpp"

namespace ct::fpga {

Result<std::unique_ptr<Fabric>> open_fabric(std::string_view, const std::string&) {
  return fail(COTENANT_NOT_FOUND, "not written yet");
}
Result<void> check_board(std::string_view) { return {}; }

}  // namespace ct::fpga
