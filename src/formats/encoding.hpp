// Text files in the encodings that editors and spreadsheets save.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "core/result.hpp"

namespace ct::formats {

// Fills `into` with the bytes from `offset` on, and returns their count, which is lower only at the
// end. It is never asked to skip bytes that it has not given yet.
using ByteSource = std::function<Result<std::size_t>(std::uint64_t offset, std::span<char> into)>;

// `bytes` must outlive it.
ByteSource source_of(std::string_view bytes);

// Gives UTF-8 without a byte-order mark, from UTF-8, UTF-16 or Windows-1252 (which covers Latin-1).
// Workbooks and archives are refused. A copy reads on by itself.
class TextDecoder {
 public:
  explicit TextDecoder(ByteSource source) : source_(std::move(source)) {}

  bool done() const { return done_; }
  std::uint64_t bytes_read() const { return offset_; }

  // Appends the next block, which ends between two characters.
  Result<void> append_to(std::string& text);

 private:
  enum class Encoding : std::uint8_t { eight_bit, utf16_little, utf16_big };

  Result<void> detect(std::string_view bytes);

  ByteSource source_;
  Encoding encoding_ = Encoding::eight_bit;
  std::uint64_t offset_ = 0;
  bool done_ = false;
};

// Also trims the no-break and zero-width spaces that come with pasted text.
std::string_view trim_spaces(std::string_view text);

}  // namespace ct::formats
