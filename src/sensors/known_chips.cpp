#include "sensors/known_chips.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace ct::sensors {
namespace {

enum class Side : std::uint8_t { processor, fabric, neither };

struct BoardRail {
  std::string_view part;
  std::string_view name;
  Side side;
};

constexpr BoardRail kZcu102Rails[] = {
    {"u76", "VCCPSINTFP", Side::processor}, {"u77", "VCCPSINTLP", Side::processor},
    {"u78", "VCCPSAUX", Side::processor},   {"u87", "VCCPSPLL", Side::processor},
    {"u93", "VCCO_PSDDR", Side::processor}, {"u88", "VCCOPS", Side::processor},
    {"u15", "VCCOPS3", Side::processor},    {"u92", "VCCPSDDRPLL", Side::processor},
    {"u85", "MGTRAVCC", Side::processor},   {"u86", "MGTRAVTT", Side::processor},
    {"u79", "VCCINT", Side::fabric},        {"u81", "VCCBRAM", Side::fabric},
    {"u80", "VCCAUX", Side::fabric},        {"u84", "VCC1V2", Side::fabric},
    {"u16", "VCC3V3", Side::fabric},        {"u74", "MGTAVCC", Side::fabric},
    {"u75", "MGTAVTT", Side::fabric},       {"u65", "VADJ_FMC", Side::neither},
};

bool is_among(std::string_view text, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, text) != names.end();
}

bool is_graphics_chip(std::string_view chip) {
  return is_among(chip, {"amdgpu", "radeon", "nouveau", "i915", "xe"}) || chip.starts_with("i915_");
}

// As a chip is named "ina226_u76", or labelled "ina226-u76".
bool is_part(const ChannelIdentity& identity, std::string_view type, std::string_view part) {
  std::string label = to_lower(identity.label);
  std::ranges::replace(label, '-', '_');
  const std::string name = fmt::format("{}_{}", type, part);
  return identity.chip == name || label == name || (identity.chip == type && label == part);
}

const BoardRail* find_zcu102_rail(const ChannelIdentity& identity) {
  const std::string board = to_lower(identity.board);
  // Its sister boards give the same part numbers to other rails.
  const bool numbers_hold =
      board.find("zcu") == std::string::npos || board.find("zcu102") != std::string::npos;
  for (const BoardRail& rail : kZcu102Rails) {
    if (numbers_hold && is_part(identity, "ina226", rail.part)) return &rail;
    if (identity.chip == "ina226" && to_lower(identity.label) == to_lower(rail.name)) return &rail;
  }
  return nullptr;
}

void place_on_board(const BoardRail& rail, PowerSensor& sensor) {
  sensor.aliases.insert(sensor.aliases.end(),
                        {sensor.rail.name, fmt::format("ina226_{}", rail.part)});
  sensor.rail.name = rail.name;
  sensor.rail.absurd_watts = 500;
  sensor.kind = "ZCU102";
  sensor.least_watts = 0;
  if (rail.side == Side::processor) {
    sensor.scope = Scope::processor;
  } else if (rail.side == Side::fabric) {
    sensor.scope = Scope::apart;
    sensor.meter = "fabric";
  } else {
    sensor.scope = Scope::left_out;
    sensor.why_left_out = "it feeds the FMC connectors";
  }
}

// Batteries, chargers and USB ports, whose currents say nothing of the work.
bool is_power_supply(std::string_view chip) {
  const std::string name = to_lower(chip);
  return is_among(name, {"ac", "acad", "ac0"}) || name.starts_with("bat") ||
         name.starts_with("adp") || name.find("_psy") != std::string::npos ||
         name.find("battery") != std::string::npos || name.find("charger") != std::string::npos;
}

}  // namespace

void recognise(const ChannelIdentity& identity, PowerSensor& sensor) {
  const std::string& chip = identity.chip;
  sensor.least_watts = 1;
  if (const BoardRail* rail = find_zcu102_rail(identity)) {
    place_on_board(*rail, sensor);
  } else if (is_part(identity, "ina260", "u14")) {
    sensor.kind = "the whole Kria module, by";
    sensor.scope = Scope::processor;
    sensor.rail.absurd_watts = 500;
  } else if (chip == "power_meter" || identity.label == "VDD_IN") {
    sensor.scope = Scope::machine;
    sensor.rail.absurd_watts = 50'000;
  } else if (chip == "amd_energy" || chip == "zenergy") {
    // The others are cores, within those sockets.
    sensor.scope = identity.label.starts_with("Esocket") ? Scope::processor_again : Scope::left_out;
  } else if (is_graphics_chip(chip)) {
    sensor.scope = Scope::left_out;
    sensor.why_left_out = "it is no device of ours, and may include the processor";
  } else if (is_power_supply(chip)) {
    sensor.scope = Scope::left_out;
  }
}

bool is_woken_by_reads(std::string_view chip) {
  return is_among(chip, {"drivetemp", "nvme"}) || is_graphics_chip(chip);
}

bool is_xrt_chip(std::string_view chip) {
  return chip.starts_with("xilinx_") && (chip.ends_with("_user") || chip.ends_with("_mgmt"));
}

}  // namespace ct::sensors
