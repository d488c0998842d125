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
constexpr std::size_t kBlockBytes = std::size_t{64} << 10U;
constexpr std::size_t kLongestCharacter = 4;  // in bytes, in any of the encodings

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
  // These would spell a character at needless length, a surrogate, or a number beyond Unicode.
  const auto second = static_cast<unsigned char>(text[1]);
  if ((lead == 0xe0 && second < 0xa0) || (lead == 0xf0 && second < 0x90) ||
      (lead == 0xed && second >= 0xa0) || (lead == 0xf4 && second >= 0x90)) {
    return 0;
  }
  const auto continues = [](unsigned char byte) { return (byte & 0xc0U) == 0x80; };
  return std::all_of(text.begin() + 1, text.begin() + length, continues) ? length : 0;
}

// These two decode the characters that start before `stop`, and return the bytes that they took.

// Decides for each character, since files that were joined may have both encodings.
std::size_t from_8_bit(std::string_view bytes, std::size_t stop, std::string& text) {
  constexpr std::u16string_view windows_block = u"€?‚ƒ„…†‡ˆ‰Š‹Œ?Ž??‘’“”•–—˜™š›œ?žŸ";
  static_assert(windows_block.size() == 32);
  const auto is_ascii = [](unsigned char byte) { return byte < 0x80; };
  std::size_t at = 0;
  while (at < stop) {
    const std::string_view rest = bytes.substr(at, stop - at);
    const std::string_view ascii(rest.begin(),
                                 std::find_if_not(rest.begin(), rest.end(), is_ascii));
    text += ascii;
    at += ascii.size();
    if (at == stop) break;
    const std::size_t length = utf8_length(bytes.substr(at));
    const auto byte = static_cast<unsigned char>(bytes[at]);
    if (length == 0) append_utf8(byte < 0xa0 ? windows_block[byte - 0x80] : byte, text);
    text += bytes.substr(at, length);
    at += std::max<std::size_t>(length, 1);
  }
  return at;
}

std::size_t from_utf16(std::string_view bytes, std::size_t stop, bool big_endian,
                       std::string& text) {
  const auto unit = [&](std::size_t at) {
    const std::uint32_t first = static_cast<unsigned char>(bytes[at]);
    const std::uint32_t second = static_cast<unsigned char>(bytes[at + 1]);
    return big_endian ? first << 8U | second : second << 8U | first;
  };
  std::size_t at = 0;
  for (; at < stop; at += 2) {
    std::uint32_t point = unit(at);
    if (point >> 10U == 0x36 && at + 2 < bytes.size() && unit(at + 2) >> 10U == 0x37) {
      at += 2;
      point = 0x10000 + ((point & 0x3ffU) << 10U | (unit(at) & 0x3ffU));
    }
    append_utf8(point >> 11U == 0x1b ? 0xfffd : point, text);
  }
  return at;
}

}  // namespace

ByteSource source_of(std::string_view bytes) {
  return [bytes](std::uint64_t offset, std::span<char> into) -> Result<std::size_t> {
    return bytes.copy(into.data(), into.size(), offset);
  };
}

Result<void> TextDecoder::detect(std::string_view bytes) {
  if (bytes.starts_with("PK\3\4") || bytes.starts_with("\xd0\xcf\x11\xe0")) {
    return fail(COTENANT_INVALID, "this is a workbook or a zip archive; save the sheet as CSV");
  }
  if (bytes.starts_with("\x1f\x8b")) {
    return fail(COTENANT_INVALID, "this file is compressed; unpack it with gunzip");
  }
  // Without a mark, UTF-16 shows by the zero in every other byte of its first letters.
  const bool zeros_first = bytes.size() >= 4 && bytes[0] == 0 && bytes[2] == 0;
  const bool zeros_second = bytes.size() >= 4 && bytes[1] == 0 && bytes[3] == 0;
  if (bytes.starts_with("\xff\xfe") || zeros_second) encoding_ = Encoding::utf16_little;
  if (bytes.starts_with("\xfe\xff") || zeros_first) encoding_ = Encoding::utf16_big;
  return {};
}

Result<void> TextDecoder::append_to(std::string& text) {
  std::array<char, kBlockBytes> block;
  CT_ASSIGN(const std::size_t count, source_(offset_, block));
  const std::string_view bytes(block.data(), count);
  const bool first = offset_ == 0;
  if (first) CT_TRY(detect(bytes));
  done_ = count < block.size();
  const std::size_t stop = done_ ? count : count - kLongestCharacter;
  const std::size_t start = text.size();
  if (encoding_ == Encoding::eight_bit) {
    offset_ += from_8_bit(bytes, stop, text);
  } else if (count % 2 == 0) {
    offset_ += from_utf16(bytes, stop, encoding_ == Encoding::utf16_big, text);
  } else {
    return fail(COTENANT_INVALID, "the UTF-16 text ends in half a character; save it again");
  }
  while (first && std::string_view(text).substr(start).starts_with(kByteOrderMark)) {
    text.erase(start, kByteOrderMark.size());
  }
  if (done_ && text.ends_with('\x1a')) text.pop_back();  // the end-of-file mark of DOS's `copy`
  return {};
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
