// A board file, or the simulated FPGA's settings.
#include "fpga/boards/board_file.hpp"
#include "fpga/boards/simulation_settings.hpp"
#include "fuzz.hpp"

using namespace ct;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text = fuzz::text_of(data, size);
  if (fpga::names_simulation(text)) {
    const auto settings = fpga::parse_simulation(text);
    if (fuzz::accepted(settings)) CT_ASSERT(settings->slots >= 4 && settings->slots <= 16);
    return 0;
  }
  const auto board = fpga::parse_board(text);
  if (!fuzz::accepted(board)) return 0;
  fuzz::check_message(board->name + board->part);
  for (const fpga::AddressRange& range : board->other_registers()) {
    CT_ASSERT(range.address % 4 == 0 && range.end() > range.address);
    CT_ASSERT(range.end() <= board->control.address || range.address >= board->control.end());
  }
  return 0;
}
