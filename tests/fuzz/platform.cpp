// Three parts: a platform's YAML, the file that it may name, and lines of KEY=VALUE to set.
#include <cmath>

#include "core/platform.hpp"
#include "fuzz.hpp"
#include "truth/sources.hpp"

using namespace ct;

namespace {

void check_answers(const truth::Behaviour& behaviour, const std::vector<truth::Share>& mix) {
  std::vector<double> answers(mix.size());
  behaviour.group_ms(mix, answers);
  answers.push_back(behaviour.watts(mix).value_or(1));
  answers.push_back(behaviour.watts({}).value_or(1));
  for (const double answer : answers) CT_ASSERT(std::isfinite(answer) && answer > 0);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::string_view text = fuzz::text_of(data, size);
  const std::string_view yaml = fuzz::take_part(text);
  const std::string_view file = fuzz::take_part(text);
  std::vector<truth::Override> overrides;
  while (!text.empty()) {
    std::string_view value = take_until(text, '\n');
    const std::string_view key = take_until(value, '=');
    overrides.push_back({std::string(key), std::string(value)});
    truth::Overheads overheads;
    fuzz::accepted(truth::apply_override(overheads, overrides.back()));
  }
  const auto read = [&](const std::string& /*path*/) { return Result<std::string>(file); };
  const auto platform = truth::parse_platform(yaml, read, overrides);
  if (!fuzz::accepted(platform)) return 0;
  fuzz::check_notes(platform->notes);
  CT_ASSERT(platform->slots >= 1 && platform->slots <= kMaxSlots && !platform->kernels.empty());

  const auto last = static_cast<std::uint32_t>(platform->kernels.size() - 1);
  check_answers(*platform->behaviour, {{0, 1}});
  check_answers(*platform->behaviour, {{last, platform->slots}});
  if (last > 0 && platform->slots > 1)
    check_answers(*platform->behaviour, {{0, platform->slots - 1}, {last, 1}});
  return 0;
}
