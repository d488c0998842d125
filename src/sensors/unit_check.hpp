// Notices a driver that reports in another unit than it should, such as mW for µW.
#pragma once

#include <optional>
#include <string>

#include "sensors/sensor.hpp"

namespace ct::sensors {

class UnitCheck {
 public:
  // Given the sensor's watts in each step, after its scale. Now and then it reads the sensor's
  // voltage and current. It warns once at most.
  std::optional<std::string> judge(const PowerSensor& sensor, double watts);

 private:
  unsigned steps_ = 0;
  unsigned suspicions_ = 0;  // in a row
  bool settled_ = false;
};

}  // namespace ct::sensors
