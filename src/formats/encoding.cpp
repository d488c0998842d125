#include "formats/encoding.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "core/text.hpp"

namespace ct::formats {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kByteOrderMark = "\uFEFF";

void append_utf8(std::uint32_t point, std::string& text) {
  if (point < 0x80) {
    text += static_cast<char>(point);
    return;
  }
  const unsigned trailing = 1 + unsigned{point >= 0x800} + unsigned{point >= 0x10000};
  text += static_cast<char>(0xff80U >> trailing | point >> (6 * trailing));
  for (unsigned i = trailing; i-- > 0;) {
    text += static_cast<char>(0x80U | (point >> (6 * i) & 0x3fU));
  }
}

// The length of the UTF-8 character that `text` starts with, or 0.
std::size_t utf8_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return 1;
  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  if (lead < 0xc2 || lead > 0xf4 || length > text.size()) return 0;
  const auto continues = [](unsigned char byte) { return (byte & 0xc0U) == 0x80; };
  return std::all_of(text.begin() + 1, text.begin() + length, continues) ? length : 0;
}

// Decides for each character, since files that were joined may have both encodings.
std::string from_8_bit(std::string_view bytes) {
  constexpr std::u16string_view windows_block = u"€?‚ƒ„…†‡ˆ‰Š‹Œ?Ž??‘’“”•–—˜™š›œ?žŸ";
  static_assert(windows_block.size() == 32);
  std::string text;
  text.reserve(bytes.size());
  while (!bytes.empty()) {
    const std::size_t length = utf8_length(bytes);
    const auto byte = static_cast<unsigned char>(bytes[0]);
    if (length == 0) append_utf8(byte < 0xa0 ? windows_block[byte - 0x80] : byte, text);
    text += bytes.substr(0, length);
    bytes.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return text;
}

Result<std::string> from_utf16(std::string_view bytes, bool big_endian) {
  if (bytes.size() % 2 != 0) {
    return fail(COTENANT_INVALID, "the UTF-16 text ends in half a character; save it again");
  }
  const auto unit = [&](std::size_t at) {
    const std::uint32_t first = static_cast<unsigned char>(bytes[at]);
    const std::uint32_t second = static_cast<unsigned char>(bytes[at + 1]);
    return big_endian ? first << 8U | second : second << 8U | first;
  };
  std::string text;
  for (std::size_t at = 0; at < bytes.size(); at += 2) {
    std::uint32_t point = unit(at);
    if (point >> 10U == 0x36 && at + 2 < bytes.size() && unit(at + 2) >> 10U == 0x37) {
      at += 2;
      point = 0x10000 + ((point & 0x3ffU) << 10U | (unit(at) & 0x3ffU));
    }
    append_utf8(point >> 11U == 0x1b ? 0xfffd : point, text);
  }
  return text;
}

Result<std::string> transcode(std::string_view bytes) {
  // Without a mark, UTF-16 shows by the zero in every other byte of its first letters.
  const bool zeros_first = bytes.size() >= 4 && bytes[0] == 0 && bytes[2] == 0;
  const bool zeros_second = bytes.size() >= 4 && bytes[1] == 0 && bytes[3] == 0;
  if (bytes.starts_with("\xfe\xff") || zeros_first) return from_utf16(bytes, true);
  if (bytes.starts_with("\xff\xfe") || zeros_second) return from_utf16(bytes, false);
  return from_8_bit(bytes);
}

}  // namespace

Result<std::string> decode_text(std::string_view bytes) {
  if (bytes.starts_with("PK\3\4") || bytes.starts_with("\xd0\xcf\x11\xe0")) {
    return fail(COTENANT_INVALID, "this is a workbook or a zip archive; save the sheet as CSV");
  }
  if (bytes.starts_with("\x1f\x8b")) {
    return fail(COTENANT_INVALID, "this file is compressed; unpack it with gunzip");
  }
  CT_ASSIGN(std::string text, transcode(bytes));
  while (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  if (text.ends_with('\x1a')) text.pop_back();  // the end-of-file mark of DOS's `copy`
  if (text.find('\0') != std::string::npos) {
    return fail(COTENANT_INVALID, "this is not text in UTF-8, UTF-16 or Latin-1; save it as CSV");
  }
  return text;
}

std::string_view trim_spaces(std::string_view text) {
  constexpr std::array spaces = {"\u00A0"sv, "\u202F"sv, "\u200B"sv, "\u3000"sv, kByteOrderMark};
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    text = trim(text);
    for (const std::string_view space : spaces) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

}  // namespace ct::formats
