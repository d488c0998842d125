// Three parts: lines for --map, lines for --default, and the CSV file.
#include "workloads/mapped_csv.hpp"
#include "fuzz.hpp"
#include "job_checks.hpp"

using namespace ct;

namespace {

std::vector<std::string> lines_of(std::string_view text) {
  std::vector<std::string> lines;
  while (!text.empty()) lines.emplace_back(take_until(text, '\n'));
  return lines;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::string_view text = fuzz::text_of(data, size);
  const auto maps = lines_of(fuzz::take_part(text));
  const auto defaults = lines_of(fuzz::take_part(text));
  const auto mapping = workloads::Mapping::parse(maps, defaults);
  if (!fuzz::accepted(mapping)) return 0;
  fuzz::check_import(
      workloads::read_mapped_csv(formats::source_of(text), *mapping, {.strict = size % 4 == 0}));
  return 0;
}
