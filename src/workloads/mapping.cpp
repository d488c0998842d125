#include "workloads/mapping.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "formats/csv_text.hpp"
#include "formats/encoding.hpp"
#include "formats/number.hpp"

namespace ct::workloads {
namespace {

struct Unit {
  std::string_view symbol;
  std::string_view word;
  Scale scale;
};

constexpr std::array<Unit, 7> kUnits = {{{"ns", "nanoseconds", {1, 1e9}},
                                         {"us", "microseconds", {1, 1e6}},
                                         {"ms", "milliseconds", {1, 1e3}},
                                         {"s", "seconds", {1, 1}},
                                         {"min", "minutes", {60, 1}},
                                         {"h", "hours", {3600, 1}},
                                         {"d", "days", {86400, 1}}}};

const Unit* find_unit(std::string_view text) {
  const std::string name = text == "µs" ? "us" : to_lower(text);
  const auto* found = std::ranges::find_if(
      kUnits, [&](const Unit& unit) { return unit.symbol == name || unit.word == name; });
  return found == kUnits.end() ? nullptr : found;
}

// Takes "FIELD=" from `text`. The "_s" of a time may be left out.
Result<Field> take_field(std::string_view option, std::string_view& text) {
  const std::string whole = printable(text);
  const std::string_view name = formats::trim_spaces(take_until(text, '='));
  text = formats::trim_spaces(text);
  if (text.empty()) {
    return fail(COTENANT_INVALID, "{} {} says too little; write it as {}", option, whole,
                option == "--map" ? "arrival_s=submit" : "tenant=lab");
  }
  const std::string key = formats::name_key(name);
  for (std::size_t i = 0; i < kFieldNames.size(); ++i) {
    const std::string known = formats::name_key(kFieldNames[i]);
    const auto field = static_cast<Field>(i);
    if (known == key || (is_time(field) && known == key + "s")) return field;
  }
  const std::vector<std::string> names(kFieldNames.begin(), kFieldNames.end());
  const auto meant = closest(name, names);
  return fail(COTENANT_INVALID, "{} {}: there is no field '{}'{}; left of '=' stands one of {}",
              option, whole, printable(name),
              meant ? fmt::format(" (did you mean {}?)", *meant) : "", join(names, ", "));
}

// Takes a unit and a factor from the end of `text`. What only looks like one is part of a name.
Result<std::optional<Scale>> take_scale(Field field, std::string_view& text) {
  std::optional<Scale> scale;
  if (const std::size_t colon = text.rfind(':'); colon != std::string_view::npos) {
    const std::string_view name = trim(text.substr(colon + 1));
    const Unit* unit = find_unit(name);
    if (unit == nullptr || !is_time(field)) {
      return fail(COTENANT_INVALID,
                  "--map: {} cannot be in '{}'; times take ns, us, ms, s, min, h or d, and any "
                  "number a factor such as *2 or /1000",
                  name_of(field), printable(name));
    }
    scale = unit->scale;
    text = text.substr(0, colon);
  }
  const std::size_t sign = text.find_last_of("*/");
  if (sign == std::string_view::npos) return scale;
  const auto factor = formats::read_number(trim(text.substr(sign + 1))).with_point;
  if (!factor) return scale;
  if (*factor == 0 || (*factor < 0 && field != Field::priority)) {
    return fail(COTENANT_INVALID, "--map: the factor of {} must be above 0", name_of(field));
  }
  if (!scale) scale.emplace();
  (text[sign] == '*' ? scale->times : scale->over) *= *factor;
  text = text.substr(0, sign);
  return scale;
}

Result<void> read_source(Field field, std::string_view text, Source& source) {
  if (is_text(field)) {
    source.columns.emplace_back(text);
    return {};
  }
  CT_ASSIGN(source.scale, take_scale(field, text));
  text = trim(text);
  if (text.starts_with('(') && text.ends_with(')')) text = text.substr(1, text.size() - 2);
  do {
    source.columns.emplace_back(trim(take_until(text, '+')));
    if (source.columns.back().empty()) {
      return fail(COTENANT_INVALID, "--map: {} lacks the name of a column", name_of(field));
    }
  } while (!text.empty());
  return {};
}

}  // namespace

Result<Mapping> Mapping::parse(std::span<const std::string> maps,
                               std::span<const std::string> defaults) {
  Mapping mapping;
  for (std::string_view text : maps) {
    CT_ASSIGN(const Field field, take_field("--map", text));
    if (!mapping[field].columns.empty()) {
      return fail(COTENANT_INVALID, "--map names {} twice; keep one", name_of(field));
    }
    CT_TRY(read_source(field, text, mapping[field]));
  }
  for (std::string_view text : defaults) {
    CT_ASSIGN(const Field field, take_field("--default", text));
    if (!mapping[field].fallback.empty()) {
      return fail(COTENANT_INVALID, "--default names {} twice; keep one", name_of(field));
    }
    if (!is_text(field) && !formats::read_number(text).with_point) {
      return fail(COTENANT_INVALID, "--default: {} is '{}'; write a number, without a unit",
                  name_of(field), printable(text));
    }
    mapping[field].fallback = text;
  }
  return mapping;
}

std::vector<std::string_view> Mapping::columns() const {
  std::vector<std::string_view> all;
  for (const Source& source : sources_) {
    all.insert(all.end(), source.columns.begin(), source.columns.end());
  }
  return all;
}

std::optional<Scale> unit_in_name(std::string_view column) {
  while (column.ends_with(')') || column.ends_with(']')) column.remove_suffix(1);
  const std::size_t mark = column.find_last_of(" _-.([");
  if (mark == std::string_view::npos) return std::nullopt;
  const std::string_view word = column.substr(mark + 1);
  const Unit* unit = find_unit(word);
  // Outside brackets, "min" may as well be a minimum.
  const bool in_doubt = to_lower(word) == "min" && column[mark] != '(' && column[mark] != '[';
  if (unit == nullptr || unit->symbol == "s" || in_doubt) return std::nullopt;
  return unit->scale;
}

}  // namespace ct::workloads
