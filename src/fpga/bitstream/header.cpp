#include "fpga/bitstream/header.hpp"

#include <array>
#include <cstdint>

#include "core/text.hpp"

namespace ct::fpga {
namespace {

using namespace std::string_view_literals;

constexpr auto kBitPreamble = "\x00\x09\x0F\xF0\x0F\xF0\x0F\xF0\x0F\xF0\x00\x00\x01"sv;
constexpr std::size_t kMaxFieldBytes = 1024;

// Their keys are 'a' to 'd'.
constexpr std::array kBitFields{&BitHeader::design, &BitHeader::part, &BitHeader::date,
                                &BitHeader::time};
constexpr char kPayloadKey = 'e';

Result<std::string_view> take_bytes(std::string_view& file, std::size_t count) {
  if (file.size() < count)
    return fail(COTENANT_INVALID, "it is cut short within its .bit header; copy it again");
  const std::string_view bytes = file.substr(0, count);
  file.remove_prefix(count);
  return bytes;
}

Result<std::uint32_t> take_big_endian(std::string_view& file, std::size_t width) {
  CT_ASSIGN(const std::string_view bytes, take_bytes(file, width));
  std::uint32_t value = 0;
  for (const char byte : bytes) value = value << 8U | static_cast<std::uint8_t>(byte);
  return value;
}

void append_big_endian(std::string& file, std::size_t value, unsigned width) {
  while (width-- > 0) file += static_cast<char>(value >> (8 * width));
}

}  // namespace

std::string_view BitHeader::design_name() const {
  return std::string_view(design).substr(0, design.find(';'));
}

std::string BitHeader::option(std::string_view name) const {
  for (std::string_view rest = design; !rest.empty();) {
    std::string_view value = take_until(rest, ';');
    if (to_lower(trim(take_until(value, '='))) == name) return std::string(trim(value));
  }
  return {};
}

bool begins_as_bit(std::string_view file) {
  return !file.empty() && kBitPreamble.starts_with(file.substr(0, kBitPreamble.size()));
}

Result<BitHeader> take_bit_header(std::string_view& file) {
  CT_TRY(take_bytes(file, kBitPreamble.size()));
  BitHeader header;
  while (true) {
    CT_ASSIGN(const std::uint32_t key, take_big_endian(file, 1));
    if (key == kPayloadKey) break;
    if (key - 'a' >= kBitFields.size()) {
      return fail(COTENANT_INVALID,
                  "it is damaged: its .bit header has a field with the key {:#04x}; copy it again",
                  key);
    }
    CT_ASSIGN(const std::uint32_t length, take_big_endian(file, 2));
    CT_ASSIGN(const std::string_view text, take_bytes(file, length));
    header.*kBitFields[key - 'a'] = printable(text.substr(0, text.find('\0')), kMaxFieldBytes);
  }
  CT_ASSIGN(const std::uint32_t length, take_big_endian(file, 4));
  if (file.size() < length) {
    return fail(COTENANT_INVALID,
                "it is cut short: its header promises {} bytes of configuration, and {} follow; "
                "copy it again",
                length, file.size());
  }
  if (file.find_first_not_of("\x00\xFF"sv, length) != std::string_view::npos) {
    return fail(COTENANT_INVALID,
                "it is damaged: its header promises {} bytes of configuration, and {} follow; copy "
                "it again, as binary",
                length, file.size());
  }
  file = file.substr(0, length);
  return header;
}

std::string to_bit(const BitHeader& header, std::string_view payload) {
  std::string file(kBitPreamble);
  char key = 'a';
  for (const auto field : kBitFields) {
    const std::string_view text = std::string_view(header.*field).substr(0, kMaxFieldBytes);
    file += key++;
    append_big_endian(file, text.size() + 1, 2);
    file.append(text) += '\0';
  }
  file += kPayloadKey;
  append_big_endian(file, payload.size(), 4);
  file += payload;
  return file;
}

}  // namespace ct::fpga
