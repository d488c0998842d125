#include "formats/timestamp.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <optional>
#include <string>

#include "core/text.hpp"
#include "formats/number.hpp"

namespace ct::formats {
namespace {

constexpr std::string_view kFix =
    "write it as 2024-02-01 18:17:03.979 (in a spreadsheet, give the column the format yyyy-mm-dd "
    "hh:mm:ss.000)";

enum class Order : std::uint8_t { month_first, day_first };

class TimestampParser {
 public:
  TimestampParser(std::string_view lower_case, Order order) : rest_(lower_case), order_(order) {}

  std::optional<Instant> parse() {
    const auto day = date();
    skip(" t,_");
    auto instant = time_of_day();
    const auto offset_s = zone();
    if (!day || !instant || !offset_s || !rest_.empty()) return std::nullopt;
    instant->seconds += *day * 86400 - *offset_s;
    return instant;
  }

 private:
  std::string_view skip(std::string_view characters) {
    const std::string_view run = rest_.substr(0, rest_.find_first_not_of(characters));
    rest_.remove_prefix(run.size());
    return run;
  }
  bool take(std::string_view prefix) {
    if (!rest_.starts_with(prefix)) return false;
    rest_.remove_prefix(prefix.size());
    return true;
  }
  std::string_view digits() { return skip("0123456789"); }

  // -1 if it is not a short number.
  static int value_of(std::string_view text) {
    const auto value = text.size() <= 4 ? parse_unsigned(text) : std::nullopt;
    return value ? static_cast<int>(*value) : -1;
  }

  static int month_named(std::string_view word) {
    constexpr std::array<std::string_view, 12> months = {
        "january", "february", "march",     "april",   "may",      "june",
        "july",    "august",   "september", "october", "november", "december"};
    for (std::size_t i = 0; i < months.size() && word.size() >= 3; ++i) {
      if (months[i].starts_with(word)) return static_cast<int>(i) + 1;
    }
    return -1;
  }

  // Days since 1970.
  std::optional<std::int64_t> date() {
    std::array<std::string_view, 3> parts;
    for (std::string_view& part : parts) {
      skip("-/., ");
      part = digits();
      if (part.empty()) part = skip("abcdefghijklmnopqrstuvwxyz");
    }
    if (parts[0].size() == 4 && value_of(parts[0]) >= 0) {
      std::swap(parts[0], parts[2]);
    } else if (month_named(parts[0]) > 0 ||
               (order_ == Order::month_first && month_named(parts[1]) < 0)) {
      std::swap(parts[0], parts[1]);
    }
    const int day = value_of(parts[0]);
    const int month = std::max(value_of(parts[1]), month_named(parts[1]));
    const int year = value_of(parts[2]);
    if (day < 1 || day > 31 || month < 1 || month > 12 || year < 0) return std::nullopt;
    const auto civil = std::chrono::year(year < 100 ? year + 2000 : year) / month / day;
    if (!civil.ok()) return std::nullopt;
    return std::chrono::sys_days(civil).time_since_epoch().count();
  }

  std::optional<Instant> time_of_day() {
    int hour = value_of(digits());
    const int minute = take(":") ? value_of(digits()) : -1;
    int second = 0;
    double fraction = 0;
    if (take(":")) {
      second = value_of(digits());
      if (take(".") || take(",")) {
        fraction = read_number("0." + std::string(digits())).with_point.value_or(0);
      }
    }
    skip(" ");
    take("\u202F");
    const bool afternoon = take("pm");
    if (afternoon || take("am")) {
      if (hour < 1 || hour > 12) return std::nullopt;
      hour = hour % 12 + (afternoon ? 12 : 0);
    }
    if (std::min({hour, minute, second}) < 0 || hour > 23 || minute > 59 || second > 60) {
      return std::nullopt;
    }
    return Instant{(hour * 60 + minute) * 60 + second, fraction};
  }

