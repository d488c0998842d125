// The one CSV reader. Files as people and spreadsheets save them read like clean ones; where that
// would take a guess, the error names the line. docs/files.md lists the forms. It goes row by row,
// in a few MiB whatever the file's size; csv.hpp holds a small file whole.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/result.hpp"
#include "formats/csv_header.hpp"
#include "formats/csv_numbers.hpp"
#include "formats/csv_rows.hpp"
#include "formats/encoding.hpp"

namespace ct::formats {

inline constexpr std::size_t kMaxCsvRowBytes = std::size_t{1} << 20U;

class CsvReader {
 public:
  static Result<CsvReader> open(const ByteSource& source, std::span<const CsvLayout> layouts);

  const CsvHeader& header() const { return header_; }
  std::uint64_t bytes_read() const { return decoder_.bytes_read(); }

  // The next row of data, or false at the end.
  Result<bool> next(CsvRow& row);

  // Empty only under NumberRule::optional. The first ambiguous cell costs a pass over the file.
  Result<std::optional<double>> number(const CsvRow& row, std::size_t column,
                                       const NumberRule& rule);

  // Returns to the first row, and keeps what it knows of the decimal marks.
  Result<void> rewind();

  // What was passed over that a user may have meant as data. Complete at the end.
  const std::vector<std::string>& notes() const { return notes_; }

 private:
  explicit CsvReader(const ByteSource& source) : start_(source), decoder_(source) {}

  std::string_view unread() const { return std::string_view(window_).substr(position_); }
  Result<void> fill_window();
  Result<bool> next_line(CsvRow& row);
  Result<bool> next_before_footer(CsvRow& row);
  Result<void> survey();

  TextDecoder start_;
  TextDecoder decoder_;
  std::string window_;  // holds a whole row from `position_` on
  std::size_t position_ = 0;
  std::size_t line_ = 1;

  CsvHeader header_;
  std::size_t body_position_ = 0;  // in the first window
  std::size_t body_line_ = 1;

  std::deque<CsvRow> held_;  // looked like a footer, but data followed
  CsvNumbers numbers_;
  bool surveyed_ = false;
  std::vector<std::string> notes_;
};

}  // namespace ct::formats
