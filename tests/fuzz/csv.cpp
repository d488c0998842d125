// A CSV file reads the same whole as row by row, and its numbers keep to their rule.
#include "formats/csv.hpp"
#include "formats/csv_reader.hpp"
#include "fuzz.hpp"

using namespace ct;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view bytes = fuzz::text_of(data, size);
  const std::vector<formats::CsvLayout> layouts = {{"a", "b"}, {"kernel", "b"}};
  const auto table = formats::CsvTable::parse(bytes, layouts);
  if (!fuzz::accepted(table)) return 0;
  fuzz::check_notes(table->notes());
  fuzz::accepted(table->texts("a"));

  auto reader = formats::CsvReader::open(formats::source_of(bytes), layouts).value();
  const auto column = reader.header().require("b");
  if (!fuzz::accepted(column)) return 0;
  const formats::NumberRule rule{.min = -1e6, .max = 1e6, .whole = size % 2 == 0, .optional = true};
  const auto cells = table->cells("b").value();
  const auto numbers = table->numbers("b", rule);
  formats::CsvRow row;
  for (std::size_t i = 0; i < table->rows(); ++i) {
    CT_ASSERT(reader.next(row).value());
    CT_ASSERT(row.line() == table->line(i) && row[*column] == cells[i]);
    const auto number = reader.number(row, *column, rule);
    if (fuzz::accepted(numbers)) CT_ASSERT(number && *number == (*numbers)[i]);
    if (fuzz::accepted(number) && *number) CT_ASSERT(**number >= rule.min && **number <= rule.max);
  }
  CT_ASSERT(!reader.next(row).value());
  return 0;
}
