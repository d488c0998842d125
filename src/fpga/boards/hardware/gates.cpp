#include "fpga/boards/hardware/gates.hpp"

#include <algorithm>

#include "formats/quantity.hpp"

namespace ct::fpga {
namespace {

constexpr std::uint32_t kShutdownRequested = 1U << 0U;
constexpr std::uint32_t kBothChannelsStopped = 1U << 1U;

bool is_closed(Gate::Kind kind, std::uint32_t status) {
  return kind == Gate::Kind::decoupler ? status != 0 : (status & kBothChannelsStopped) != 0;
}

bool is_open(Gate::Kind kind, std::uint32_t status) {
  return !is_closed(kind, status) && (status & kShutdownRequested) == 0;
}

}  // namespace

Result<Gates> Gates::open(const Board& board, const OpenWindow& open_window) {
  Gates gates;
  gates.timeout_ = board.timeouts.gate;
  // A shutdown manager lets transactions end, which they cannot behind a closed decoupler.
  for (const Gate::Kind kind : {Gate::Kind::shutdown_manager, Gate::Kind::decoupler}) {
    for (const Gate& gate : board.gates) {
      if (gate.kind != kind) continue;
      CT_ASSIGN(auto registers, open_window(gate.registers));
      gates.gates_.push_back({gate, std::move(registers)});
    }
  }
  return gates;
}

bool Gates::has(Whose slot) const {
  return std::ranges::any_of(gates_, [&](const Opened& one) { return one.gate.slot == slot; });
}

Result<bool> Gates::any_is_closed(Whose slot) {
  for (Opened& one : gates_) {
    if (one.gate.slot != slot) continue;
    CT_ASSIGN(const std::uint32_t status, read_answering(*one.registers, 0, one.gate.registers));
    if (!is_open(one.gate.kind, status)) return true;
  }
  return false;
}

Result<void> Gates::isolate(Whose slot) {
  for (Opened& one : gates_) {
    if (one.gate.slot == slot) CT_TRY(set(one, true));
  }
  return {};
}

Result<void> Gates::connect(Whose slot) {
  for (auto one = gates_.rbegin(); one != gates_.rend(); ++one) {
    if (one->gate.slot != slot) continue;
    if (Result<void> opened = set(*one, false); !opened) {
      isolate(slot);  // rather than leave it half connected
      return opened;
    }
  }
  return {};
}

Result<void> Gates::set(Opened& opened, bool closed) const {
  const Gate& gate = opened.gate;
  CT_TRY(opened.registers->write(0, closed ? 1 : 0));
  std::uint32_t status = 0;
  const auto has_followed = [&]() -> Result<bool> {
    CT_ASSIGN(status, read_answering(*opened.registers, 0, gate.registers));
    return closed ? is_closed(gate.kind, status) : is_open(gate.kind, status);
  };
  CT_ASSIGN(const bool followed, wait_until(timeout_, has_followed));
  if (followed) return {};
  return fail(COTENANT_TIMEOUT, "{} at {:#x} did not {} within {} (its status is {:#x})",
              gate.registers.name, gate.registers.address, closed ? "stop traffic" : "pass traffic",
              formats::format_duration(timeout_), status);
}

}  // namespace ct::fpga
