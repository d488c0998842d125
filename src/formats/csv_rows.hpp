// Splits text into rows of cells. csv.hpp is the reader to use.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "core/result.hpp"

namespace ct::formats {

inline constexpr std::size_t kMaxCsvColumns = 4096;

struct CsvRow {
  std::size_t line = 0;            // on which it starts, from 1
  std::vector<std::string> cells;  // unquoted and trimmed, without the empty ones at the end
};

// A position in a text, which it does not own. A copy reads on by itself.
class CsvRows {
 public:
  CsvRows(std::string_view text, char separator) : rest_(text), separator_(separator) {}

  bool done() const { return rest_.empty(); }
  char separator() const { return separator_; }

  // Lines end in LF, CRLF or CR.
  Result<CsvRow> next();
  void skip_line();

 private:
  Result<std::string> take_cell();
  Result<std::string> take_quoted();
  std::string_view take_plain();

  std::string_view rest_;
  char separator_;
  std::size_t line_ = 1;
};

}  // namespace ct::formats
