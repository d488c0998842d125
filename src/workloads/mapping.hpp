// Which columns of a CSV file make which field of a job.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/result.hpp"

namespace ct::workloads {

enum class Field : std::uint8_t {
  id,
  tenant,
  kernel,
  application,
  arrival,
  start,
  end,
  duration,
  deadline,
  cancel,
  groups,
  processors,
  replicas,
  priority,
};
inline constexpr std::array<std::string_view, 14> kFieldNames = {
    "id",         "tenant",     "kernel",   "application", "arrival_s",  "start_s",  "end_s",
    "duration_s", "deadline_s", "cancel_s", "groups",      "processors", "replicas", "priority"};

constexpr std::string_view name_of(Field field) {
  return kFieldNames[static_cast<std::size_t>(field)];
}
constexpr bool is_text(Field field) { return field < Field::arrival; }
constexpr bool is_instant(Field field) { return field >= Field::arrival && field <= Field::end; }
constexpr bool is_time(Field field) { return field >= Field::arrival && field <= Field::cancel; }

// Apart, so that 3 ms are 3 / 1000 s, which 3 * 0.001 need not be.
struct Scale {
  double times = 1;
  double over = 1;

  double of(double value) const { return value * times / over; }
};

struct Source {
  std::vector<std::string> columns;  // their sum
  std::optional<Scale> scale;
  std::string fallback;  // for an empty cell, or for every row if there is no column

  bool is_given() const { return !columns.empty() || !fallback.empty(); }
};

class Mapping {
 public:
  // Each of `maps` is FIELD=COLUMN[+COLUMN...][*FACTOR|/DIVISOR][:UNIT], and each of `defaults`
  // FIELD=VALUE.
  static Result<Mapping> parse(std::span<const std::string> maps,
                               std::span<const std::string> defaults);

  Source& operator[](Field field) { return sources_[static_cast<std::size_t>(field)]; }
  const Source& operator[](Field field) const { return sources_[static_cast<std::size_t>(field)]; }

  // All that are named.
  std::vector<std::string_view> columns() const;

 private:
  std::array<Source, kFieldNames.size()> sources_;
};

// The unit that ends a name such as "runtime_ms" or "Elapsed (hours)", unless that is seconds.
std::optional<Scale> unit_in_name(std::string_view column);

}  // namespace ct::workloads
