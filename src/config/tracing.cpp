#include "config/tracing.hpp"

#include <array>

#include "config/values.hpp"
#include "core/text.hpp"
#include "formats/number.hpp"
#include "formats/quantity.hpp"

namespace ct::config {
namespace {

constexpr std::uint64_t kSmallestRing = std::uint64_t{64} << 10U;
constexpr std::uint64_t kLargestRing = std::uint64_t{1} << 30U;
constexpr Nanos kShortestPeriod = std::chrono::milliseconds(100);
constexpr double kMostCaptures = 500;

const std::array<formats::Layout, 2>& trace_layouts() {
  static const std::array<formats::Layout, 2> all{{
      {"under trace", {"ring", "capture"}},
      {"under capture, under trace",
       {"every", "on_failure", "wait_over", "power_over", "temperature_over", "before", "after",
        "hold_off", "keep", "keep_size"}},
  }};
  return all;
}

bool is_switched_off(const YamlNode& node) {
  const std::string text = to_lower(trim(node.text));
  return text == "off" || text == "none" || text == "false" || text == "no" || text == "0";
}

Result<void> read_ring(const Section& section, std::uint64_t& bytes) {
  const YamlNode* node = section.find("ring");
  if (!node) return {};
  bytes = 0;
  if (is_switched_off(*node)) return {};
  bytes = formats::parse_size(node->text).value_or(0);
  if (bytes >= kSmallestRing && bytes <= kLargestRing) return {};
  return refuse(*node, "write a size from 64KiB to 1GiB, or off");
}

// With or without one of `units`, which are in lower case.
Result<void> read_threshold(const Section& section, std::string_view key,
                            std::initializer_list<std::string_view> units, std::string_view example,
                            std::optional<double>& value) {
  const YamlNode* node = section.find(key);
  if (!node || is_unlimited(*node)) return {};
  std::string text = to_lower(trim(node->text));
  for (const std::string_view unit : units) {
    if (text.ends_with(unit)) text.resize(text.size() - unit.size());
  }
  value = formats::read_number(trim(text)).with_point;
  if (value > 0) return {};
  return refuse(*node, fmt::format("write a number above 0, such as {}", example));
}

Result<void> read_time_or_zero(const Section& section, std::string_view key, Nanos& value) {
  const YamlNode* node = section.find(key);
  if (!node) return {};
  const Result<Nanos> parsed = formats::parse_duration(node->text);
  if (!parsed) return refuse(*node, parsed.error().message);
  value = *parsed;
  return {};
}

Result<void> read_capturing(const YamlNode* node, Capturing& value) {
  CT_ASSIGN(const Section section, Section::open(node, trace_layouts()[1], trace_layouts()));
  CT_TRY(read_time(section, "every", value.every));
  if (value.every && *value.every < kShortestPeriod)
    return refuse(*section.find("every"), "write at least 100ms");
  CT_TRY(section.read("on_failure", value.on_failure));
  CT_TRY(read_time(section, "wait_over", value.wait_over));
  CT_TRY(read_threshold(section, "power_over", {"w"}, "400W", value.power_over_w));
  CT_TRY(read_threshold(section, "temperature_over", {"c", "°"}, "85C", value.temperature_over_c));
  CT_TRY(read_time_or_zero(section, "before", value.before));
  CT_TRY(read_time_or_zero(section, "after", value.after));
  if (value.before == Nanos{} && value.after == Nanos{})
    return refuse(*section.find("before"), "so is after, which leaves nothing; raise one of them");
  CT_TRY(read_time_or_zero(section, "hold_off", value.hold_off));
  CT_TRY(read_whole(section, "keep", 1, kMostCaptures, value.keep));
  return read_size(section, "keep_size", value.keep_bytes);
}

}  // namespace

Result<void> read_tracing(const formats::YamlNode* node, Tracing& value) {
  if (node && is_switched_off(*node)) {
    value.ring_bytes = 0;
    return {};
  }
  CT_ASSIGN(const Section section, Section::open(node, trace_layouts()[0], trace_layouts()));
  CT_TRY(read_ring(section, value.ring_bytes));
  CT_TRY(read_capturing(section.find("capture"), value.capture));
  if (value.ring_bytes == 0 && value.capture != Capturing{})
    return refuse(*section.find("ring"),
                  "captures are taken from it; give it a size, or remove them");
  return {};
}

}  // namespace ct::config
