// Times, sizes and other amounts, as people write them in options and configuration.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/ids.hpp"
#include "core/result.hpp"

namespace ct::formats {

// Such as "500ms", "1.5 h", "1h30m" or "01:30:00"; a bare number is seconds. At most 100 years.
// An error's message says only what to write instead.
Result<Nanos> parse_duration(std::string_view text);

// Such as "512MiB" or "2G", which count in 1,024s, or "2GB", which counts in 1,000s.
Result<std::uint64_t> parse_size(std::string_view text);

// In joules, from such as "500J", "2.5 kWh" or "3MJ". An "m" is mega in either case.
Result<double> parse_energy(std::string_view text);

// In watts, from such as "400", "400W" or "1.2 kW".
Result<double> parse_power(std::string_view text);

// A plain number of at least 0, with a decimal point or comma.
std::optional<double> parse_amount(std::string_view text);

// Such as "12.5 J", "3.20 kJ" or "41.7 kWh".
std::string format_energy(double joules);

// Such as "250 ms", "1.5 s" or "2 h 5 min".
std::string format_duration(Nanos time);

}  // namespace ct::formats
