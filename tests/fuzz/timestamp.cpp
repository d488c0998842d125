// A timestamp on each line. The gaps between them are finite, and count from the earliest.
#include <cmath>

#include "formats/timestamp.hpp"
#include "fuzz.hpp"

using namespace ct;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  formats::Timestamps timestamps;
  std::size_t count = 0;
  for (std::string_view text = fuzz::text_of(data, size); !text.empty(); ++count) {
    const std::string_view line = take_until(text, '\n');
    const formats::TimeReadings readings = formats::read_timestamp(line);
    for (const auto& instant : {readings.month_first, readings.day_first}) {
      if (instant) CT_ASSERT(instant->fraction >= 0 && instant->fraction <= 1);
    }
    if (!fuzz::accepted(timestamps.add({line, count + 1, 0, "time"}, readings))) return 0;
  }
  const auto elapsed = timestamps.elapsed_seconds();
  if (!fuzz::accepted(elapsed)) return 0;
  CT_ASSERT(elapsed->size() == count);
  for (const double seconds : *elapsed) CT_ASSERT(std::isfinite(seconds) && seconds >= 0);
  return 0;
}
