// Names in CSV files: how they are matched, and how they are written.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace ct::formats {

inline constexpr std::size_t kMaxCsvNameBytes = 256;

// Makes "Arrival (s)" and "arrival_s" the same.
std::string name_key(std::string_view name);

// Quoted if need be, and behind an apostrophe if a spreadsheet would take it for a formula.
std::string text_cell(std::string_view text);

// A cell's text without the apostrophe that text_cell adds.
std::string_view unguarded(std::string_view cell);

}  // namespace ct::formats
