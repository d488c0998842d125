#include "tests/boards/fake_fpga.hpp"

#include <algorithm>
#include <cstring>

namespace ct::test {
namespace {

using fpga::AddressRange;
using fpga::Gate;

constexpr std::uint32_t kCdmaIdle = 0x02;
constexpr std::uint32_t kCdmaInternalError = 0x10;
constexpr std::uint32_t kCdmaSlaveError = 0x20;
constexpr std::uint32_t kCdmaDecodeError = 0x40;

bool holds(const AddressRange& range, std::uint64_t address, std::uint64_t bytes = 4) {
  return address >= range.address && address + bytes <= range.end();
}

std::uint32_t offset_in(const AddressRange& range, std::uint64_t address) {
  return static_cast<std::uint32_t>(address - range.address);
}

}  // namespace

std::uint32_t FakeFpga::read(std::uint64_t address) {
  if (mishaps.card_is_gone) return ~0U;
  if (!holds_design) complain("read an FPGA that holds no design");
  if (holds(board.control, address)) {
    check_shell_is_reachable();
    return shell.read(offset_in(board.control, address));
  }
  if (std::uint32_t word = 0; holds(board.data, address)) {
    receive(address, std::as_writable_bytes(std::span(&word, 1)));
    return word;
  }
  const std::lock_guard lock(mutex_);
  const Gate* gate = gate_at(address);
  return gate ? read_gate(*gate) : others_[address];
}

void FakeFpga::write(std::uint64_t address, std::uint32_t value) {
  if (!holds_design) complain("wrote to an FPGA that holds no design");
  if (holds(board.control, address)) {
    check_shell_is_reachable();
    return shell.write(offset_in(board.control, address), value);
  }
  if (holds(board.data, address)) {
    send(address, std::as_bytes(std::span(&value, 1)));
    return;
  }
  const std::lock_guard lock(mutex_);
  if (const Gate* gate = gate_at(address)) return write_gate(*gate, value != 0);
  others_[address] = value;
  if (board.uio.cdma && holds(*board.uio.cdma, address))
    write_cdma(offset_in(*board.uio.cdma, address), value);
  if (holds(board.hbicap.control, address))
    write_hbicap(offset_in(board.hbicap.control, address), value);
}

bool FakeFpga::send(std::uint64_t address, std::span<const std::byte> bytes) {
  if (holds(board.hbicap.data, address, bytes.size())) {
    feed_hbicap(bytes);
    return true;
  }
  if (!holds(board.data, address, bytes.size())) return false;
  check_shell_is_reachable();
  Words words(bytes.size() / 4);
  std::memcpy(words.data(), bytes.data(), 4 * words.size());
  shell.send(offset_in(board.data, address), words);
  return true;
}

bool FakeFpga::receive(std::uint64_t address, std::span<std::byte> bytes) {
  if (!holds(board.data, address, bytes.size())) return false;
  check_shell_is_reachable();
  Words words(bytes.size() / 4);
  shell.receive(offset_in(board.data, address), words);
  std::memcpy(bytes.data(), words.data(), 4 * words.size());
  return true;
}

bool FakeFpga::configure(std::string_view bytes, bool partial) {
  Words words(bytes.size() / 4);
  std::memcpy(words.data(), bytes.data(), 4 * words.size());
  const auto mark = std::ranges::find(words, kFrameMark);
  if (bytes.size() % 4 != 0 || std::ranges::count(words, 0xAA995566) == 0 || mark == words.end()) {
    complain("loaded a bitstream that is not in the swapped order");
    return false;
  }
  const std::uint32_t slot = mark[1];
  const bool whole = slot == kWholeFabric;
  const bool on_card = board.loading == fpga::Board::Loading::hbicap;
  if (!on_card && whole == partial) complain("loaded with the wrong flags");
  for (const Gate& gate : board.gates) {
    const bool matters = whole ? on_card && !gate.slot : gate.slot.value_or(slot) == slot;
    if (matters && !is_closed(gate.registers.address)) complain("loaded behind an open gate");
  }
  if (during_load) during_load();
  if (mishaps.configuration_fails) return false;
  note(whole ? "load static" : fmt::format("load slot {} with {}", slot, mark[2]));
  if (whole) holds_design = true;
  if (!whole) shell.program(slot, mark[2]);
  return true;
}

void FakeFpga::complain(const std::string& what) {
  const std::lock_guard lock(mutex_);
  if (std::ranges::count(complaints_, what) == 0) complaints_.push_back(what);
}

std::vector<std::string> FakeFpga::complaints() {
  const std::lock_guard lock(mutex_);
  return complaints_;
}

std::vector<std::string> FakeFpga::take_events() {
  const std::lock_guard lock(mutex_);
  return std::exchange(events_, {});
}

void FakeFpga::note(std::string event) {
  const std::lock_guard lock(mutex_);
  events_.push_back(std::move(event));
}

bool FakeFpga::is_closed(std::uint64_t gate) {
  const std::lock_guard lock(mutex_);
  return gates_[gate].requested && gates_[gate].reads_until_stopped == 0;
}

void FakeFpga::check_shell_is_reachable() {
  const std::lock_guard lock(mutex_);
  for (const Gate& gate : board.gates) {
    if (!gate.slot && gates_[gate.registers.address].requested)
      complain("addressed the shell through a closed gate");
  }
}

const Gate* FakeFpga::gate_at(std::uint64_t address) const {
  for (const Gate& gate : board.gates) {
    if (gate.registers.address == address) return &gate;
  }
  return nullptr;
}

std::uint32_t FakeFpga::read_gate(const Gate& gate) {
  GateState& state = gates_[gate.registers.address];
  if (!state.requested || gate.kind == Gate::Kind::decoupler) return state.requested ? 1 : 0;
  if (state.reads_until_stopped > 0 && !mishaps.shutdown_never_ends) --state.reads_until_stopped;
  return state.reads_until_stopped == 0 ? 0b1111 : 0b0101;  // or only writes have stopped
}

void FakeFpga::write_gate(const Gate& gate, bool closed) {
  const bool is_decoupler = gate.kind == Gate::Kind::decoupler;
  GateState& state = gates_[gate.registers.address];
  if (closed == state.requested || (!closed && is_decoupler && mishaps.decoupler_stays_closed))
    return;
  state = {closed, is_decoupler ? 0 : 3};
  note(fmt::format("{} {:#x}", closed ? "close" : "open", gate.registers.address));
}

void FakeFpga::write_cdma(std::uint64_t offset, std::uint32_t value) {
  const std::uint64_t base = board.uio.cdma->address;
  std::uint32_t& status = others_[base + 4];
  if (offset == 0 && (value & 4U) != 0) {
    others_[base] = 0;
    status = kCdmaIdle;
    note("reset the CDMA");
  }
  // It starts halted, as an earlier error would leave it.
  if (offset == 0x28 && status == kCdmaIdle) status = run_cdma(value);
}

std::uint32_t FakeFpga::run_cdma(std::uint32_t bytes) {
  const auto address_at = [&](std::uint64_t offset) {
    const std::uint64_t low = board.uio.cdma->address + offset;
    return std::uint64_t{others_[low + 4]} << 32U | others_[low];
  };
  const std::uint64_t source = address_at(0x18);
  const std::uint64_t target = address_at(0x20);
  if (mishaps.transfer_hangs) return 0;
  if (mishaps.transfer_fails) return kCdmaIdle | kCdmaSlaveError;
  if (bytes == 0) return kCdmaIdle | kCdmaInternalError;
  if (source % 16 != target % 16) complain("gave the CDMA addresses that it cannot realign");
  const AddressRange buffer{"", kBufferAddress, dma_buffer.size()};
  const auto part = [&](std::uint64_t address) {
    return std::span(dma_buffer).subspan(offset_in(buffer, address), bytes);
  };
  const bool moved = (holds(buffer, source, bytes) && send(target, part(source))) ||
                     (holds(buffer, target, bytes) && receive(source, part(target)));
  return moved ? kCdmaIdle : kCdmaIdle | kCdmaDecodeError;
}

void FakeFpga::write_hbicap(std::uint64_t offset, std::uint32_t value) {
  if (offset == 0x10C && value == 0x10) note("abort the HBICAP");
  if (offset == 0x10C) hbicap_words_.clear();
  if (offset != 0x108) return;
  hbicap_expected_ = 4 * std::size_t{value};
  others_[board.hbicap.control.address + 0x110] = 0;
}

// Done shows that the words were taken, whatever came of them.
void FakeFpga::feed_hbicap(std::span<const std::byte> bytes) {
  hbicap_words_.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  if (hbicap_words_.size() > hbicap_expected_) complain("sent the HBICAP more than it expects");
  if (hbicap_words_.size() != hbicap_expected_ || mishaps.hbicap_stalls) return;
  configure(hbicap_words_, true);
  const std::lock_guard lock(mutex_);
  others_[board.hbicap.control.address + 0x110] = 1;
}

}  // namespace ct::test
