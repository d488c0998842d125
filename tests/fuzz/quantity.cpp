// Times, sizes and lists of ids.
#include "formats/quantity.hpp"

#include "core/id_ranges.hpp"
#include "fuzz.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace ct;
  const std::string_view text = fuzz::text_of(data, size);
  if (const auto time = formats::parse_duration(text); fuzz::accepted(time)) {
    CT_ASSERT(*time >= Nanos{} && formats::parse_duration(formats::format_duration(*time)));
  }
  fuzz::accepted(formats::parse_size(text));
  if (const auto ids = IdRanges::parse(text); fuzz::accepted(ids)) {
    CT_ASSERT(ids->size() <= IdRanges::kMaxIds &&
              IdRanges::parse(ids->text())->size() == ids->size());
  }
  return 0;
}
