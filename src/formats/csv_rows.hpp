// Splits text into rows of cells. csv_reader.hpp is the reader to use.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/result.hpp"

namespace ct::formats {

inline constexpr std::size_t kMaxCsvColumns = 4096;

// Cells are unquoted and trimmed. Reading into a row again reuses its memory.
class CsvRow {
 public:
  // On which it starts, from 1.
  std::size_t line() const { return line_; }

  // Without the empty cells at the end.
  std::size_t size() const { return cells_.size(); }

  // Empty beyond the end.
  std::string_view operator[](std::size_t column) const {
    if (column >= cells_.size()) return {};
    return {text_.data() + cells_[column].start, cells_[column].size};
  }

  std::vector<std::string> cells() const;

 private:
  friend class CsvRows;

  struct Cell {
    std::uint32_t start = 0;  // in `text_`
    std::uint32_t size = 0;
  };

  void undouble_quotes(Cell& cell);

  std::size_t line_ = 0;
  std::string text_;
  std::vector<Cell> cells_;
};

// A position in a text of under 4 GiB, which it does not own. A copy reads on by itself.
class CsvRows {
 public:
  CsvRows(std::string_view text, char separator, std::size_t line = 1)
      : rest_(text), separator_(separator), line_(line) {}

  std::string_view rest() const { return rest_; }
  char separator() const { return separator_; }
  std::size_t line() const { return line_; }

  // Lines end in LF, CRLF or CR.
  Result<void> next(CsvRow& row);
  void skip_line();

 private:
  bool at_quote();
  Result<std::string_view> take_quoted();
  std::string_view take_plain();

  std::string_view rest_;
  char separator_;
  std::size_t line_;
};

}  // namespace ct::formats
