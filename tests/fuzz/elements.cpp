// A list of numbers has one element for each, and survives a change of type and back.
#include "formats/elements.hpp"
#include "fuzz.hpp"

using namespace ct;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text = fuzz::text_of(data, size);
  for (std::uint8_t i = 0; i <= static_cast<std::uint8_t>(ElementType::f64); ++i) {
    const ElementType type{i};
    const auto bytes = formats::parse_literal(text, type);
    if (!fuzz::accepted(bytes)) continue;
    CT_ASSERT(formats::is_literal(text) && text.find("+-") == std::string_view::npos);
    const auto count = static_cast<std::size_t>(std::count(text.begin(), text.end(), ',')) + 1;
    CT_ASSERT(bytes->size() == count * size_of(type));

    const auto other = static_cast<ElementType>(size % 10);
    const auto converted = formats::convert_exactly(*bytes, type, other);
    if (fuzz::accepted(converted)) CT_ASSERT(formats::convert_exactly(*converted, other, type));
  }
  return 0;
}
