// A small CSV file, held whole and read by column. csv_reader.hpp does the reading.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/result.hpp"
#include "formats/csv_header.hpp"
#include "formats/csv_numbers.hpp"

namespace ct::formats {

inline constexpr std::size_t kMaxCsvBytes = std::size_t{64} << 20U;
inline constexpr std::size_t kMaxCsvRows = 1'000'000;

// One for each row; empty only under NumberRule::optional.
using Numbers = std::vector<std::optional<double>>;

class CsvTable {
 public:
  // The header is the first row that has all the columns of one of `layouts`.
  static Result<CsvTable> parse(std::string_view bytes, std::span<const CsvLayout> layouts);

  // The index of the layout that it has.
  std::size_t layout() const { return header_.layout; }

  // As written.
  const std::vector<std::string>& header() const { return header_.names; }
  bool has(std::string_view name) const { return header_.has(name); }

  std::size_t rows() const { return rows_.size(); }
  std::size_t line(std::size_t row) const { return rows_[row].line; }

  // What was passed over that a user may have meant as data.
  const std::vector<std::string>& notes() const { return notes_; }

  // The views last until the table moves or ends.
  Result<std::vector<std::string_view>> cells(std::string_view name) const;

  // The same, where no cell may be empty.
  Result<std::vector<std::string_view>> texts(std::string_view name) const;

  Result<Numbers> numbers(std::string_view name, const NumberRule& rule) const;

 private:
  struct Row {
    std::uint32_t line;
    std::uint32_t first_cell;
    std::uint32_t cells;
  };

  Result<void> append(const CsvRow& row);
  std::string_view cell(std::size_t row, std::size_t column) const;

  CsvHeader header_;
  CsvNumbers numbers_;
  std::vector<Row> rows_;
  std::string cell_text_;                      // all cells, end to end
  std::vector<std::uint32_t> cell_starts_{0};  // in `cell_text_`, and then its end
  std::vector<std::string> notes_;
};

}  // namespace ct::formats
