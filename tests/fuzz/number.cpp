// A number's readings are finite, and the short cuts for plain ones change nothing.
#include <cmath>

#include "formats/number.hpp"
#include "fuzz.hpp"

using namespace ct;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text = fuzz::text_of(data, size);
  const formats::NumberReadings readings = formats::read_number(text);
  for (const auto& value : {readings.with_point, readings.with_comma}) {
    if (!value) continue;
    CT_ASSERT(std::isfinite(*value));
    CT_ASSERT(formats::read_number(fmt::format("{}", *value)).with_point == value);
  }
  if (size < 64 && text.find_first_not_of("0123456789.") == std::string_view::npos) {
    const formats::NumberReadings slow = formats::read_number("+" + std::string(text));
    CT_ASSERT(slow.with_point == readings.with_point && slow.with_comma == readings.with_comma);
  }
  return 0;
}
