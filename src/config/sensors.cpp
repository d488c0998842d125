#include "config/sensors.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "config/values.hpp"
#include "core/text.hpp"

namespace ct::config {
namespace {

const std::array<formats::Layout, 2>& sensor_layouts() {
  static const std::array<formats::Layout, 2> all{{
      {"under sensors", {"enabled", "ignore", "scale", "assign", "cms"}},
      {"in a card, under cms", {"pci", "bar", "offset"}},
  }};
  return all;
}

// The entries of a map whose keys are sensors' names.
Result<std::span<const YamlNode>> by_sensor(const YamlNode* node, std::string_view example) {
  if (!node || node->kind == YamlNode::Kind::empty) return std::span<const YamlNode>();
  if (node->kind == YamlNode::Kind::map) return std::span(node->children);
  return refuse(*node, fmt::format("name each sensor, as in {}", example));
}

Result<void> read_scales(const YamlNode* node, std::map<std::string, double>& scales) {
  CT_ASSIGN(const auto entries, by_sensor(node, "{ina226_u79: 1000}"));
  formats::Layout layout;
  for (const YamlNode& entry : entries) layout.keys.push_back(entry.key);
  CT_ASSIGN(const Section section, Section::open(node, layout, {}));
  for (const YamlNode& entry : entries) {
    CT_TRY(section.read(entry.key, {1e-9, 1e9}, scales[printable(entry.key)]));
  }
  return {};
}

Result<void> read_assignments(const YamlNode* node, std::map<std::string, std::string>& meters) {
  constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyz0123456789_-.";
  constexpr std::size_t kLongestName = 64;
  CT_ASSIGN(const auto entries, by_sensor(node, "{power_meter: cpu}"));
  for (const YamlNode& entry : entries) {
    const std::string meter = to_lower(trim(entry.text));
    if (meter.empty() || meter.size() > kLongestName ||
        meter.find_first_not_of(kLetters) != std::string::npos) {
      return refuse(entry, "write a device, such as cpu or gpu0, or one word for a new meter");
    }
    meters[printable(entry.key)] = meter;
  }
  return {};
}

Result<std::string> read_pci_address(const YamlNode& node) {
  constexpr std::string_view kShape = "xxxx:xx:xx.x";
  std::string address = to_lower(trim(node.text));
  // lspci leaves out the first domain.
  if (std::ranges::count(address, ':') == 1) address.insert(0, "0000:");
  const auto fits = [](char given, char wanted) {
    if (wanted != 'x') return given == wanted;
    return (given >= '0' && given <= '9') || (given >= 'a' && given <= 'f');
  };
  if (std::ranges::equal(address, kShape, fits)) return address;
  return refuse(node, "write the address that `lspci -D` shows, such as \"0000:3b:00.0\"");
}

Result<std::uint64_t> read_cms_offset(const YamlNode& node) {
  constexpr std::uint64_t kLargest = std::uint64_t{1} << 40U;
  const std::string text = to_lower(trim(node.text));
  const bool is_hex = text.starts_with("0x");
  const char* end = text.data() + text.size();
  std::uint64_t offset = 0;
  const auto parsed =
      std::from_chars(text.data() + (is_hex ? 2 : 0), end, offset, is_hex ? 16 : 10);
  if (parsed.ec == std::errc() && parsed.ptr == end && offset % 0x1000 == 0 && offset <= kLargest) {
    return offset;
  }
  return refuse(node, "write the CMS's address within the BAR, a multiple of 0x1000");
}

Result<void> read_cms_cards(const YamlNode* node, std::vector<CmsCard>& cards) {
  if (!node || node->kind == YamlNode::Kind::empty) return {};
  const bool is_list = node->kind == YamlNode::Kind::list;
  for (const YamlNode& item : is_list ? std::span(node->children) : std::span(node, 1)) {
    CT_ASSIGN(const Section section, Section::open(&item, sensor_layouts()[1], sensor_layouts()));
    // A guess would write to some other register of the design.
    if (!section.find("pci") || !section.find("offset")) {
      return refuse(item, "a card needs pci and offset, as in {pci: \"3b:00.0\", offset: 0x40000}");
    }
    CmsCard card;
    CT_ASSIGN(card.pci, read_pci_address(*section.find("pci")));
    CT_ASSIGN(card.offset, read_cms_offset(*section.find("offset")));
    CT_TRY(read_whole(section, "bar", 0, 5, card.bar));
    if (std::ranges::find(cards, card.pci, &CmsCard::pci) != cards.end()) {
      return refuse(*section.find("pci"), "that card is listed already; keep one");
    }
    cards.push_back(std::move(card));
  }
  return {};
}

}  // namespace

Result<void> read_sensors(const formats::YamlNode* node, Sensors& value) {
  CT_ASSIGN(const Section section, Section::open(node, sensor_layouts()[0], sensor_layouts()));
  CT_TRY(section.read("enabled", value.enabled));
  CT_TRY(section.read("ignore", value.ignore));
  CT_TRY(read_scales(section.find("scale"), value.scale));
  CT_TRY(read_assignments(section.find("assign"), value.assign));
  return read_cms_cards(section.find("cms"), value.cms);
}

}  // namespace ct::config
