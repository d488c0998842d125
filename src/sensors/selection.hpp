// Decides which sensors are read, and which add up to each meter, so that no watt is counted twice.
#pragma once

#include "sensors/choices.hpp"
#include "sensors/readings.hpp"
#include "sensors/sensor.hpp"

namespace ct::sensors {

struct WiredMeter {
  Meter meter;
  std::vector<PowerSensor> sensors;  // as its rails
};

// Applies the configuration to each sensor. One that it assigns then has the scope `apart`.
void apply_choices(std::vector<PowerSensor>& sensors, Choices& choices,
                   std::vector<std::string>& notes);

// If there is just one meter of an FPGA's fabric or card, it becomes that of `device`.
void give_fabric_to(const std::string& device, std::vector<PowerSensor>& sensors);

// `has_gpu_meters` rules out a sensor of the whole machine. Adds to `notes` what is left out.
std::vector<WiredMeter> wire_meters(std::vector<PowerSensor> sensors,
                                    const std::vector<std::string>& devices, bool has_gpu_meters,
                                    std::vector<std::string>& notes);

inline constexpr std::size_t kMostThermometers = 32;

// Those of each chip, without the ignored ones, and kMostThermometers in all at most.
std::vector<std::vector<Thermometer>> select_thermometers(std::vector<Thermometer> all,
                                                          Choices& choices);

}  // namespace ct::sensors
