#include "sensors/selection.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "core/text.hpp"

namespace ct::sensors {
namespace {

bool spans_cards(Scope scope) { return scope == Scope::platform || scope == Scope::machine; }

void leave_out(PowerSensor& sensor, std::string reason) {
  sensor.scope = Scope::left_out;
  sensor.why_left_out = std::move(reason);
}

// Gives the CPU's meter the sensors of the best scope, and leaves out their rivals.
void choose_cpu_sensors(std::vector<PowerSensor>& sensors, bool has_gpu_meters) {
  const auto count = [&](Scope scope) {
    return std::ranges::count(sensors, scope, &PowerSensor::scope);
  };
  bool has_other_meters = has_gpu_meters;
  bool is_assigned = false;
  for (const PowerSensor& sensor : sensors) {
    if (sensor.scope != Scope::apart) continue;
    (sensor.meter == kCpuMeter ? is_assigned : has_other_meters) = true;
  }
  Scope best = Scope::unknown;
  for (PowerSensor& sensor : sensors) {
    if (spans_cards(sensor.scope) && has_other_meters) {
      leave_out(sensor, "it includes what other meters count");
    }
    best = std::min(best, sensor.scope);
  }
  const bool is_lone = count(Scope::unknown) == 1;
  bool has_whole = false;
  for (PowerSensor& sensor : sensors) {
    const Scope scope = sensor.scope;
    if (scope >= Scope::apart) continue;
    if (scope == Scope::unknown && (scope != best || is_assigned || !is_lone)) {
      leave_out(sensor, "what it feeds is unknown");
    } else if (scope != best || (spans_cards(scope) && (is_assigned || has_whole))) {
      leave_out(sensor, scope == Scope::processor_again ? "" : "it overlaps the meter of the CPU");
    } else {
      has_whole = spans_cards(scope);
      sensor.meter = kCpuMeter;
    }
  }
}

std::string describe_source(const std::vector<PowerSensor>& sensors) {
  constexpr std::size_t kMostNamed = 4;
  const PowerSensor& first = sensors.front();
  const auto alike = std::ranges::count(sensors, first.kind, &PowerSensor::kind);
  if (sensors.size() > kMostNamed && alike == std::ssize(sensors)) {
    return fmt::format("{} rails of {}", sensors.size(), first.kind);
  }
  std::string text;
  for (std::size_t i = 0; i < sensors.size(); ++i) {
    if (i > 0) text += i + 1 == sensors.size() ? " and " : ", ";
    if (i == 0 || sensors[i].kind != sensors[i - 1].kind) text += sensors[i].kind + " ";
    text += sensors[i].rail.name;
  }
  if (first.scope == Scope::unknown) text += ", taken for the CPU's as the only power sensor";
  if (spans_cards(first.scope)) text += ", which measures more than the CPU";
  return text;
}

void note_left_out(const std::vector<PowerSensor>& sensors, std::vector<std::string>& notes) {
  std::map<std::string, std::vector<std::string>> by_reason;
  for (const PowerSensor& sensor : sensors) {
    if (sensor.scope != Scope::left_out || sensor.why_left_out.empty()) continue;
    by_reason[sensor.why_left_out].push_back(sensor.rail.name);
  }
  for (const auto& [reason, names] : by_reason) {
    notes.push_back(fmt::format(
        "{}{} is left out, as {}; to count it, give it a meter under sensors.assign",
        names.size() > 1 ? "each of " : "", printable(join(names, ", "), 1000), reason));
  }
}

}  // namespace

void apply_choices(std::vector<PowerSensor>& sensors, Choices& choices,
                   std::vector<std::string>& notes) {
  bool whole_is_cpu = false;
  for (PowerSensor& sensor : sensors) {
    const Choice choice = choices.of(sensor.rail.name, sensor.aliases);
    if (choice.scale) {
      sensor.rail.scale = *choice.scale;
      sensor.least_watts = 0;
    }
    if (choice.ignored) {
      leave_out(sensor, "");
    } else if (choice.meter) {
      if (spans_cards(sensor.scope)) {
        whole_is_cpu |= choice.meter == kCpuMeter;
        notes.push_back(
            fmt::format("{} measures more than the CPU, so other meters may repeat its "
                        "watts",
                        sensor.rail.name));
      }
      sensor.scope = Scope::apart;
      sensor.meter = *choice.meter;
    }
  }
  for (PowerSensor& sensor : sensors) {
    if (whole_is_cpu && sensor.scope <= Scope::processor_again) leave_out(sensor, "");
  }
}

void give_fabric_to(const std::string& device, std::vector<PowerSensor>& sensors) {
  std::set<std::string> meters;
  for (const PowerSensor& sensor : sensors) {
    if (sensor.scope != Scope::apart) continue;
    if (sensor.meter == device || sensor.meter == "fabric" || sensor.meter.starts_with("alveo"))
      meters.insert(sensor.meter);
  }
  if (meters.size() != 1) return;
  for (PowerSensor& sensor : sensors) {
    if (sensor.meter == *meters.begin()) sensor.meter = device;
  }
}

std::vector<WiredMeter> wire_meters(std::vector<PowerSensor> sensors,
                                    const std::vector<std::string>& devices, bool has_gpu_meters,
                                    std::vector<std::string>& notes) {
  choose_cpu_sensors(sensors, has_gpu_meters);
  note_left_out(sensors, notes);
  std::map<std::string, WiredMeter> by_name;
  for (PowerSensor& sensor : sensors) {
    if (sensor.scope == Scope::left_out) continue;
    WiredMeter& wired = by_name[sensor.meter];
    wired.meter.rails.push_back(sensor.rail.name);
    wired.sensors.push_back(std::move(sensor));
  }
  std::vector<WiredMeter> meters;
  for (auto& [name, wired] : by_name) {
    wired.meter.name = name;
    if (std::ranges::find(devices, name) != devices.end()) wired.meter.device = name;
    wired.meter.source = describe_source(wired.sensors);
    meters.push_back(std::move(wired));
  }
  return meters;
}

std::vector<std::vector<Thermometer>> select_thermometers(std::vector<Thermometer> all,
                                                          Choices& choices) {
  std::vector<Thermometer> wanted;
  for (Thermometer& thermometer : all) {
    if (choices.of(thermometer.name, {thermometer.chip, "temperatures"}).ignored) continue;
    // A chip's scale is meant for its power.
    thermometer.scale = choices.of(thermometer.name).scale.value_or(1);
    wanted.push_back(std::move(thermometer));
  }
  const bool keeps_details = wanted.size() <= kMostThermometers;
  std::map<std::string, std::vector<Thermometer>> by_chip;
  std::size_t total = 0;
  for (Thermometer& thermometer : wanted) {
    if (thermometer.detail && !keeps_details) continue;
    by_chip[thermometer.chip].push_back(std::move(thermometer));
    ++total;
  }
  std::vector<std::vector<Thermometer>> chips;
  chips.reserve(by_chip.size());
  for (auto& [chip, thermometers] : by_chip) chips.push_back(std::move(thermometers));
  for (; total > kMostThermometers; --total) {
    const auto largest =
        std::max_element(chips.begin(), chips.end(),
                         [](const auto& a, const auto& b) { return a.size() < b.size(); });
    largest->pop_back();
    if (largest->empty()) chips.erase(largest);
  }
  return chips;
}

}  // namespace ct::sensors
