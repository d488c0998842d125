#include "fpga/sim/simulated_slots.hpp"

#include "core/text.hpp"

namespace ct::fpga {
namespace {

struct StagedSimulation final : Reconfiguration::Staged {
  std::string name;
  std::string code;
};

}  // namespace

Result<void> SimulatedSlots::check_slot(SlotIndex slot) const {
  if (slot < settings_.slots) return {};
  return fail(COTENANT_INVALID, "there is no slot {}; this FPGA has {}", slot, settings_.slots);
}

Result<std::unique_ptr<Reconfiguration::Staged>> SimulatedSlots::stage(const Design& design,
                                                                       SlotIndex slot) {
  CT_TRY(check_slot(slot));
  if (design.simulation.empty()) {
    return fail(COTENANT_NOT_FOUND,
                "'{}' has only bitstreams, which a simulated FPGA cannot run; add it from its "
                "Verilog",
                printable(design.name));
  }
  CT_TRY(SlotDesign::open(design.name, design.simulation, 0, {}));
  auto staged = std::make_unique<StagedSimulation>();
  staged->name = design.name;
  staged->code = design.simulation;
  return staged;
}

void SimulatedSlots::run_after(const std::function<void(Circuit&)>& change, std::uint64_t cycles) {
  clockwork_.run(
      change, [](const Circuit&) { return false; }, cycles);
}

Result<void> SimulatedSlots::load(SlotIndex slot, const Staged& staged) {
  CT_TRY(check_slot(slot));
  const auto& source = dynamic_cast<const StagedSimulation&>(staged);
  const std::scoped_lock turn(configuration_port_);

  std::unique_ptr<SlotDesign> design;
  run_after([&](Circuit& circuit) { circuit.pins.decouple |= 1U << slot; }, 1);
  run_after([&](Circuit& circuit) { design = circuit.regions[slot].erase(); },
            settings_.load_cycles);
  // Neither of these holds up the clock.
  design.reset();
  CT_ASSIGN(design, SlotDesign::open(source.name, source.code, seeds_.next(),
                                     std::exchange(settings_.waveform, {})));
  run_after(
      [&](Circuit& circuit) {
        circuit.regions[slot].program(std::move(design));
        circuit.pins.decouple &= ~(1U << slot);
      },
      Circuit::kResetCycles);
  return {};
}

void SimulatedSlots::upset(SlotIndex slot, std::uint32_t word, std::uint32_t bits) {
  CT_ASSERT(slot < settings_.slots);
  clockwork_.with_circuit([&](Circuit& circuit) { circuit.regions[slot].upset(word, bits); });
}

void SimulatedSlots::hang(SlotIndex slot) {
  CT_ASSERT(slot < settings_.slots);
  clockwork_.with_circuit([&](Circuit& circuit) { circuit.regions[slot].hang(); });
}

}  // namespace ct::fpga
