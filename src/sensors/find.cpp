#include <memory>
#include <set>

#include "core/text.hpp"
#include "sensors/sensor.hpp"

namespace ct::sensors {
namespace {

// A kind passes over what an earlier one has found by another way.
constexpr Finder* kFinders[] = {
    find_rapl,           //
    find_cms,            //
    find_hwmon,          //
    find_thermal_zones,  //
    find_iio,            //
};

void make_distinct(std::string& name, std::set<std::string>& taken) {
  const std::string stem = name;
  for (int number = 2; !taken.insert(to_lower(name)).second; ++number) {
    name = fmt::format("{}.{}", stem, number);
  }
}

}  // namespace

Probe probe_of(Attribute attribute, double unit) {
  return [file = std::make_shared<Attribute>(std::move(attribute)), unit]() -> Result<double> {
    CT_ASSIGN(const double value, file->read());
    return value * unit;
  };
}

Found find_sensors(const Search& search) {
  Found found;
  for (Finder* find : kFinders) find(search, found);
  std::set<std::string> taken;
  for (PowerSensor& sensor : found.power) make_distinct(sensor.rail.name, taken);
  for (Thermometer& thermometer : found.thermometers) make_distinct(thermometer.name, taken);
  return found;
}

}  // namespace ct::sensors
