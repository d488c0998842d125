#include "core/signature.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include "core/text.hpp"

namespace ct {
namespace {

constexpr std::array<std::string_view, 10> kTypeNames = {"i8",  "u8",  "i16", "u16", "i32",
                                                         "u32", "i64", "u64", "f32", "f64"};
constexpr std::array<std::string_view, 7> kAccessNames = {
    "in", "out", "inout", "const", "scratch", "scratch_up", "scratch_down"};

// Keeps every product of sizes far from overflow.
constexpr std::uint64_t kMaxSliceElements = std::uint64_t{1} << 36U;

template <typename Enum, std::size_t size>
std::optional<Enum> named(const std::array<std::string_view, size>& names, std::string_view word) {
  const auto found = std::find(names.begin(), names.end(), word);
  if (found == names.end()) return std::nullopt;
  return static_cast<Enum>(found - names.begin());
}

std::string_view take_word(std::string_view& text) {
  const std::string_view word = text.substr(0, text.find_first_of(" \t\r\n["));
  text = trim(text.substr(word.size()));
  return word;
}

Result<std::uint64_t> parse_size(std::string_view text) {
  const auto size = parse_unsigned(trim(text));
  if (!size || *size == 0 || *size > kMaxSliceElements) {
    return fail(COTENANT_INVALID, "'{}' is not a size; write a whole number from 1 to {}",
                printable(text), kMaxSliceElements);
  }
  return *size;
}

// `text` is "", "n" or "n<=4096". Returns the extent's index.
Result<int> parse_extent(std::string_view text, std::vector<Extent>& extents) {
  const std::size_t bound = text.find("<=");
  Extent extent{std::string(trim(text.substr(0, bound)))};
  if (!extent.name.empty() && !is_identifier(extent.name)) {
    return fail(COTENANT_INVALID, "[{}] is none of [64], [n], [n<=64] and []", printable(text));
  }
  if (bound != std::string_view::npos) {
    CT_ASSIGN(extent.capacity, parse_size(text.substr(bound + 2)));
  }
  for (std::size_t i = 0; i < extents.size() && !extent.name.empty(); ++i) {
    if (extents[i].name != extent.name) continue;
    if (extent.capacity != 0 && extent.capacity != extents[i].capacity) {
      return fail(COTENANT_INVALID, "give the bound of '{}' where it first appears", extent.name);
    }
    return static_cast<int>(i);
  }
  extents.push_back(std::move(extent));
  return static_cast<int>(extents.size() - 1);
}

Result<void> parse_dimensions(std::string_view text, Parameter& parameter,
                              std::vector<Extent>& extents) {
  std::uint64_t rows = 1;
  for (bool first = true; !text.empty(); first = false) {
    const std::size_t close = text.find(']');
    if (text[0] != '[' || close == std::string_view::npos) {
      return fail(COTENANT_INVALID, "expected a size in brackets or a comma at '{}'",
                  printable(text));
    }
    const std::string_view inside = trim(text.substr(1, close - 1));
    text = trim(text.substr(close + 1));
    if (first && (inside.empty() || inside[0] < '0' || inside[0] > '9')) {
      CT_ASSIGN(parameter.extent, parse_extent(inside, extents));
      rows = std::max<std::uint64_t>(extents[parameter.extent].capacity, 1);
      continue;
    }
    CT_ASSIGN(const std::uint64_t size, parse_size(inside));
    if (size > kMaxSliceElements / parameter.row_elements / rows) {
      return fail(COTENANT_LIMIT, "a slice has at most {} elements", kMaxSliceElements);
    }
    parameter.dimensions.push_back(size);
    parameter.row_elements *= size;
  }
  return {};
}

Result<Parameter> parse_parameter(std::string_view text, std::vector<Extent>& extents) {
  const auto access = named<Access>(kAccessNames, take_word(text));
  if (!access) return fail(COTENANT_INVALID, "begin with in, out, inout, const or scratch");
  const auto type = named<ElementType>(kTypeNames, take_word(text));
  if (!type) {
    return fail(COTENANT_INVALID, "the type is one of i8 u8 i16 u16 i32 u32 i64 u64 f32 f64");
  }
  Parameter parameter{*access, *type, std::string(take_word(text))};
  if (!is_identifier(parameter.name)) return fail(COTENANT_INVALID, "a name must follow the type");
  CT_TRY(parse_dimensions(text, parameter, extents));
  if (parameter.extent < 0) return parameter;
  if (parameter.access >= Access::scratch) {
    return fail(COTENANT_INVALID, "scratch needs a fixed size");
  }
  if (parameter.access == Access::constant && extents[parameter.extent].capacity != 0) {
    return fail(COTENANT_INVALID, "a constant is not dealt out, so its size takes no bound");
  }
  return parameter;
}

Result<void> append(Parameter parameter, ParameterList& list) {
  auto& passed = list.signature.parameters;
  const auto same_name = [&](const Parameter& other) { return other.name == parameter.name; };
  if (std::any_of(passed.begin(), passed.end(), same_name) ||
      std::any_of(list.scratch.begin(), list.scratch.end(), same_name)) {
    return fail(COTENANT_INVALID, "its name is taken");
  }
  if (passed.size() + list.scratch.size() == kMaxArgs) {
    return fail(COTENANT_LIMIT, "a kernel has at most {} parameters", kMaxArgs);
  }
  const bool scratch = parameter.access >= Access::scratch;
  if (!scratch && !list.scratch.empty()) return fail(COTENANT_INVALID, "put scratch last");
  (scratch ? list.scratch : passed).push_back(std::move(parameter));
  return {};
}

}  // namespace

std::string_view name_of(ElementType type) { return kTypeNames.at(static_cast<std::size_t>(type)); }

std::string_view name_of(Access access) {
  return kAccessNames.at(static_cast<std::size_t>(access));
}

bool Signature::has(Access access) const {
  return std::any_of(parameters.begin(), parameters.end(),
                     [&](const Parameter& parameter) { return parameter.access == access; });
}

Result<ParameterList> parse_parameters(std::string_view text) {
  ParameterList list;
  while (!trim(text).empty()) {
    const std::string_view item = trim(take_until(text, ','));
    const auto added = parse_parameter(item, list.signature.extents).and_then([&](Parameter next) {
      return append(std::move(next), list);
    });
    if (!added) {
      return fail(added.error().status, "parameter '{}': {}", printable(item),
                  added.error().message);
    }
  }
  return list;
}

std::string to_string(const Signature& signature, const Parameter& parameter) {
  std::string text =
      fmt::format("{} {} {}", name_of(parameter.access), name_of(parameter.type), parameter.name);
  if (parameter.extent >= 0) {
    const Extent& extent = signature.extents[parameter.extent];
    text += extent.capacity == 0 ? fmt::format("[{}]", extent.name)
                                 : fmt::format("[{}<={}]", extent.name, extent.capacity);
  }
  for (const std::uint64_t size : parameter.dimensions) text += fmt::format("[{}]", size);
  return text;
}

std::string to_string(const Signature& signature) {
  std::vector<std::string> parts;
  parts.reserve(signature.parameters.size());
  for (const Parameter& parameter : signature.parameters) {
    parts.push_back(to_string(signature, parameter));
  }
  return join(parts, ", ");
}

}  // namespace ct
