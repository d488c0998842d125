#include "formats/csv.hpp"

#include "core/text.hpp"
#include "formats/csv_reader.hpp"

namespace ct::formats {

Result<CsvTable> CsvTable::parse(std::string_view bytes, std::span<const CsvLayout> layouts) {
  if (bytes.size() > kMaxCsvBytes) {
    return fail(COTENANT_LIMIT, "a CSV file has at most {}; split it", format_bytes(kMaxCsvBytes));
  }
  CT_ASSIGN(CsvReader reader, CsvReader::open(source_of(bytes), layouts));
  CsvTable table;
  table.header_ = reader.header();
  table.numbers_ = CsvNumbers(table.header_.separator);
  for (CsvRow row;;) {
    CT_ASSIGN(const bool more, reader.next(row));
    if (!more) break;
    CT_TRY(table.append(row));
  }
  table.notes_ = reader.notes();
  return table;
}

Result<void> CsvTable::append(const CsvRow& row) {
  if (rows_.size() == kMaxCsvRows) {
    return fail(COTENANT_LIMIT, "a CSV file has at most {} rows; split it", kMaxCsvRows);
  }
  rows_.push_back({static_cast<std::uint32_t>(row.line()),
                   static_cast<std::uint32_t>(cell_starts_.size() - 1),
                   static_cast<std::uint32_t>(row.size())});
  for (std::size_t column = 0; column < row.size(); ++column) {
    cell_text_ += row[column];
    cell_starts_.push_back(static_cast<std::uint32_t>(cell_text_.size()));
  }
  numbers_.survey(row);
  return {};
}

std::string_view CsvTable::cell(std::size_t row, std::size_t column) const {
  if (column >= rows_[row].cells) return {};
  const std::size_t index = rows_[row].first_cell + column;
  return std::string_view(cell_text_)
      .substr(cell_starts_[index], cell_starts_[index + 1] - cell_starts_[index]);
}

Result<std::vector<std::string_view>> CsvTable::cells(std::string_view name) const {
  CT_ASSIGN(const std::size_t column, header_.require(name));
  std::vector<std::string_view> values(rows());
  for (std::size_t row = 0; row < rows(); ++row) values[row] = cell(row, column);
  return values;
}

Result<std::vector<std::string_view>> CsvTable::texts(std::string_view name) const {
  CT_ASSIGN(std::vector<std::string_view> values, cells(name));
  for (std::size_t row = 0; row < rows(); ++row) {
    if (values[row].empty()) {
      return fail(COTENANT_INVALID, "line {}: {} is empty; fill it in", line(row), name);
    }
  }
  return values;
}

Result<Numbers> CsvTable::numbers(std::string_view name, const NumberRule& rule) const {
  Numbers values(rows());
  if (rule.optional && !has(name)) return values;
  CT_ASSIGN(const std::size_t column, header_.require(name));
  for (std::size_t row = 0; row < rows(); ++row) {
    const std::string_view text = cell(row, column);
    CT_ASSIGN(values[row], numbers_.read({text, line(row), column, name}, read_number(text), rule));
  }
  return values;
}

}  // namespace ct::formats
