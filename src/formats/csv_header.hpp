// Finds a CSV file's header, and with it the separator.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/result.hpp"
#include "formats/csv_rows.hpp"

namespace ct::formats {

// The columns that one kind of table must have. Names match whatever their case and punctuation.
using CsvLayout = std::vector<std::string_view>;

struct CsvHeader {
  std::vector<std::string> names;  // as written
  std::size_t line = 0;
  std::size_t layout = 0;  // the index of the one that it has
  char separator = ',';

  bool has(std::string_view name) const;

  // Empty if there is none; an error if there are two.
  Result<std::optional<std::size_t>> find(std::string_view name) const;
  Result<std::size_t> require(std::string_view name) const;
};

struct FoundHeader {
  CsvHeader header;
  CsvRows below;
};

// The first row that has all the columns of one of `layouts`.
Result<FoundHeader> find_header(std::string_view text, std::span<const CsvLayout> layouts);

}  // namespace ct::formats
