#include "formats/skipped_rows.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace ct::formats {
namespace {

constexpr std::size_t kMaxLinesNamed = 10;

std::string in_brackets(std::string_view detail) {
  return detail.empty() ? "" : fmt::format(" ({})", detail);
}

}  // namespace

Result<void> SkippedRows::add(std::size_t line, std::string_view reason, std::string_view detail) {
  if (strict_) {
    return fail(COTENANT_INVALID, "line {}: {}{}; mend the row, or leave out --strict to skip it",
                line, reason, in_brackets(detail));
  }
  pass_over(line, reason, detail);
  return {};
}

void SkippedRows::pass_over(std::size_t line, std::string_view reason, std::string_view detail) {
  auto kind = std::ranges::find(kinds_, reason, &Kind::reason);
  if (kind == kinds_.end()) kind = kinds_.insert(kind, {std::string(reason), std::string(detail)});
  if (kind->count++ < kMaxLinesNamed) kind->lines.push_back(std::to_string(line));
}

std::size_t SkippedRows::count() const {
  std::size_t total = 0;
  for (const Kind& kind : kinds_) total += kind.count;
  return total;
}

std::vector<std::string> SkippedRows::notes() const {
  std::vector<std::string> notes;
  for (const Kind& kind : kinds_) {
    const std::string_view plural = kind.count == 1 ? "" : "s";
    const std::size_t more = kind.count - kind.lines.size();
    notes.push_back(fmt::format("skipped {} row{} where {}: line{} {}{}{}", kind.count, plural,
                                kind.reason, plural, join(kind.lines, ", "),
                                more == 0 ? "" : fmt::format(" and {} more", more),
                                in_brackets(kind.detail)));
  }
  return notes;
}

Error SkippedRows::nothing_left() const {
  if (kinds_.empty()) return {COTENANT_INVALID, "there are no rows of jobs; add one for each job"};
  return {COTENANT_INVALID, "no row makes a job; " + join(notes(), "; ")};
}

}  // namespace ct::formats
