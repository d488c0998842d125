#include "formats/section.hpp"

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "formats/csv_text.hpp"
#include "formats/number.hpp"

namespace ct::formats {
namespace {

constexpr std::size_t kMaxTextBytes = 4096;

bool has_key(const Layout& layout, std::string_view key) {
  return std::ranges::any_of(
      layout.keys, [&](const std::string& known) { return name_key(known) == name_key(key); });
}

std::string advice_for(const YamlNode& unknown, const Layout& layout,
                       std::span<const Layout> others) {
  if (unknown.kind == YamlNode::Kind::empty && parse_unsigned(unknown.key)) {
    return "between braces a comma ends a value, so write numbers with a point and no separators";
  }
  if (unknown.kind == YamlNode::Kind::empty && unknown.key.find(':') != std::string::npos) {
    return "put a space after the colon";
  }
  for (const Layout& other : others) {
    if (has_key(other, unknown.key)) return fmt::format("it belongs {}", other.place);
  }
  std::optional<std::string> meant = closest(unknown.key, layout.keys);
  for (const std::string& key : layout.keys) {
    // The unit may be missing, or another.
    const std::string stem = key.substr(0, key.rfind('_'));
    const std::string typed = to_lower(unknown.key);
    if (!meant && (stem == typed || stem == typed.substr(0, typed.rfind('_')))) meant = key;
  }
  if (meant) return fmt::format("did you mean '{}'?", *meant);
  return "the keys here are " + join(layout.keys, ", ");
}

std::string shown(const YamlNode& node) {
  switch (node.kind) {
    case YamlNode::Kind::empty:
      return "empty";
    case YamlNode::Kind::list:
      return "a list";
    case YamlNode::Kind::map:
      return "a map";
    case YamlNode::Kind::text:
      break;
  }
  return fmt::format("'{}'", printable(node.text, 40));
}

Result<std::string> text_of(const YamlNode& node) {
  if (node.kind == YamlNode::Kind::text && !node.text.empty() &&
      node.text.size() <= kMaxTextBytes) {
    std::string text = node.text;
    std::ranges::replace(text, '\n', ' ');
    return printable(trim(text), kMaxTextBytes);
  }
  return refuse(node, fmt::format("write a text of at most {} bytes, in quotes if it holds a colon",
                                  kMaxTextBytes));
}

}  // namespace

tl::unexpected<Error> refuse(const YamlNode& node, std::string_view advice) {
  return fail(COTENANT_INVALID, "{}: {} is {}; {}", node.where,
              node.key.empty() ? "this" : printable(node.key, 60), shown(node), advice);
}

Result<Section> Section::open(const YamlNode* node, const Layout& layout,
                              std::span<const Layout> others) {
  if (!node || node->kind == YamlNode::Kind::empty) return Section(nullptr);
  if (node->kind != YamlNode::Kind::map) {
    return refuse(*node, "write lines of 'key: value', with the keys " + join(layout.keys, ", "));
  }
  for (const YamlNode& child : node->children) {
    if (has_key(layout, child.key)) continue;
    return fail(COTENANT_INVALID, "{}: unknown key '{}'; {}", child.where, printable(child.key, 60),
                advice_for(child, layout, others));
  }
  return Section(node);
}

Result<void> Section::read(std::string_view key, Range range, double& value) const {
  const YamlNode* node = find(key);
  if (!node) return {};
  // YAML's decimal mark is the point, so only a comma can leave a doubt.
  const NumberReadings readings = read_number(node->text);
  const bool has_comma = node->text.find(',') != std::string::npos;
  if (has_comma && readings.ambiguous()) {
    return refuse(*node, fmt::format("write {} or {}, whichever is meant", *readings.with_comma,
                                     *readings.with_point));
  }
  const auto number = readings.with_point || !has_comma ? readings.with_point : readings.with_comma;
  if (!number || *number < range.min || *number > range.max ||
      (range.whole && *number != std::floor(*number))) {
    return refuse(*node,
                  fmt::format("write a {}number from {:g} to {:g}{}", range.whole ? "whole " : "",
                              range.min, range.max, number ? "" : ", with no unit"));
  }
  value = *number;
  return {};
}

Result<void> Section::read(std::string_view key, bool& value) const {
  const YamlNode* node = find(key);
  if (!node) return {};
  const std::string text = to_lower(node->text);
  const bool yes = text == "true" || text == "yes" || text == "on" || text == "1";
  const bool no = text == "false" || text == "no" || text == "off" || text == "0";
  if (!yes && !no) return refuse(*node, "write true or false");
  value = yes;
  return {};
}

Result<void> Section::read(std::string_view key, std::string& value) const {
  if (const YamlNode* node = find(key)) {
    CT_ASSIGN(value, text_of(*node));
  }
  return {};
}

Result<void> Section::read(std::string_view key, std::vector<std::string>& value) const {
  const YamlNode* node = find(key);
  if (!node || node->kind == YamlNode::Kind::empty) return {};
  const bool is_list = node->kind == YamlNode::Kind::list;
  for (const YamlNode& item : is_list ? std::span(node->children) : std::span(node, 1)) {
    CT_ASSIGN(std::string text, text_of(item));
    value.push_back(std::move(text));
  }
  return {};
}

}  // namespace ct::formats
