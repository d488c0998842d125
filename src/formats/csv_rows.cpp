#include "formats/csv_rows.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "formats/encoding.hpp"

namespace ct::formats {
namespace {

bool may_be_space(unsigned char byte) { return byte <= ' ' || byte >= 0x80; }

}  // namespace

std::vector<std::string> CsvRow::cells() const {
  std::vector<std::string> all(size());
  for (std::size_t column = 0; column < size(); ++column) all[column] = (*this)[column];
  return all;
}

void CsvRow::undouble_quotes(Cell& cell) {
  std::uint32_t kept = 0;
  for (std::uint32_t at = 0; at < cell.size; ++at) {
    const char letter = text_[cell.start + at];
    text_[cell.start + kept++] = letter;
    if (letter == '"') ++at;
  }
  cell.size = kept;
}

inline bool CsvRows::at_quote() {
  while (rest_.starts_with(' ')) rest_.remove_prefix(1);
  // This keeps a spreadsheet from reformatting a cell.
  if (rest_.starts_with('=') && rest_.starts_with("=\"")) rest_.remove_prefix(1);
  return rest_.starts_with('"');
}

inline std::string_view CsvRows::take_plain() {
  std::size_t size = 0;
  for (const char c : rest_) {
    if (c == separator_ || c == '\n' || c == '\r') break;
    ++size;
  }
  const std::string_view cell(rest_.data(), size);
  rest_.remove_prefix(size);
  const bool padded = size != 0 && (may_be_space(cell.front()) || may_be_space(cell.back()));
  return padded ? trim_spaces(cell) : cell;
}

Result<void> CsvRows::next(CsvRow& row) {
  const char* start = rest_.data();
  row.line_ = line_;
  row.cells_.clear();
  std::vector<std::size_t> with_quotes;
  for (std::size_t column = 0;; ++column) {
    std::string_view cell;
    if (at_quote()) {
      CT_ASSIGN(cell, take_quoted());
      if (cell.find('"') != std::string_view::npos) with_quotes.push_back(column);
    } else {
      cell = take_plain();
    }
    if (!cell.empty()) {
      if (column >= kMaxCsvColumns) {
        return fail(COTENANT_LIMIT, "line {} has more than {} columns; remove some", row.line_,
                    kMaxCsvColumns);
      }
      if (row.cells_.size() < column) row.cells_.resize(column);
      row.cells_.push_back({static_cast<std::uint32_t>(cell.data() - start),
                            static_cast<std::uint32_t>(cell.size())});
    }
    if (!rest_.starts_with(separator_)) break;
    rest_.remove_prefix(1);
  }
  row.text_.assign(start, rest_.data());
  for (const std::size_t column : with_quotes) row.undouble_quotes(row.cells_[column]);
  skip_line();
  return {};
}

void CsvRows::skip_line() {
  rest_.remove_prefix(std::min(rest_.find_first_of("\r\n"), rest_.size()));
  if (!rest_.empty()) rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : 1);
  ++line_;
}

// The quotes inside it are still doubled.
Result<std::string_view> CsvRows::take_quoted() {
  const std::size_t opened = line_;
  for (std::size_t at = 1; at < rest_.size(); ++at) {
    const std::string_view here = rest_.substr(at);
    if (here.starts_with("\"\"")) {
      ++at;
    } else if (here[0] == '"') {
      const std::string_view cell = trim_spaces(rest_.substr(1, at - 1));
      rest_ = here.substr(1);
      const std::string_view after = take_plain();
      if (after.empty()) return cell;
      return fail(COTENANT_INVALID,
                  "line {}: a quoted cell is followed by '{}'; close each quote at the end of its "
                  "cell, and double those inside it",
                  opened, printable(after, 40));
    } else if (here[0] == '\n' || (here[0] == '\r' && !here.starts_with("\r\n"))) {
      ++line_;
    }
  }
  return fail(COTENANT_INVALID, "line {}: a quote is never closed; close or remove it", opened);
}

}  // namespace ct::formats
