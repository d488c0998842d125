// Any bytes that are decoded give well-formed UTF-8, wherever a block ends.
#include <bit>

#include "formats/encoding.hpp"
#include "fuzz.hpp"

using namespace ct;

namespace {

Result<std::string> decode_text(std::string_view bytes) {
  std::string text;
  for (formats::TextDecoder decoder(formats::source_of(bytes)); !decoder.done();) {
    CT_TRY(decoder.append_to(text));
  }
  return text;
}

bool is_utf8(std::string_view text) {
  constexpr std::uint32_t kLowest[] = {0, 0, 0x80, 0x800, 0x10000};
  for (std::size_t at = 0; at < text.size();) {
    const auto lead = static_cast<unsigned char>(text[at++]);
    const int length = std::countl_one(lead);
    if (length == 1 || length > 4) return false;
    std::uint32_t point = lead & (0x7fU >> length);
    for (int i = 1; i < length; ++i) {
      if (at == text.size() || (text[at] & 0xc0) != 0x80) return false;
      point = point << 6U | (text[at++] & 0x3fU);
    }
    if (point < kLowest[length] || point > 0x10ffff || (point >= 0xd800 && point < 0xe000))
      return false;
  }
  return true;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view bytes = fuzz::text_of(data, size);
  const auto text = decode_text(bytes);
  if (!fuzz::accepted(text)) return 0;
  CT_ASSERT(is_utf8(*text));

  // This is slow, so only some inputs get it: the first block ends in the middle of the input.
  if (size % 16 != 0) return 0;
  const std::string start = "text";
  const std::string padding((std::size_t{64} << 10U) - 8 - size / 2 % 1024, 'x');
  const std::string shifted = decode_text(padding + start + std::string(bytes)).value();
  CT_ASSERT(shifted.substr(padding.size()) == decode_text(start + std::string(bytes)).value());
  return 0;
}
