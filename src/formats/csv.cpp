#include "formats/csv.hpp"

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "formats/encoding.hpp"
#include "formats/number.hpp"

namespace ct::formats {
namespace {

constexpr std::size_t kMaxLinesAboveHeader = 100;
constexpr std::size_t kMaxFooterRows = 10;

// Makes "Arrival (s)" and "arrival_s" the same.
std::string key_of(std::string_view name) {
  std::string key = to_lower(trim_spaces(name));
  for (std::size_t at = 0; (at = key.find("\u00A0", at)) != std::string::npos;) {
    key.replace(at, 2, "  ");
  }
  std::erase_if(key, [](char c) {
    return std::string_view(" \t\r\n_-.()[]#*:").find(c) != std::string_view::npos;
  });
  return key;
}

std::vector<std::string> keys_of(const CsvRow& row) {
  std::vector<std::string> keys(row.cells.size());
  std::transform(row.cells.begin(), row.cells.end(), keys.begin(), key_of);
  return keys;
}

std::string describe(const CsvLayout& layout) {
  return join(std::vector<std::string>(layout.begin(), layout.end()), ",");
}

// A row that might be the header.
struct Candidate {
  CsvRow row;
  CsvRows below;
  std::size_t layout = 0;
  std::size_t found = 0;
  std::vector<std::string> missing;
};

Candidate judge(const CsvRow& row, const CsvRows& below, std::span<const CsvLayout> layouts,
                std::size_t layout) {
  Candidate candidate{row, below, layout};
  const std::vector<std::string> keys = keys_of(row);
  for (const std::string_view name : layouts[layout]) {
    if (std::find(keys.begin(), keys.end(), key_of(name)) == keys.end()) {
      candidate.missing.emplace_back(name);
    } else {
      ++candidate.found;
    }
  }
  return candidate;
}

// The separators to try: the one that a first line such as "sep=;" states, else the usual ones.
std::string separators_of(std::string_view text) {
  if (text.starts_with('"')) text.remove_prefix(1);
  if (text.size() > 4 && to_lower(text.substr(0, 4)) == "sep=") return {text[4]};
  return ",;\t|";
}

// The separator is whichever one yields a header, so titles and data cannot mislead.
Result<Candidate> find_header(std::string_view text, std::span<const CsvLayout> layouts) {
  if (trim_spaces(text).empty()) {
    return fail(COTENANT_INVALID, "the file is empty; begin it with {}", describe(layouts[0]));
  }
  std::optional<Candidate> best;
  for (const char separator : separators_of(text)) {
    CsvRows position(text, separator);
    // Line by line, so that a stray quote in a title does not swallow the header.
    for (std::size_t i = 0; i <= kMaxLinesAboveHeader && !position.done(); ++i) {
      CsvRows below = position;
      const auto row = below.next();
      position.skip_line();
      for (std::size_t layout = 0; row && layout < layouts.size(); ++layout) {
        Candidate candidate = judge(*row, below, layouts, layout);
        if (candidate.missing.empty()) return candidate;
        if (candidate.found > (best ? best->found : 0)) best = std::move(candidate);
      }
    }
  }
  if (best) {
    return fail(COTENANT_INVALID, "line {}: the header '{}' has no column {}; it needs {}",
                best->row.line, printable(join(best->row.cells, ","), 120),
                join(best->missing, " or "), describe(layouts[best->layout]));
  }
  std::vector<std::string> headers(layouts.size());
  std::transform(layouts.begin(), layouts.end(), headers.begin(), describe);
  return fail(COTENANT_INVALID, "there is no header in the first {} lines; add the line {}",
              kMaxLinesAboveHeader, join(headers, " or "));
}

// "#N/A" in a first column is no comment.
bool is_comment(const CsvRow& row) {
  const std::string& first = row.cells[0];
  return first == "#" || first.starts_with("# ") ||
         (first.starts_with('#') && row.cells.size() == 1);
}

// A remark or a row of totals, which is no data if no data follows it.
bool is_footer(const CsvRow& row) {
  std::vector<std::string_view> filled(row.cells.begin(), row.cells.end());
  std::erase(filled, "");
  // A lone number or date is more likely what is left of a truncated row.
  if (filled.size() == 1) return filled[0][0] < '0' || filled[0][0] > '9';
  const std::string label = key_of(filled[0]);
  const auto is_number = [](std::string_view cell) { return read_number(cell).any(); };
  return (label == "total" || label == "totals" || label == "grandtotal" || label == "sum") &&
         std::all_of(filled.begin() + 1, filled.end(), is_number);
}

bool is_whole(double value) { return value == std::floor(value); }

Result<double> check(double value, const NumberRule& rule) {
  if (value >= rule.min && value <= rule.max && (!rule.whole || is_whole(value))) return value;
  return fail(COTENANT_INVALID, "{}; write a {}number from {:.15g} to {:.15g}",
              value < 0 && rule.min >= 0 ? "which is negative" : "which it cannot be",
              rule.whole ? "whole " : "", rule.min, rule.max);
}

}  // namespace

Result<CsvTable> CsvTable::parse(std::string_view bytes, std::span<const CsvLayout> layouts) {
  if (bytes.size() > kMaxCsvBytes) {
    return fail(COTENANT_LIMIT, "a CSV file has at most {}; split it", format_bytes(kMaxCsvBytes));
  }
  CT_ASSIGN(const std::string text, decode_text(bytes));
  CT_ASSIGN(Candidate header, find_header(text, layouts));
  CsvTable table;
  table.layout_ = header.layout;
  table.separator_ = header.below.separator();
  table.header_ = std::move(header.row);
  CT_TRY(table.read_body(header.below));
  return table;
}

Result<void> CsvTable::read_body(CsvRows& source) {
  std::vector<CsvRow> footer;
  while (!source.done()) {
    CT_ASSIGN(CsvRow row, source.next());
    // A header repeats where files were joined.
    if (row.cells.empty() || is_comment(row) || row.cells == header_.cells) continue;
    const bool may_be_footer = is_footer(row) && footer.size() < kMaxFooterRows;
    footer.push_back(std::move(row));
    if (may_be_footer) continue;
    for (const CsvRow& data : footer) CT_TRY(append(data));
    footer.clear();
  }
  for (const CsvRow& row : footer) {
    notes_.push_back(fmt::format("line {}: skipped '{}' as a footer", row.line,
                                 printable(join(row.cells, ","), 60)));
  }
  return {};
}

Result<void> CsvTable::append(const CsvRow& row) {
  if (rows_.size() == kMaxCsvRows) {
    return fail(COTENANT_LIMIT, "a CSV file has at most {} rows; split it", kMaxCsvRows);
  }
  if (row.cells.size() > header_.cells.size()) {
    return fail(COTENANT_INVALID,
                "line {} has {} cells but the header has {}; name every column, and quote cells "
                "that contain '{}'",
                row.line, row.cells.size(), header_.cells.size(),
                separator_ == '\t' ? "\\t" : std::string{separator_});
  }
  rows_.push_back({static_cast<std::uint32_t>(row.line),
                   static_cast<std::uint32_t>(cell_starts_.size() - 1),
                   static_cast<std::uint32_t>(row.cells.size())});
  for (const std::string& text : row.cells) {
    cell_text_ += text;
    cell_starts_.push_back(static_cast<std::uint32_t>(cell_text_.size()));
  }
  return {};
}

std::string_view CsvTable::cell(std::size_t row, std::size_t column) const {
  if (column >= rows_[row].cells) return {};
  const std::size_t index = rows_[row].first_cell + column;
  return std::string_view(cell_text_)
      .substr(cell_starts_[index], cell_starts_[index + 1] - cell_starts_[index]);
}

bool CsvTable::has(std::string_view name) const {
  const std::vector<std::string> keys = keys_of(header_);
  return std::find(keys.begin(), keys.end(), key_of(name)) != keys.end();
}

Result<std::optional<std::size_t>> CsvTable::find_column(std::string_view name,
                                                         bool optional) const {
  const std::vector<std::string> keys = keys_of(header_);
  const std::string key = key_of(name);
  const auto found = std::find(keys.begin(), keys.end(), key);
  if (found == keys.end()) {
    if (optional) return std::nullopt;
    return fail(COTENANT_INVALID, "line {}: the header has no column {}; add it", header_.line,
                name);
  }
  if (std::find(found + 1, keys.end(), key) != keys.end()) {
    return fail(COTENANT_INVALID, "line {}: two columns are named {}; remove one", header_.line,
                name);
  }
  return static_cast<std::size_t>(found - keys.begin());
}

Result<std::vector<std::string_view>> CsvTable::texts(std::string_view name) const {
  CT_ASSIGN(const auto column, find_column(name, false));
  std::vector<std::string_view> values(rows());
  for (std::size_t row = 0; row < rows(); ++row) {
    values[row] = cell(row, column.value_or(0));
    if (values[row].empty()) {
      return fail(COTENANT_INVALID, "line {}: {} is empty; fill it in", line(row), name);
    }
  }
  return values;
}

// A column with any text in it tells nothing.
CsvTable::Marks CsvTable::marks_in(std::size_t column) const {
  Marks marks;
  for (std::size_t row = 0; row < rows(); ++row) {
    if (cell(row, column).empty()) continue;
    const NumberReadings readings = read_number(cell(row, column));
    if (!readings.any()) return {};
    marks.point |= !readings.with_comma;
    marks.comma |= !readings.with_point;
  }
  return marks;
}

// The column's own cells decide, or else those of the other columns.
CsvTable::Marks CsvTable::marks_for(std::size_t column) const {
  Marks marks = marks_in(column);
  if (marks.point || marks.comma) return marks;
  for (std::size_t other = 0; other < header_.cells.size(); ++other) {
    const Marks more = marks_in(other);
    marks = {marks.point || more.point, marks.comma || more.comma};
  }
  return marks;
}

// The error continues "line 3: groups is 'x', ".
Result<double> CsvTable::number(std::string_view text, std::size_t column, const NumberRule& rule,
                                std::optional<Marks>& marks) const {
  const NumberReadings readings = read_number(text);
  if (!readings.any()) {
    return fail(COTENANT_INVALID, "which is not a finite number; write digits, without a unit");
  }
  const double with_point = readings.with_point.value_or(readings.with_comma.value_or(0));
  const double with_comma = readings.with_comma.value_or(with_point);
  if (with_point == with_comma) return with_point;
  if (!marks) marks = marks_for(column);
  const bool has_point = text.find('.') != std::string_view::npos;
  // A comma-separated file has decimal points unless it shows otherwise.
  if (separator_ == ',' && !marks->comma && (has_point || rule.whole)) return with_point;
  if (rule.whole && is_whole(with_point) != is_whole(with_comma)) {
    return is_whole(with_point) ? with_point : with_comma;
  }
  if (marks->point != marks->comma) return marks->point ? with_point : with_comma;
  return fail(COTENANT_INVALID,
              "which could be {} or {}; write it without a thousands separator, or with a fourth "
              "decimal",
              with_point, with_comma);
}

Result<Numbers> CsvTable::numbers(std::string_view name, const NumberRule& rule) const {
  CT_ASSIGN(const auto column, find_column(name, rule.optional));
  Numbers values(rows());
  if (!column) return values;
  std::optional<Marks> marks;  // few files need the search
  for (std::size_t row = 0; row < rows(); ++row) {
    const std::string_view text = cell(row, *column);
    if (text.empty()) {
      if (rule.optional) continue;
      return fail(COTENANT_INVALID, "line {}: {} is empty; fill it in", line(row), name);
    }
    const auto value =
        number(text, *column, rule, marks).and_then([&](double read) { return check(read, rule); });
    if (!value) {
      return fail(COTENANT_INVALID, "line {}: {} is '{}', {}", line(row), name, printable(text, 40),
                  value.error().message);
    }
    values[row] = *value;
  }
  return values;
}

}  // namespace ct::formats
