#include "formats/csv_numbers.hpp"

#include <cmath>

#include "core/text.hpp"

namespace ct::formats {
namespace {

bool is_whole(double value) { return value == std::floor(value); }

tl::unexpected<Error> refuse(const CsvCell& cell, std::string_view reason) {
  return fail(COTENANT_INVALID, "line {}: {} is '{}', {}", cell.line, printable(cell.name),
              printable(cell.text, 40), reason);
}

}  // namespace

void CsvNumbers::survey(const CsvRow& row) {
  if (marks_.size() < row.size()) marks_.resize(row.size());
  for (std::size_t column = 0; column < row.size(); ++column) {
    Marks& marks = marks_[column];
    const std::string_view text = row[column];
    if (marks.text || text.empty() || is_one_digit(text)) continue;
    const NumberReadings readings = read_number(text);
    marks.point |= !readings.with_comma;
    marks.comma |= !readings.with_point;
    if (!readings.any()) marks = {.text = true};
  }
}

// The column's own cells decide, or else those of the other columns.
CsvNumbers::Marks CsvNumbers::marks_for(std::size_t column) const {
  if (column < marks_.size() && (marks_[column].point || marks_[column].comma)) {
    return marks_[column];
  }
  Marks marks;
  for (const Marks& more : marks_) marks = {marks.point || more.point, marks.comma || more.comma};
  return marks;
}

Result<double> CsvNumbers::settle(const CsvCell& cell, const NumberReadings& readings,
                                  const NumberRule& rule) const {
  if (!readings.any()) {
    return refuse(cell, fmt::format("which is not a finite number; write digits, without a unit{}",
                                    rule.optional ? ", or leave the cell empty" : ""));
  }
  const double with_point = readings.with_point.value_or(readings.with_comma.value_or(0));
  const double with_comma = readings.with_comma.value_or(with_point);
  if (with_point == with_comma) return with_point;
  const Marks marks = marks_for(cell.column);
  const bool has_point = cell.text.find('.') != std::string_view::npos;
  // A comma-separated file has decimal points unless it shows otherwise.
  if (separator_ == ',' && !marks.comma && (has_point || rule.whole)) return with_point;
  if (rule.whole && is_whole(with_point) != is_whole(with_comma)) {
    return is_whole(with_point) ? with_point : with_comma;
  }
  if (marks.point != marks.comma) return marks.point ? with_point : with_comma;
  return refuse(cell, fmt::format("which could be {} or {}; write it without a thousands "
                                  "separator, or with a fourth decimal",
                                  with_point, with_comma));
}

Result<std::optional<double>> CsvNumbers::read(const CsvCell& cell, const NumberReadings& readings,
                                               const NumberRule& rule) const {
  if (cell.text.empty()) {
    if (rule.optional) return std::nullopt;
    return fail(COTENANT_INVALID, "line {}: {} is empty; fill it in", cell.line,
                printable(cell.name));
  }
  CT_ASSIGN(const double value, settle(cell, readings, rule));
  if (value >= rule.min && value <= rule.max && (!rule.whole || is_whole(value))) return value;
  return refuse(cell,
                fmt::format("{}; write a {}number from {:.15g} to {:.15g}",
                            value < 0 && rule.min >= 0 ? "which is negative" : "which it cannot be",
                            rule.whole ? "whole " : "", rule.min, rule.max));
}

}  // namespace ct::formats
