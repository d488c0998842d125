// What a counter's file and a power file hold, a line for each in turn.
#include <array>
#include <cmath>

#include "fuzz.hpp"
#include "sensors/sysfs.hpp"
#include "sensors/tally.hpp"

using namespace ct;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::string_view text = fuzz::text_of(data, size);
  const auto next_value = [&]() -> Result<double> {
    const auto millionths = sensors::parse_reading(take_until(text, '\n'));
    if (!millionths) return fail(COTENANT_INVALID, "no number");
    return static_cast<double>(*millionths) * 1e-6;
  };
  sensors::Tally tally(0, {{"counter", true, 1000}, {"power"}});
  Nanos end{};
  for (Nanos now{}; !text.empty(); now += sensors::kStepLength * (1 + text.size() % 8)) {
    tally.add(now, std::array{next_value(), next_value()});
    const auto step = tally.close();
    if (!step) continue;
    CT_ASSERT(step->begin == end && step->end == now);
    CT_ASSERT(step->joules.has_value() == step->gap.empty());
    CT_ASSERT(std::isfinite(step->joules.value_or(0)) && step->joules.value_or(0) >= 0);
    if (!step->joules) fuzz::check_message(step->gap);
    end = step->end;
  }
  return 0;
}
