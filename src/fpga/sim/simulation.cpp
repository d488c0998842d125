#include "fpga/sim/simulation.hpp"

#include <algorithm>

#include "fpga/sim/ports.hpp"
#include "fpga/sim/simulated_slots.hpp"

namespace ct::fpga {
namespace {

// Some three years, which still leaves room to add times.
constexpr std::uint64_t kMostHangCycles = 10'000'000'000'000'000;

Nanos time_of_cycles(std::uint64_t cycles) {
  return kSimulatedCycle * static_cast<std::int64_t>(cycles);
}

class Simulation final : public Fabric {
 public:
  Simulation(std::unique_ptr<Circuit> circuit, const SimulationSettings& settings)
      : info_{.model = "simulated shell (Verilator)",
              .simulated = true,
              .clock_hz = static_cast<double>(std::chrono::seconds(1) / kSimulatedCycle),
              .hang_timeout = time_of_cycles(std::min(settings.hang_cycles, kMostHangCycles)),
              .network_interface = settings.network_interface},
        clockwork_(std::move(circuit), settings.pace_hz),
        slots_(clockwork_, settings) {}

  const FabricInfo& info() const override { return info_; }
  Registers& registers() override { return control_; }
  Dma& dma() override { return data_bus_; }
  Reconfiguration& reconfiguration() override { return slots_; }
  Nanos now() override { return time_of_cycles(clockwork_.cycles()); }
  Window* monitor_registers() override { return &monitor_; }
  Window* monitor_power() override { return &power_; }
  Window* monitor_events() override { return &events_; }
  Window* stream_switch() override { return &switch_; }
  FramePort* network() override { return &network_; }
  Faults* faults() override { return &slots_; }

 private:
  FabricInfo info_;
  Clockwork clockwork_;
  SimulatedSlots slots_;
  SimulatedNetwork network_{clockwork_};
  SimulatedBus control_bus_{clockwork_, &Circuit::control};
  SimulatedBus data_bus_{clockwork_, &Circuit::data};
  SimulatedBus service_bus_{clockwork_, &Circuit::service};
  SimulatedWindow control_{clockwork_, control_bus_, 0, 0x100000};
  SimulatedWindow monitor_{clockwork_, service_bus_, 0, 0x10000};
  SimulatedWindow switch_{clockwork_, service_bus_, 0x10000, 0x1000};
  SimulatedWindow power_{clockwork_, service_bus_, 0x40000, 0x40000};
  SimulatedWindow events_{clockwork_, service_bus_, 0x80000, 0x40000};
};

}  // namespace

Result<std::unique_ptr<Fabric>> open_simulation(const SimulationSettings& settings) {
  if (settings.pace_hz != 0 && !(settings.pace_hz >= 1 && settings.pace_hz <= 1e12)) {
    return fail(COTENANT_INVALID,
                "a simulated FPGA cannot keep a pace of {} cycles a second; give 1 to 1e12, or 0 "
                "for no limit",
                settings.pace_hz);
  }
  CT_ASSIGN(std::unique_ptr<Circuit> circuit, Circuit::create(settings.slots));
  return std::make_unique<Simulation>(std::move(circuit), settings);
}

}  // namespace ct::fpga
