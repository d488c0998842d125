#include "formats/csv_reader.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "formats/csv_text.hpp"
#include "formats/number.hpp"

namespace ct::formats {
namespace {

constexpr std::size_t kMaxFooterRows = 10;

// "#N/A" in a first column is no comment.
bool is_comment(const CsvRow& row) {
  const std::string_view first = row[0];
  return first.starts_with('#') && (first == "#" || first.starts_with("# ") || row.size() == 1);
}

// As where files were joined.
bool repeats(const CsvRow& row, const CsvHeader& header) {
  return row[0] == header.names[0] && row[row.size() - 1] == header.names.back() &&
         row.cells() == header.names;
}

// A remark or a row of totals, which is no data if no data follows it.
bool is_footer(const CsvRow& row, const CsvHeader& header) {
  std::size_t column = 0;
  while (row[column].empty()) ++column;
  // A lone number or date is more likely what is left of a truncated row.
  if (row[column][0] >= '0' && row[column][0] <= '9') return false;
  if (column + 1 == row.size()) return true;
  const std::string label = name_key(row[column]);
  if (label != "total" && label != "totals" && label != "grandtotal" && label != "sum")
    return false;
  // A kernel or a tenant may have such a name. Then it has its own count, or a full row.
  const auto counts_it = [&](const std::string& name) { return name_key(name) == "n" + label; };
  const std::string heading = column < header.names.size() ? name_key(header.names[column]) : "";
  const bool full = row.size() == header.names.size() && std::ranges::count(row.cells(), "") == 0;
  if ((heading == "kernel" || heading == "tenant") &&
      (full || std::ranges::any_of(header.names, counts_it))) {
    return false;
  }
  while (++column < row.size()) {
    if (!row[column].empty() && !read_number(row[column]).any()) return false;
  }
  return true;
}

Result<bool> contains_quote(TextDecoder decoder) {
  for (std::string block; !decoder.done(); block.clear()) {
    CT_TRY(decoder.append_to(block));
    if (block.find('"') != std::string::npos) return true;
  }
  return false;
}

tl::unexpected<Error> too_long(std::size_t line) {
  return fail(COTENANT_LIMIT,
              "line {} is longer than {}; look for an open quote, or remove columns", line,
              format_bytes(kMaxCsvRowBytes));
}

}  // namespace

Result<CsvReader> CsvReader::open(const ByteSource& source, std::span<const CsvLayout> layouts) {
  CsvReader reader(source);
  CT_TRY(reader.fill_window());
  CT_ASSIGN(FoundHeader found, find_header(reader.window_, layouts));
  if (found.below.rest().empty() && !reader.decoder_.done()) return too_long(found.header.line);
  reader.position_ = reader.body_position_ = reader.window_.size() - found.below.rest().size();
  reader.line_ = reader.body_line_ = found.below.line();
  reader.numbers_ = CsvNumbers(found.header.separator);
  reader.header_ = std::move(found.header);
  return reader;
}

Result<void> CsvReader::rewind() {
  decoder_ = start_;
  window_.clear();
  position_ = 0;
  held_.clear();
  notes_.clear();
  CT_TRY(fill_window());
  position_ = std::min(body_position_, window_.size());  // the file may have shrunk
  line_ = body_line_;
  return {};
}

Result<void> CsvReader::fill_window() {
  if (decoder_.done() || unread().size() > kMaxCsvRowBytes) return {};
  window_.erase(0, position_);
  position_ = 0;
  while (!decoder_.done() && window_.size() < 2 * kMaxCsvRowBytes) {
    const std::size_t checked = window_.size();
    CT_TRY(decoder_.append_to(window_));
    if (const std::size_t zero = window_.find('\0', checked); zero != std::string::npos) {
      CsvRows before(std::string_view(window_).substr(0, zero + 1), ',', line_);
      while (!before.rest().empty()) before.skip_line();
      return fail(COTENANT_INVALID,
                  "line {}: this is not text in UTF-8, UTF-16 or Latin-1; save it as CSV",
                  before.line() - 1);
    }
  }
  return {};
}

// Passes over blank rows, comments and repeated headers.
Result<bool> CsvReader::next_line(CsvRow& row) {
  for (;;) {
    CT_TRY(fill_window());
    if (unread().empty()) return false;
    CsvRows rows(unread(), header_.separator, line_);
    CT_TRY(rows.next(row));
    const std::size_t bytes = unread().size() - rows.rest().size();
    if (bytes > kMaxCsvRowBytes) return too_long(row.line());
    position_ += bytes;
    line_ = rows.line();
    if (row.size() != 0 && !is_comment(row) && !repeats(row, header_)) return true;
  }
}

Result<bool> CsvReader::next_before_footer(CsvRow& row) {
  for (bool in_doubt = held_.empty(); in_doubt;) {
    CT_ASSIGN(const bool more, next_line(row));
    if (!more) {
      for (const CsvRow& footer : held_) {
        notes_.push_back(fmt::format("line {}: skipped '{}' as a footer", footer.line(),
                                     printable(join(footer.cells(), ","), 60)));
      }
      held_.clear();
      return false;
    }
    in_doubt = is_footer(row, header_) && held_.size() < kMaxFooterRows;
    if (!in_doubt && held_.empty()) return true;
    held_.push_back(row);
  }
  row = std::move(held_.front());
  held_.pop_front();
  return true;
}

Result<bool> CsvReader::next(CsvRow& row) {
  CT_ASSIGN(const bool more, next_before_footer(row));
  if (!more || row.size() <= header_.names.size()) return more;
  return fail(COTENANT_INVALID,
              "line {} has {} cells but the header has {}; name every column, and quote cells "
              "that contain '{}'",
              row.line(), row.size(), header_.names.size(),
              header_.separator == '\t' ? "\\t" : std::string{header_.separator});
}

Result<void> CsvReader::survey() {
  surveyed_ = true;
  if (header_.separator == ',') {
    // Only a quoted cell could then show a decimal comma.
    CT_ASSIGN(const bool has_quotes, contains_quote(start_));
    if (!has_quotes) return {};
  }
  CsvReader pass = *this;
  CT_TRY(pass.rewind());
  for (CsvRow row;;) {
    CT_ASSIGN(const bool more, pass.next(row));
    if (!more) return {};
    numbers_.survey(row);
  }
}

Result<std::optional<double>> CsvReader::number(const CsvRow& row, std::size_t column,
                                                const NumberRule& rule) {
  const NumberReadings readings = read_number(row[column]);
  if (readings.ambiguous() && !surveyed_) CT_TRY(survey());
  return numbers_.read({row[column], row.line(), column, header_.names[column]}, readings, rule);
}

}  // namespace ct::formats
