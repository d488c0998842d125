// Our shell in Verilator, cycle for cycle, with a shared object in each slot.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "fpga/fabric.hpp"

namespace ct::fpga {

struct SimulationSettings {
  std::uint32_t slots = 4;  // 4 to 16
  // Cycles to a second of the host's time, so that a job's time follows its cycles and not the
  // simulator's effort. 0: as fast as it goes.
  double pace_hz = 0;
  std::uint64_t load_cycles = 2000;        // for which a load keeps its slot isolated
  std::uint64_t hang_cycles = 20'000'000;  // after which a run counts as hung
  std::string waveform;                    // a VCD to write of the first load, if it traces
  std::string network_interface;           // as in FabricInfo
};

Result<std::unique_ptr<Fabric>> open_simulation(const SimulationSettings& settings);

}  // namespace ct::fpga
