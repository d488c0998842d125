#include "formats/csv_header.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "formats/csv_text.hpp"
#include "formats/encoding.hpp"

namespace ct::formats {
namespace {

constexpr std::size_t kMaxLinesAboveHeader = 100;

std::string describe(const CsvLayout& layout) {
  return printable(join(std::vector<std::string>(layout.begin(), layout.end()), ","), 2000);
}

std::vector<std::string> missing_from(const CsvHeader& header, const CsvLayout& layout) {
  std::vector<std::string> missing;
  for (const std::string_view name : layout) {
    if (!header.has(name)) missing.push_back(printable(name));
  }
  return missing;
}

// The separators to try: the one that a first line such as "sep=;" states, else the usual ones.
std::string separators_of(std::string_view text) {
  if (text.starts_with('"')) text.remove_prefix(1);
  if (text.size() > 4 && to_lower(text.substr(0, 4)) == "sep=") {
    // Any other byte could be a line's end, or a part of a character.
    const char stated = text[4];
    if (stated == '\t' || (stated >= ' ' && stated <= '~' && stated != '"')) return {stated};
  }
  return ",;\t|";
}

}  // namespace

bool CsvHeader::has(std::string_view name) const {
  const std::string key = name_key(name);
  return std::any_of(names.begin(), names.end(),
                     [&](const std::string& written) { return name_key(written) == key; });
}

Result<std::optional<std::size_t>> CsvHeader::find(std::string_view name) const {
  const std::string key = name_key(name);
  std::optional<std::size_t> found;
  for (std::size_t column = 0; column < names.size(); ++column) {
    if (name_key(names[column]) != key) continue;
    if (found) {
      return fail(COTENANT_INVALID, "line {}: two columns are named {}; remove one", line,
                  printable(name));
    }
    found = column;
  }
  return found;
}

Result<std::size_t> CsvHeader::require(std::string_view name) const {
  CT_ASSIGN(const auto column, find(name));
  if (column) return *column;
  return fail(COTENANT_INVALID, "line {}: the header has no column {}; add it", line,
              printable(name));
}

// The separator is whichever one yields a header, so titles and data cannot mislead.
Result<FoundHeader> find_header(std::string_view text, std::span<const CsvLayout> layouts) {
  if (trim_spaces(text).empty()) {
    return fail(COTENANT_INVALID, "the file is empty; begin it with {}", describe(layouts[0]));
  }
  CsvHeader best;
  std::size_t most_found = 0;
  CsvRow row;
  for (const char separator : separators_of(text)) {
    CsvRows position(text, separator);
    // Line by line, so that a stray quote in a title does not swallow the header.
    for (std::size_t i = 0; i <= kMaxLinesAboveHeader && !position.rest().empty(); ++i) {
      CsvRows below = position;
      position.skip_line();
      if (!below.next(row)) continue;
      CsvHeader header{.names = row.cells(), .line = row.line(), .separator = separator};
      for (; header.layout < layouts.size(); ++header.layout) {
        const CsvLayout& layout = layouts[header.layout];
        const std::size_t found = layout.size() - missing_from(header, layout).size();
        if (found == layout.size()) return FoundHeader{std::move(header), below};
        if (found > most_found) best = header;
        most_found = std::max(most_found, found);
      }
    }
  }
  if (most_found != 0) {
    const CsvLayout& layout = layouts[best.layout];
    return fail(COTENANT_INVALID, "line {}: the header '{}' has no column {}; it needs {}",
                best.line, printable(join(best.names, ","), 120),
                join(missing_from(best, layout), " or "), describe(layout));
  }
  std::vector<std::string> headers(layouts.size());
  std::transform(layouts.begin(), layouts.end(), headers.begin(), describe);
  return fail(COTENANT_INVALID,
              "there is no header in the first {} lines; add the line {}, with at most {} columns",
              kMaxLinesAboveHeader, join(headers, " or "), kMaxCsvColumns);
}

}  // namespace ct::formats
