#include "formats/csv_rows.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "formats/encoding.hpp"

namespace ct::formats {

Result<CsvRow> CsvRows::next() {
  CsvRow row{.line = line_};
  for (std::size_t column = 0;; ++column) {
    CT_ASSIGN(std::string cell, take_cell());
    if (!cell.empty()) {
      if (column >= kMaxCsvColumns) {
        return fail(COTENANT_LIMIT, "line {} has more than {} columns; remove some", row.line,
                    kMaxCsvColumns);
      }
      row.cells.resize(column);
      row.cells.push_back(std::move(cell));
    }
    if (!rest_.starts_with(separator_)) break;
    rest_.remove_prefix(1);
  }
  skip_line();
  return row;
}

void CsvRows::skip_line() {
  rest_.remove_prefix(std::min(rest_.find_first_of("\r\n"), rest_.size()));
  if (!rest_.empty()) rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : 1);
  ++line_;
}

Result<std::string> CsvRows::take_cell() {
  while (rest_.starts_with(' ')) rest_.remove_prefix(1);
  if (rest_.starts_with("=\"")) rest_.remove_prefix(1);  // keeps a spreadsheet from reformatting
  if (!rest_.starts_with('"')) return std::string(take_plain());
  const std::size_t opened = line_;
  CT_ASSIGN(const std::string quoted, take_quoted());
  if (const std::string_view after = take_plain(); !after.empty()) {
    return fail(COTENANT_INVALID,
                "line {}: a quoted cell is followed by '{}'; close each quote at the end of its "
                "cell, and double those inside it",
                opened, printable(after, 40));
  }
  return std::string(trim_spaces(quoted));
}

Result<std::string> CsvRows::take_quoted() {
  std::string cell;
  std::size_t breaks = 0;
  for (std::size_t at = 1; at < rest_.size(); ++at) {
    const std::string_view here = rest_.substr(at);
    if (here.starts_with("\"\"")) {
      ++at;
    } else if (here[0] == '"') {
      rest_ = here.substr(1);
      line_ += breaks;
      return cell;
    } else if (here[0] == '\n' || (here[0] == '\r' && !here.starts_with("\r\n"))) {
      ++breaks;
    }
    cell += here[0];
  }
  return fail(COTENANT_INVALID, "line {}: a quote is never closed; close or remove it", line_);
}

std::string_view CsvRows::take_plain() {
  const auto ends_cell = [&](char c) { return c == separator_ || c == '\n' || c == '\r'; };
  const std::string_view cell(rest_.begin(), std::find_if(rest_.begin(), rest_.end(), ends_cell));
  rest_.remove_prefix(cell.size());
  return trim_spaces(cell);
}

}  // namespace ct::formats
