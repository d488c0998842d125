#include "fpga/boards/simulation_settings.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <vector>

#include "core/text.hpp"
#include "formats/quantity.hpp"
#include "fpga/contract.hpp"

namespace ct::fpga {
namespace {

constexpr double kFewestSimulatedSlots = 4;
constexpr double kMostCycles = 1e12;
constexpr std::size_t kLongestInterfaceName = 15;  // IFNAMSIZ, less the NUL

// Such as "2000", "100k" or "1.5M", in thousands.
std::optional<double> parse_count(std::string_view text) {
  const std::string lowered = to_lower(text);
  std::string_view digits = lowered;
  double scale = 1;
  const std::size_t prefix = digits.empty() ? 0 : std::string_view(" kmg").find(digits.back());
  if (prefix != 0 && prefix != std::string_view::npos) {
    scale = std::pow(1000, prefix);
    digits.remove_suffix(1);
  }
  const std::optional<double> amount = formats::parse_amount(trim(digits));
  return amount ? std::optional(*amount * scale) : std::nullopt;
}

template <typename Number>
Result<void> read_count(std::string_view text, double least, double most, Number& value) {
  const std::optional<double> count = parse_count(text);
  if (!count || *count < least || *count > most || std::abs(*count - std::round(*count)) > 1e-3) {
    return fail(COTENANT_INVALID, "write a whole number from {:g} to {:g}{}", least, most,
                most > 1000 ? ", such as 2000, 100k or 20M" : "");
  }
  value = static_cast<Number>(std::round(*count));
  return {};
}

Result<void> apply_setting(const std::string& key, std::string_view value,
                           SimulationSettings& settings) {
  if (key == "slots")
    return read_count(value, kFewestSimulatedSlots, kMaxFabricSlots, settings.slots);
  if (key == "load") return read_count(value, 0, kMostCycles, settings.load_cycles);
  if (key == "hang") return read_count(value, 1, kMostCycles, settings.hang_cycles);
  if (key == "pace") {
    if (to_lower(value).ends_with("hz")) value.remove_suffix(2);
    return read_count(trim(value), 0, kMostCycles, settings.pace_hz);
  }
  if (key == "net") {
    if (value.empty() || value.size() > kLongestInterfaceName ||
        value.find_first_of("/ \t\n") != std::string_view::npos) {
      return fail(COTENANT_INVALID, "name a network interface, as `ip link` lists it");
    }
    settings.network_interface = value;
    return {};
  }
  if (key == "waveform") {
    if (value.empty()) return fail(COTENANT_INVALID, "name the file to write");
    settings.waveform = value;
    return {};
  }
  const std::vector<std::string> keys{"slots", "pace", "load", "hang", "net", "waveform"};
  if (const auto meant = closest(key, keys))
    return fail(COTENANT_INVALID, "there is no such setting; did you mean '{}'?", *meant);
  return fail(COTENANT_INVALID, "the settings are {}, each as KEY=VALUE", join(keys, ", "));
}

// A path runs on through colons, up to one that another setting follows.
std::string_view take_setting(std::string_view& rest) {
  const std::string_view all = rest;
  std::size_t length = take_until(rest, ':').size();
  if (!to_lower(trim(all)).starts_with("waveform")) return all.substr(0, length);
  while (!rest.empty()) {
    const std::size_t equals = rest.find('=');
    if (equals != std::string_view::npos && is_identifier(trim(rest.substr(0, equals)))) break;
    length += 1 + take_until(rest, ':').size();
  }
  return all.substr(0, length);
}

}  // namespace

bool names_simulation(std::string_view board) {
  return to_lower(trim(take_until(board, ':'))) == "sim";
}

Result<SimulationSettings> parse_simulation(std::string_view board) {
  take_until(board, ':');
  SimulationSettings settings;
  std::set<std::string> seen;
  while (!board.empty()) {
    const std::string_view setting = trim(take_setting(board));
    if (setting.empty()) continue;
    std::string_view value = setting;
    const std::string key = to_lower(trim(take_until(value, '=')));
    Result<void> applied = apply_setting(key, trim(value), settings);
    if (applied && !seen.insert(key).second)
      applied = fail(COTENANT_INVALID, "{} is set twice; keep one", key);
    if (!applied) {
      return fail(COTENANT_INVALID, "the simulated FPGA cannot take '{}': {}", printable(setting),
                  applied.error().message);
    }
  }
  return settings;
}

}  // namespace ct::fpga
