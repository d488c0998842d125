// Turns a CSV file's cells into numbers, settling "1,234" by the rest of the file.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "core/result.hpp"
#include "formats/csv_rows.hpp"
#include "formats/number.hpp"

namespace ct::formats {

struct NumberRule {
  double min = 0;
  double max = 1e15;
  bool whole = false;
  bool optional = false;  // the column may be absent, and its cells empty
};

struct CsvCell {
  std::string_view text;
  std::size_t line = 0;
  std::size_t column = 0;
  std::string_view name;  // of the column
};

class CsvNumbers {
 public:
  explicit CsvNumbers(char separator = ',') : separator_(separator) {}

  // Every row must have been surveyed before an ambiguous cell is read.
  void survey(const CsvRow& row);

  // `readings` are those of the cell's text. Empty only under NumberRule::optional.
  Result<std::optional<double>> read(const CsvCell& cell, const NumberReadings& readings,
                                     const NumberRule& rule) const;

 private:
  // Which decimal marks some cells can only be read with.
  struct Marks {
    bool point = false;
    bool comma = false;
    bool text = false;  // a column with any text in it tells nothing
  };

  Marks marks_for(std::size_t column) const;
  Result<double> settle(const CsvCell& cell, const NumberReadings& readings,
                        const NumberRule& rule) const;

  char separator_;
  std::vector<Marks> marks_;  // by column
};

}  // namespace ct::formats
