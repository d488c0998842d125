// What a kind of sensor finds. To add a kind, write a Finder and list it in find.cpp.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "config/sensors.hpp"
#include "core/ids.hpp"
#include "sensors/attribute.hpp"

namespace ct::sensors {

inline constexpr Nanos kStepLength = std::chrono::milliseconds(100);
inline constexpr const char* kCpuMeter = "cpu";

// Blocks for as long as the hardware does. Each is called by one thread.
using Probe = std::function<Result<double>()>;

// Reads the attribute, and multiplies by `unit`.
Probe probe_of(Attribute attribute, double unit);

// What a sensor measures. The first five overlap, so only the best of them becomes the CPU's meter.
enum class Scope : std::uint8_t {
  processor,
  processor_again,  // the same watts, by a second way
  platform,         // more than the processor, and maybe the cards
  machine,
  unknown,
  apart,     // a card or a fabric, which has a meter of its own
  left_out,  // unless the configuration assigns it
};

// What a meter needs to know of one of its sensors to add it up.
struct Rail {
  std::string name;
  bool counts_energy = false;         // it gives joules so far, and otherwise watts
  std::optional<double> wrap_joules;  // where its counter begins again
  double absurd_watts = 4000;
  double scale = 1;
};

struct PowerSensor {
  Rail rail;
  std::vector<std::string> aliases;  // its chip and kind, for the configuration
  std::string kind;                  // for people, such as "RAPL"
  Scope scope = Scope::unknown;
  std::string meter;             // if its scope is `apart`
  std::string why_left_out;      // empty if that deserves no note
  Nanos interval = kStepLength;  // between new values
  Nanos step = kStepLength;
  double least_watts = 0;  // less suggests a wrong unit
  Probe read;
  Probe volts_times_amps;  // to check `read` by, if there is that
};

struct Thermometer {
  std::string name;
  std::string chip;     // one chip's are read in turn
  bool detail = false;  // such as a single core's, which is dropped first
  double scale = 1;
  Probe celsius;
};

struct Found {
  std::vector<PowerSensor> power;
  std::vector<Thermometer> thermometers;
  std::vector<std::string> notes;
  std::vector<std::string> unreadable;  // names that the configuration may use all the same
  std::vector<std::string> alveos;      // each card's place on the bus; the first is "alveo0"
};

struct Search {
  const std::string& sysfs;
  const config::Sensors& settings;
};

// Opens what it finds, and takes no reading, since that could hang.
using Finder = void(const Search& search, Found& found);
Finder find_rapl, find_cms, find_hwmon, find_thermal_zones, find_iio;

// Of every kind. No two have the same name.
Found find_sensors(const Search& search);

}  // namespace ct::sensors
