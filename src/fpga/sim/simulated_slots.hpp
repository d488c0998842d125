// Partial reconfiguration and faults, for the simulation's slots.
#pragma once

#include "core/rng.hpp"
#include "fpga/sim/clockwork.hpp"
#include "fpga/sim/simulation.hpp"

namespace ct::fpga {

class SimulatedSlots final : public Reconfiguration, public Faults {
 public:
  SimulatedSlots(Clockwork& clockwork, SimulationSettings settings)
      : clockwork_(clockwork), settings_(std::move(settings)) {}

  Result<std::unique_ptr<Staged>> stage(const Design& design, SlotIndex slot) override;
  Result<void> load(SlotIndex slot, const Staged& staged) override;

  void upset(SlotIndex slot, std::uint32_t word, std::uint32_t bits) override;
  void hang(SlotIndex slot) override;

 private:
  Result<void> check_slot(SlotIndex slot) const;
  void run_after(const std::function<void(Circuit&)>& change, std::uint64_t cycles);

  Clockwork& clockwork_;
  SimulationSettings settings_;
  FairMutex configuration_port_;
  Rng seeds_{3};
};

}  // namespace ct::fpga
