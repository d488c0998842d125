// Each of these is a thread's whole work.
#pragma once

#include "sensors/crew.hpp"
#include "sensors/selection.hpp"

namespace ct::sensors {

// The CPU's meter brings the load with each step.
void poll_meter(Station& station, std::size_t index, const WiredMeter& wired);

void poll_thermometers(Station& station, const std::vector<Thermometer>& thermometers);

void patrol_meters(Station& station);

}  // namespace ct::sensors
