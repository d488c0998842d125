// What ran where and when, and what was measured meanwhile, on one clock.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/ids.hpp"

namespace ct::trace {

inline constexpr SlotIndex kNoSlot = ~SlotIndex{0};
inline constexpr std::size_t kMaxDevices = 64;

enum class Activity : std::uint8_t { wait, load, transfer, run };

struct Device {
  std::string name;
  std::uint32_t slots = 0;
};

struct Label {
  std::string tenant;
  std::string name;  // of the kernel or the command
};

struct Span {
  Nanos begin{};
  Nanos end{};
  JobId job{};  // 0 if it is no job's
  std::uint64_t groups = 0;
  std::uint32_t label = 0;  // an index
  DeviceIndex device = 0;
  SlotIndex slot = kNoSlot;  // for a wait, and work that holds no slot
  Activity activity = Activity::run;
};

// Power is in watts and temperature in degrees Celsius; loads and errors are percentages. A phase
// is 0 to train, 1 to idle and 2 to test.
enum class Quantity : std::uint8_t { power, rail_power, temperature, cpu_load, error, phase };

// Each value holds until the next. NaN is a gap.
struct Series {
  Quantity quantity = Quantity::power;
  std::string name;  // of the meter, rail, sensor or device
  std::vector<Nanos> times;
  std::vector<double> values;
};

// Wires of an FPGA design, read as one number. Each value holds until the next.
struct Signal {
  std::string name;
  std::vector<Nanos> times;
  std::vector<double> values;
};

struct Cause {
  Nanos at{};
  std::string text;  // such as "job 7 failed"
};

// Spans and samples lie between `begin` and `end`, in the order of time.
struct Trace {
  Nanos begin{};
  Nanos end{};
  Nanos wall_offset{};  // added to a time, it gives one since 1970; 0 if that is not known
  std::vector<Device> devices;
  std::vector<Label> labels;
  std::vector<Span> spans;
  std::vector<Series> series;
  std::vector<Signal> signals;

  // Set if the ring did not reach back to `begin`: before then, some are missing.
  std::optional<Nanos> spans_lost_until;
  std::optional<Nanos> samples_lost_until;

  std::optional<Cause> cause;  // of a capture
};

}  // namespace ct::trace
