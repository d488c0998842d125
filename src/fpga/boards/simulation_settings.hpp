// The settings of the simulated FPGA, as --fpga gives them.
#pragma once

#include <string_view>

#include "fpga/sim/simulation.hpp"

namespace ct::fpga {

// "sim", alone or before a colon, in any letter case.
bool names_simulation(std::string_view board);

// Such as "sim:slots=8:pace=100k:load=2000:hang=20M:net=veth1:waveform=slot.vcd".
Result<SimulationSettings> parse_simulation(std::string_view board);

}  // namespace ct::fpga
