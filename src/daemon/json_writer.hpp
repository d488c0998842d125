// Appends one flat JSON object to a text, many times quicker than building a tree.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "core/ids.hpp"

namespace ct::daemon {

// The object is in the text once the writer is gone.
class JsonWriter {
 public:
  struct Millionths {
    std::int64_t count = 0;
  };

  explicit JsonWriter(std::string& out) : out_(out) {}
  JsonWriter(const JsonWriter&) = delete;
  JsonWriter& operator=(const JsonWriter&) = delete;
  ~JsonWriter() {
    raw("}");
    flush();
  }

  // There must be at least one. Texts must be UTF-8, and a time is written in seconds.
  template <std::size_t kSize, typename Value>
  JsonWriter& operator()(const char (&key)[kSize], const Value& value) {
    char* at = room_for(kSize + 3);
    at[0] = std::exchange(separator_, ',');
    at[1] = '"';
    std::memcpy(at + 2, key, kSize - 1);
    at[kSize + 1] = '"';
    at[kSize + 2] = ':';
    used_ += kSize + 3;
    put(value);
    return *this;
  }

 private:
  static constexpr std::size_t kMaxDigits = 20;
  static constexpr std::size_t kLettersAtOnce = 128;

  // Each byte as it is written, or 0 if it needs a backslash.
  static constexpr std::array<char, 256> kShown = [] {
    std::array<char, 256> shown{};
    for (int byte = 0; byte < 256; ++byte) shown[byte] = static_cast<char>(std::max(byte, +' '));
    shown['"'] = shown['\\'] = 0;
    return shown;
  }();

  [[gnu::noinline]] void flush() {
    out_.append(pending_.data(), used_);
    used_ = 0;
  }

  char* room_for(std::size_t bytes) {
    if (used_ + bytes > pending_.size()) flush();
    return pending_.data() + used_;
  }

  template <std::size_t kSize>
  [[gnu::always_inline]] void raw(const char (&literal)[kSize]) {
    std::copy_n(literal, kSize - 1, room_for(kSize - 1));
    used_ += kSize - 1;
  }

  void put(std::nullopt_t /*null*/) { raw("null"); }

  template <typename Value>
  void put(const std::optional<Value>& value) {
    value ? put(*value) : put(std::nullopt);
  }

  template <std::integral Whole>
  void put(Whole number) {
    char* at = room_for(kMaxDigits);
    used_ += std::to_chars(at, at + kMaxDigits, number).ptr - at;
  }

  void put(std::span<const std::uint64_t> numbers) {
    raw("[");
    for (const std::uint64_t& number : numbers) {
      if (&number != numbers.data()) raw(",");
      put(number);
    }
    raw("]");
  }

  void put(Nanos time) { put(Millionths{time.count() / 1000}); }

  void put(Millionths number) {
    constexpr std::int64_t kMicros = 1'000'000;
    const std::int64_t micros = std::max<std::int64_t>(number.count, 0);
    put(micros / kMicros);
    // With a leading 1, which keeps the zeros after it and then becomes the point.
    put(kMicros + micros % kMicros);
    pending_[used_ - 7] = '.';
  }

  void put(std::string_view text) {
    raw("\"");
    for (std::size_t first = 0; first < text.size(); first += kLettersAtOnce) {
      char* at = room_for(2 * kLettersAtOnce);
      for (const char letter : text.substr(first, kLettersAtOnce)) {
        const char shown = kShown[static_cast<unsigned char>(letter)];
        if (shown == 0) [[unlikely]] {
          *at++ = '\\';
          *at++ = letter;
        } else {
          *at++ = shown;
        }
      }
      used_ = at - pending_.data();
    }
    raw("\"");
  }

  std::string& out_;
  // Appending to the string piece by piece takes several times as long.
  std::array<char, 1024> pending_;
  std::size_t used_ = 0;
  char separator_ = '{';
};

}  // namespace ct::daemon
