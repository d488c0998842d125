#include "sensors/unit_check.hpp"

#include <cmath>

namespace ct::sensors {

std::optional<std::string> UnitCheck::judge(const PowerSensor& sensor, double watts) {
  constexpr unsigned kEagerSteps = 10;
  constexpr unsigned kStepsBetweenChecks = 20;
  constexpr double kLeastProduct = 0.02;  // below it, whole mA are too coarse
  ++steps_;
  const bool is_due = steps_ <= kEagerSteps || suspicions_ > 0 || steps_ % kStepsBetweenChecks == 0;
  if (settled_ || !is_due || watts <= 0) return std::nullopt;
  const double product = sensor.volts_times_amps ? sensor.volts_times_amps().value_or(0) : 0;
  double factor = 1;
  std::string evidence;
  if (product >= kLeastProduct) {
    // They are not read at one instant, so only powers of a thousand count.
    factor = std::pow(1000, std::round(std::log10(product / watts) / 3));
    evidence = fmt::format("but its voltage and current make {:.3g} W", product);
  } else if (watts < sensor.least_watts) {
    factor = 1000;
    evidence = "which is implausibly little";
  }
  suspicions_ = factor == 1 ? 0 : suspicions_ + 1;
  if (suspicions_ < 2) return std::nullopt;
  settled_ = true;
  return fmt::format("{} reports {:.3g} W, {}; if {}, set sensors: {{scale: {{\"{}\": {:g}}}}}",
                     sensor.rail.name, watts, evidence,
                     factor == 1000 ? "it gives mW where µW are due" : "its unit is wrong",
                     sensor.rail.name, factor * sensor.rail.scale);
}

}  // namespace ct::sensors
