// Dates and times as programs and spreadsheets write them.
#pragma once

#include <string_view>
#include <vector>

#include "core/result.hpp"
#include "formats/csv.hpp"

namespace ct::formats {

// For each row, the seconds since the column's earliest time. A date such as 01/02/2024 is read in
// the order that the other rows show, and refused if they leave it open and it matters.
Result<std::vector<double>> read_elapsed_seconds(const CsvTable& table, std::string_view column);

}  // namespace ct::formats
