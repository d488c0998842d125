// What sensors say. All instants are on the monotonic clock.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/ids.hpp"

namespace ct::sensors {

// Rails that add up to one thing's power. No watt is in two meters, and no device has two.
struct Meter {
  std::string name;    // its device's, or such as "fabric" or "alveo0"
  std::string device;  // whose jobs draw it; empty if the daemon has no such device
  std::string source;  // for people, such as "RAPL package-0 and dram"
  std::vector<std::string> rails;
  std::optional<double> most_watts;  // that the hardware allows, if it says
};

// A meter's steps follow one another without a break, each as the work that caused it was timed.
struct Step {
  std::size_t meter = 0;
  Nanos begin{};
  Nanos end{};
  std::optional<double> joules;    // finite, and at least 0; empty in a gap
  std::string gap;                 // its reason
  std::vector<double> rail_watts;  // as Meter::rails; empty in a gap
};

struct Temperature {
  std::string name;
  Nanos at{};
  double celsius = 0;
};

// Of the whole machine.
struct CpuLoad {
  Nanos begin{};
  Nanos end{};
  double user = 0;  // shares of all processors' time, which add up to 1 with the idle one
  double kernel = 0;
  std::uint32_t processors = 0;
};

struct Readings {
  std::vector<Step> steps;
  std::vector<Temperature> temperatures;
  std::vector<CpuLoad> loads;         // no later than the steps of the same time
  std::vector<std::string> warnings;  // each is given once
};

}  // namespace ct::sensors