  // Seconds ahead of UTC.
  std::optional<int> zone() {
    skip(" ");
    if (!take("z") && !take("utc")) take("gmt");
    const bool behind = take("-");
    if (!behind && !take("+")) return 0;
    const std::string_view first = digits();
    const int hours = value_of(first.substr(0, 2));
    int minutes = first.size() > 2 ? value_of(first.substr(2)) : 0;
    if (take(":")) minutes = value_of(digits());
    if (hours < 0 || hours > 14 || minutes < 0 || minutes > 59) return std::nullopt;
    return (hours * 60 + minutes) * (behind ? -60 : 60);
  }

  std::string_view rest_;
  Order order_;
};

// Other numbers are refused: 45246.76 may be a spreadsheet's days, or seconds.
std::optional<Instant> from_unix_time(std::string_view text) {
  // A spreadsheet's 1.7E+09 has lost the digits that matter.
  if (text.find_first_of("eE") != std::string_view::npos) return std::nullopt;
  const NumberReadings readings = read_number(text);
  double seconds = readings.with_point.value_or(readings.with_comma.value_or(0));
  if (seconds >= 1e12) seconds /= 1000;
  if (seconds < 1e9 || seconds >= 1e10) return std::nullopt;
  return Instant{static_cast<std::int64_t>(seconds), seconds - std::floor(seconds)};
}

std::vector<double> since_earliest(const std::vector<Instant>& instants) {
  std::vector<double> elapsed;
  elapsed.reserve(instants.size());
  const auto earliest = std::min_element(instants.begin(), instants.end());
  for (const Instant& instant : instants) {
    elapsed.push_back(static_cast<double>(instant.seconds - earliest->seconds) +
                      (instant.fraction - earliest->fraction));
  }
  return elapsed;
}

std::string_view diagnose(std::string_view text) {
  if (read_number(text).any()) return "a number of unknown unit";
  if (text.find_first_not_of("0123456789:.,") == std::string_view::npos) {
    return "a time whose date, and perhaps hour, a spreadsheet has dropped";
  }
  return "not a date with a time of day";
}

}  // namespace

TimeReadings read_timestamp(std::string_view text) {
  const std::string lower_case = to_lower(text);
  const TimeReadings readings{TimestampParser(lower_case, Order::month_first).parse(),
                              TimestampParser(lower_case, Order::day_first).parse()};
  if (readings.any()) return readings;
  const auto unix_time = from_unix_time(text);
  return {unix_time, unix_time};
}

Error not_a_timestamp(const CsvCell& cell) {
  return {COTENANT_INVALID,
          fmt::format("line {}: {} is '{}', which is {}; {}", cell.line, printable(cell.name),
                      printable(cell.text, 60), diagnose(cell.text), kFix)};
}

Result<void> Timestamps::add(const CsvCell& cell, const TimeReadings& readings) {
  if (!readings.any()) return fail(not_a_timestamp(cell));
  const std::size_t count = std::max(month_first_.size(), day_first_.size());
  const bool month_first = readings.month_first && month_first_.size() == count;
  const bool day_first = readings.day_first && day_first_.size() == count;
  if (month_first) month_first_.push_back(*readings.month_first);
  if (day_first) day_first_.push_back(*readings.day_first);
  const auto refusal = [&](std::string_view reason) {
    return Error{COTENANT_INVALID,
                 fmt::format("line {}: {} is '{}', where {}; {}", cell.line, printable(cell.name),
                             printable(cell.text, 60), reason, kFix)};
  };
  if (!month_first && !day_first) {
    return fail(refusal("day and month stand in another order than above"));
  }
  const auto span_s = [](const auto& all) { return all.back().seconds - all.front().seconds; };
  if (month_first && day_first && !doubt_ && span_s(month_first_) != span_s(day_first_)) {
    doubt_ = refusal("the day or the month could be first");
  }
  return {};
}

Result<std::vector<double>> Timestamps::elapsed_seconds() const {
  if (doubt_ && month_first_.size() == day_first_.size()) return fail(*doubt_);
  return since_earliest(month_first_.size() < day_first_.size() ? day_first_ : month_first_);
}

}  // namespace ct::formats
