// What is known of hwmon chips and boards: which watts a sensor sees.
#pragma once

#include <string>
#include <string_view>

#include "sensors/sensor.hpp"

namespace ct::sensors {

struct ChannelIdentity {
  std::string board;  // the device tree's model, if there is one
  std::string chip;
  std::string label;  // the channel's, or else the chip's
};

// Sets the sensor's scope and what is plausible of it. A board's rail also gets its name.
void recognise(const ChannelIdentity& identity, PowerSensor& sensor);

// Drives and graphics cards, which a read would keep from sleeping.
bool is_woken_by_reads(std::string_view chip);

// XRT names its chip after the card's shell.
bool is_xrt_chip(std::string_view chip);

}  // namespace ct::sensors
