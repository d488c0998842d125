#include "fpga/sim/ports.hpp"

namespace ct::fpga {
namespace {

constexpr std::uint32_t kBusBytes = 1U << 20U;

Result<void> check_offset(std::uint32_t offset, std::uint32_t bytes) {
  if (offset % 4 == 0 && offset < bytes) return {};
  return fail(COTENANT_INVALID, "{:#x} is not the offset of a word in a window of {:#x} bytes",
              offset, bytes);
}

// Rounded up.
std::uint64_t cycles_in(Nanos time) {
  return time <= Nanos{} ? 0 : (time - Nanos(1)) / kSimulatedCycle + 1;
}

}  // namespace

Result<void> SimulatedBus::send(std::uint32_t offset, std::span<const std::uint32_t> words) {
  return transfer(offset, [&](AxiMaster& master) { master.begin_write(offset, words); });
}

Result<void> SimulatedBus::receive(std::uint32_t offset, std::span<std::uint32_t> words) {
  return transfer(offset, [&](AxiMaster& master) { master.begin_read(offset, words); });
}

Result<void> SimulatedBus::transfer(std::uint32_t offset,
                                    const std::function<void(AxiMaster&)>& begin) {
  CT_TRY(check_offset(offset, kBusBytes));
  const std::scoped_lock turn(turn_);
  bool was_refused = false;
  clockwork_.run([&](Circuit& circuit) { begin(circuit.*master_); },
                 [&](const Circuit& circuit) {
                   was_refused = (circuit.*master_).was_refused();
                   return (circuit.*master_).is_idle();
                 },
                 Clockwork::kForever);
  if (!was_refused) return {};
  return fail(COTENANT_INVALID,
              "the shell refused words of a transfer for kernel ID {}: no slot has that ID, or the "
              "transfer is longer than its blocks",
              offset >> 16U);
}

Result<std::uint32_t> SimulatedWindow::read(std::uint32_t offset) {
  CT_TRY(check_offset(offset, bytes_));
  std::uint32_t value = 0;
  CT_TRY(bus_.receive(base_ + offset, {&value, 1}));
  return value;
}

Result<void> SimulatedWindow::write(std::uint32_t offset, std::uint32_t value) {
  CT_TRY(check_offset(offset, bytes_));
  return bus_.send(base_ + offset, {&value, 1});
}

void SimulatedWindow::await_interrupt(std::uint64_t seen, Nanos timeout) {
  clockwork_.run(
      {}, [&](const Circuit& circuit) { return circuit.interrupts() != seen; }, cycles_in(timeout));
}

bool SimulatedNetwork::send(std::string_view frame) {
  return clockwork_.with_circuit([&](Circuit& circuit) { return circuit.network.send(frame); });
}

std::optional<std::string> SimulatedNetwork::receive(Nanos timeout) {
  if (timeout > Nanos{}) {
    clockwork_.run(
        {}, [](const Circuit& circuit) { return circuit.network.has_received(); },
        cycles_in(timeout));
  }
  return clockwork_.with_circuit([](Circuit& circuit) { return circuit.network.receive(); });
}

}  // namespace ct::fpga
