#include "formats/quantity.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <span>

#include "core/text.hpp"
#include "formats/number.hpp"

namespace ct::formats {
namespace {

constexpr double kMinute = 60;
constexpr double kHour = 3600;
constexpr double kDay = 86400;
constexpr double kMostSeconds = 100 * 365 * kDay;
constexpr double kMostBytes = 0x1p60;

struct Unit {
  std::string_view names;  // separated by spaces
  double value;
};

constexpr Unit kTimeUnits[] = {{"ms", 1e-3},
                               {"s sec secs second seconds", 1},
                               {"m min mins minute minutes", kMinute},
                               {"h hr hrs hour hours", kHour},
                               {"d day days", kDay},
                               {"w week weeks", 7 * kDay}};
constexpr Unit kSizeUnits[] = {{"b byte bytes", 1},  {"k ki kib", 0x1p10}, {"m mi mib", 0x1p20},
                               {"g gi gib", 0x1p30}, {"t ti tib", 0x1p40}, {"kb", 1e3},
                               {"mb", 1e6},          {"gb", 1e9},          {"tb", 1e12}};
constexpr Unit kEnergyUnits[] = {{"j joule joules", 1}, {"kj", 1e3},   {"mj", 1e6},
                                 {"gj", 1e9},           {"wh", kHour}, {"kwh", 1e3 * kHour},
                                 {"mwh", 1e6 * kHour}};
constexpr Unit kPowerUnits[] = {{" w watt watts", 1}, {"kw", 1e3}};

// Microjoules are counted in 63 bits.
constexpr double kMostJoules = 1e6 * 1e3 * kHour;

bool is_letter(char letter) { return letter >= 'a' && letter <= 'z'; }

std::string_view take_run(std::string_view& text, bool of_letters) {
  const auto length = std::ranges::find(text, !of_letters, is_letter) - text.begin();
  const std::string_view run = text.substr(0, length);
  text.remove_prefix(run.size());
  return trim(run);
}

// Takes one number and its unit from the front.
std::optional<double> take_term(std::string_view& text, std::span<const Unit> units) {
  const std::optional<double> amount = parse_amount(take_run(text, false));
  const std::string_view name = take_run(text, true);
  for (const Unit& unit : units) {
    for (std::string_view names = unit.names; amount && !names.empty();) {
      if (take_until(names, ' ') == name) return *amount * unit.value;
    }
  }
  return std::nullopt;
}

std::optional<double> only_term(std::string_view text, std::span<const Unit> units) {
  const std::string lowered = to_lower(trim(text));
  std::string_view rest = lowered;
  const std::optional<double> value = take_term(rest, units);
  return rest.empty() ? value : std::nullopt;
}

// Hours, minutes and seconds. Two fields would be minutes and seconds to some, and hours to others.
std::optional<double> clock_seconds(std::string_view text) {
  if (std::ranges::count(text, ':') != 2) return std::nullopt;
  double seconds = 0;
  for (int field = 0; field < 3; ++field) {
    const auto value = parse_unsigned(take_until(text, ':'));
    if (!value || (field > 0 && *value >= 60)) return std::nullopt;
    seconds = seconds * 60 + static_cast<double>(*value);
  }
  return seconds;
}

std::optional<double> seconds_of(std::string_view text) {
  if (text.find(':') != std::string_view::npos) return clock_seconds(text);
  if (std::ranges::none_of(text, is_letter)) return parse_amount(text);
  double seconds = 0;
  while (!text.empty()) {
    const std::optional<double> term = take_term(text, kTimeUnits);
    if (!term) return std::nullopt;
    seconds += *term;
  }
  return seconds;
}

}  // namespace

// A comma is a decimal mark unless it could only separate thousands; "1,500" could be either.
std::optional<double> parse_amount(std::string_view text) {
  const NumberReadings readings = read_number(text);
  if (text.find(',') != std::string_view::npos && readings.ambiguous()) return std::nullopt;
  const auto amount = readings.with_point ? readings.with_point : readings.with_comma;
  return amount && *amount >= 0 ? amount : std::nullopt;
}

Result<Nanos> parse_duration(std::string_view text) {
  const std::optional<double> seconds = seconds_of(to_lower(trim(text)));
  if (!seconds) return fail(COTENANT_INVALID, "write a time such as 500ms, 10s, 1h30m or 01:30:00");
  if (*seconds > kMostSeconds) return fail(COTENANT_LIMIT, "write a time of at most 100 years");
  return Nanos(std::llround(*seconds * 1e9));
}

Result<std::uint64_t> parse_size(std::string_view text) {
  if (trim(text) == "0") return 0;
  const std::optional<double> bytes = only_term(text, kSizeUnits);
  if (!bytes) {
    return fail(COTENANT_INVALID, "write a size with its unit, such as 512MiB or 2G");
  }
  if (*bytes > kMostBytes) return fail(COTENANT_LIMIT, "write a size of at most 1 EiB");
  return static_cast<std::uint64_t>(std::llround(*bytes));
}

Result<double> parse_energy(std::string_view text) {
  const std::optional<double> joules = only_term(text, kEnergyUnits);
  if (!joules)
    return fail(COTENANT_INVALID, "write an energy with its unit, such as 500J, 2MJ or 20kWh");
  if (*joules > kMostJoules) return fail(COTENANT_LIMIT, "write an energy of at most 1,000 MWh");
  return *joules;
}

Result<double> parse_power(std::string_view text) {
  const std::optional<double> watts = only_term(text, kPowerUnits);
  if (!watts || *watts > 1e9) return fail(COTENANT_INVALID, "write a power such as 400W or 1.2kW");
  return *watts;
}

std::string format_energy(double joules) {
  if (std::abs(joules) < 0.1 && joules != 0) return fmt::format("{:.3g} mJ", joules * 1e3);
  if (std::abs(joules) < 999.95) return fmt::format("{:.4g} J", joules);
  if (std::abs(joules) < 999'950) return fmt::format("{:.4g} kJ", joules / 1e3);
  return fmt::format("{:.3f} kWh", joules / (1e3 * kHour));
}

std::string format_duration(Nanos time) {
  const double seconds = to_seconds(time);
  if (seconds < 0.9995) return fmt::format("{:.3g} ms", seconds * 1e3);
  if (seconds < 2 * kMinute) return fmt::format("{:.3g} s", seconds);
  const auto in_two = [&](double large, const char* large_name, double small,
                          const char* small_name) {
    const auto count = std::llround(seconds / small);
    const auto per_large = std::llround(large / small);
    const std::string whole = fmt::format("{} {}", count / per_large, large_name);
    return count % per_large == 0 ? whole
                                  : fmt::format("{} {} {}", whole, count % per_large, small_name);
  };
  if (seconds < kHour) return in_two(kMinute, "min", 1, "s");
  return seconds < 2 * kDay ? in_two(kHour, "h", kMinute, "min") : in_two(kDay, "d", kHour, "h");
}

}  // namespace ct::formats
