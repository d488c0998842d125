#include "formats/elements.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>
#include <optional>
#include <utility>
#include <variant>
#include <vector>

#include "core/text.hpp"

namespace ct::formats {
namespace {

// Holds every value of every element type, which a long double does not on 32-bit ARM.
using Wide = std::variant<std::int64_t, std::uint64_t, double>;

template <typename T>
using WideFor =
    std::conditional_t<std::is_floating_point_v<T>, double,
                       std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>>;

// Nothing if the value is beyond the type's range, or a fraction for an integer. Reals are rounded.
template <typename To, typename From>
std::optional<To> fit_into(From value) {
  using Limits = std::numeric_limits<To>;
  bool fits = true;
  if constexpr (std::is_integral_v<To> && std::is_integral_v<From>) {
    fits = std::in_range<To>(value);
  } else if constexpr (std::is_integral_v<To>) {
    fits = value >= static_cast<From>(Limits::lowest()) &&
           value < std::ldexp(1.0, Limits::digits) && value == std::trunc(value);
  } else if constexpr (std::is_floating_point_v<From>) {
    fits = !std::isfinite(value) || std::abs(value) <= Limits::max();
  }
  return fits ? std::optional(static_cast<To>(value)) : std::nullopt;
}

// Calls `function` with a zero of the C++ type.
template <typename Function>
auto with_type(ElementType type, Function function) {
  switch (type) {
    case ElementType::i8:
      return function(std::int8_t{});
    case ElementType::u8:
      return function(std::uint8_t{});
    case ElementType::i16:
      return function(std::int16_t{});
    case ElementType::u16:
      return function(std::uint16_t{});
    case ElementType::i32:
      return function(std::int32_t{});
    case ElementType::u32:
      return function(std::uint32_t{});
    case ElementType::i64:
      return function(std::int64_t{});
    case ElementType::u64:
      return function(std::uint64_t{});
    case ElementType::f32:
      return function(float{});
    case ElementType::f64:
      break;
  }
  return function(double{});
}

Wide load(const char* place, ElementType type) {
  return with_type(type, [&]<typename T>(T element) {
    std::memcpy(&element, place, sizeof element);
    return Wide(static_cast<WideFor<T>>(element));
  });
}

enum class Stored { nothing, rounded, exactly };

Stored store(Wide wide, ElementType type, char* place) {
  const auto store_as = [&]<typename From, typename To>(From value, To) {
    const std::optional<To> element = fit_into<To>(value);
    if (!element) return Stored::nothing;
    std::memcpy(place, &*element, sizeof(To));
    const bool is_same = std::isnan(value) || fit_into<From>(WideFor<To>{*element}) == value;
    return is_same ? Stored::exactly : Stored::rounded;
  };
  return with_type(type, [&](auto zero) {
    return std::visit([&](auto value) { return store_as(value, zero); }, wide);
  });
}

template <typename T>
std::optional<Wide> parse_as(std::string_view text) {
  T value{};
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc{} || stop != end) return std::nullopt;
  return Wide(value);
}

// Empty unless every item is a number.
std::vector<Wide> parse_list(std::string_view text) {
  std::vector<Wide> values;
  for (std::size_t at = 0; at <= text.size();) {
    const std::size_t comma = std::min(text.find(',', at), text.size());
    std::string_view item = trim(text.substr(at, comma - at));
    if (item.starts_with('+') && !item.starts_with("+-")) item.remove_prefix(1);
    auto value = parse_as<std::int64_t>(item);
    if (!value) value = parse_as<std::uint64_t>(item);
    if (!value) value = parse_as<double>(item);
    if (!value) return {};
    values.push_back(*value);
    at = comma + 1;
  }
  return values;
}

std::string describe(const char* place, ElementType type) {
  return with_type(type, [&](auto element) {
    std::memcpy(&element, place, sizeof element);
    return fmt::format("{}", element);
  });
}

}  // namespace

Result<std::string> convert_exactly(std::string_view data, ElementType from, ElementType to) {
  const std::size_t count = data.size() / size_of(from);
  std::string converted(count * size_of(to), '\0');
  for (std::size_t i = 0; i < count; ++i) {
    const char* source = &data[i * size_of(from)];
    if (store(load(source, from), to, &converted[i * size_of(to)]) == Stored::exactly) continue;
    return fail(COTENANT_INVALID, "element {} is {}, which {} cannot hold exactly", i,
                describe(source, from), name_of(to));
  }
  return converted;
}

bool is_literal(std::string_view text) { return !parse_list(text).empty(); }

Result<std::string> parse_literal(std::string_view text, ElementType type) {
  const std::vector<Wide> values = parse_list(text);
  if (values.empty()) return fail(COTENANT_INVALID, "'{}' is not a number", printable(text));
  const bool rounds = type == ElementType::f32 || type == ElementType::f64;
  std::string data(values.size() * size_of(type), '\0');
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (store(values[i], type, &data[i * size_of(type)]) != Stored::nothing) continue;
    return fail(COTENANT_INVALID, "{} cannot hold '{}'; give a {}number in its range",
                name_of(type), printable(text), rounds ? "" : "whole ");
  }
  return data;
}

}  // namespace ct::formats
