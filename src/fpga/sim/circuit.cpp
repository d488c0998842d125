#include "fpga/sim/circuit.hpp"

#include "fpga/contract.hpp"

namespace ct::fpga {
namespace {

Result<std::unique_ptr<ShellModel>> smallest_shell_for([[maybe_unused]] std::uint32_t slots) {
#ifdef COTENANT_HAS_VERILATED_SHELLS
  if (slots <= 4) return make_shell_model<4>(slots);
  return slots <= 8 ? make_shell_model<8>(slots) : make_shell_model<16>(slots);
#else
  return fail(COTENANT_NOT_FOUND,
              "this build has no simulated FPGA, as it was cross-compiled or made without "
              "Verilator; install verilator and build cotenant on this machine");
#endif
}

// True if its access has just ended.
bool drive_port(AxiMaster& master, AxiPins& pins) {
  if (master.is_idle()) return false;
  master.edge(pins);
  return master.is_idle();
}

}  // namespace

Result<std::unique_ptr<Circuit>> Circuit::create(std::uint32_t slots) {
  if (slots < 4 || slots > kMaxFabricSlots) {
    return fail(COTENANT_INVALID, "a simulated FPGA cannot have {} slots; give 4 to {}", slots,
                kMaxFabricSlots);
  }
  auto circuit = std::make_unique<Circuit>();
  CT_ASSIGN(circuit->shell_, smallest_shell_for(slots));
  circuit->regions.resize(slots);
  for (const bool resetn : {false, true}) {
    circuit->pins.resetn = resetn;
    for (std::uint64_t cycle = 0; cycle < kResetCycles; ++cycle) circuit->tick();
  }
  circuit->cycles_ = circuit->interrupts_ = 0;
  return circuit;
}

bool Circuit::tick() {
  shell_->sample(pins);

  std::uint32_t clocked = 0;
  std::uint32_t running = 0;
  std::uint32_t slot = 0;
  for (Region& region : regions) {
    const bool is_clocked = (pins.clock_enable >> slot & 1U) != 0;
    region.edge(pins.slots[slot++], is_clocked);
    clocked += is_clocked;
    running += is_clocked && region.is_running();
  }
  power_.edge(pins, clocked, running);
  bool has_news = pins.network.in.valid != 0 && pins.network.in.last != 0;
  network.edge(pins.network);
  has_news |= drive_port(control, pins.control);
  has_news |= drive_port(data, pins.data);
  has_news |= drive_port(service, pins.service);

  shell_->advance(pins);
  ++cycles_;
  interrupts_ += pins.irq;
  return has_news || pins.irq;
}

}  // namespace ct::fpga
