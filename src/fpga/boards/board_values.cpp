#include "fpga/boards/board_values.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "formats/csv_text.hpp"
#include "formats/quantity.hpp"
#include "fpga/boards/hardware/host.hpp"

namespace ct::fpga {
namespace {

using formats::refuse;
using formats::YamlNode;

constexpr std::uint64_t kAddressLimit = std::uint64_t{1} << 56U;
constexpr std::uint64_t kLargestWindow = std::uint64_t{1} << 30U;

// Vivado's address editor writes "0x00_A000_0000".
std::optional<std::uint64_t> parse_hexadecimal(std::string_view text) {
  std::string digits = to_lower(trim(text));
  std::erase(digits, '_');
  return digits == "0" || digits.starts_with("0x") ? parse_kernel_number(digits) : std::nullopt;
}

// Without "0x", 40000000 is more likely a slip than a decimal number.
Result<std::uint64_t> address_of(const YamlNode& node) {
  const std::optional<std::uint64_t> address = parse_hexadecimal(node.text);
  if (!address || *address >= kAddressLimit)
    return refuse(node, "write an address in hexadecimal, such as 0x7AA00000");
  if (*address % 4 != 0) return refuse(node, "an address is a multiple of 4");
  return *address;
}

Result<std::uint64_t> size_of(const YamlNode& node) {
  const std::uint64_t bytes =
      parse_hexadecimal(node.text).value_or(formats::parse_size(node.text).value_or(0));
  if (bytes == 0 || bytes % 4 != 0 || bytes > kLargestWindow)
    return refuse(node, "write a size in whole words and up to 1GiB, such as 64KiB or 0x10000");
  return bytes;
}

}  // namespace

Result<void> read_address(const formats::Section& section, std::string_view key,
                          std::uint64_t& value) {
  if (const YamlNode* node = section.find(key)) {
    CT_ASSIGN(value, address_of(*node));
  }
  return {};
}

Result<void> read_range(const formats::Section& section, std::string_view key, AddressRange usual,
                        std::optional<AddressRange>& value) {
  const YamlNode* node = section.find(key);
  if (!node) return {};
  if (node->kind == YamlNode::Kind::map) {
    CT_ASSIGN(const auto parts, formats::Section::open(node, {"", {"address", "size"}}, {}));
    if (const YamlNode* size = parts.find("size")) {
      CT_ASSIGN(usual.bytes, size_of(*size));
    }
    if (!parts.find("address")) return refuse(*node, "give it an address");
    node = parts.find("address");
  }
  CT_ASSIGN(usual.address, address_of(*node));
  value = std::move(usual);
  return {};
}

Result<void> read_index(const formats::Section& section, std::string_view key, std::uint32_t most,
                        std::optional<std::uint32_t>& value) {
  double number = 0;
  CT_TRY(section.read(key, {0, static_cast<double>(most), true}, number));
  if (section.find(key)) value = static_cast<std::uint32_t>(number);
  return {};
}

Result<void> read_index(const formats::Section& section, std::string_view key, std::uint32_t most,
                        std::uint32_t& value) {
  std::optional<std::uint32_t> given;
  CT_TRY(read_index(section, key, most, given));
  value = given.value_or(value);
  return {};
}

Result<void> read_timeout(const formats::Section& section, std::string_view key, Nanos& value) {
  const YamlNode* node = section.find(key);
  if (!node) return {};
  const Nanos time = formats::parse_duration(node->text).value_or(Nanos(0));
  if (time < std::chrono::milliseconds(1) || time > std::chrono::hours(24))
    return refuse(*node, "write a time from 1ms to 24h, such as 500ms");
  value = time;
  return {};
}

Result<void> read_node_name(const formats::Section& section, std::string_view key,
                            std::string& value) {
  CT_TRY(section.read(key, value));
  if (value.starts_with("/dev/")) value.erase(0, value.find('/', 1) + 1);
  if (value.empty() || value.starts_with('.') || value.find('/') != std::string::npos)
    return refuse(*section.find(key), "write its name alone, without a folder");
  return {};
}

Result<std::optional<std::size_t>> read_word(const formats::Section& section, std::string_view key,
                                             const std::vector<std::string>& words) {
  const YamlNode* node = section.find(key);
  if (!node) return std::nullopt;
  const auto found = std::ranges::find(words, formats::name_key(node->text), formats::name_key);
  if (found == words.end()) return refuse(*node, "write one of " + join(words, ", "));
  return static_cast<std::size_t>(found - words.begin());
}

}  // namespace ct::fpga
