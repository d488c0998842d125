// Dates and times as programs and spreadsheets write them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/result.hpp"
#include "formats/csv_numbers.hpp"

namespace ct::formats {

// Whole seconds apart from their fraction, since a double cannot hold both to 100 ns.
struct Instant {
  std::int64_t seconds = 0;
  double fraction = 0;

  bool operator<(const Instant& other) const {
    return std::pair(seconds, fraction) < std::pair(other.seconds, other.fraction);
  }
};

// What a text means with the month first and with the day first. Most forms mean the same.
struct TimeReadings {
  std::optional<Instant> month_first;
  std::optional<Instant> day_first;

  bool any() const { return month_first || day_first; }
};

TimeReadings read_timestamp(std::string_view text);

// Why a cell has no reading, and how to write it.
Error not_a_timestamp(const CsvCell& cell);

// The timestamps of one file. A date such as 01/02/2024 is read in the order that the others show,
// and refused if they leave it open and it matters.
class Timestamps {
 public:
  // `readings` are those of the cell's text.
  Result<void> add(const CsvCell& cell, const TimeReadings& readings);

  // For each that was added, the seconds since the earliest.
  Result<std::vector<double>> elapsed_seconds() const;

 private:
  // Each stops at the first text that it cannot read.
  std::vector<Instant> month_first_;
  std::vector<Instant> day_first_;
  std::optional<Error> doubt_;  // where the two first gave different gaps
};

}  // namespace ct::formats
