// Appends one flat JSON object to a text, several times quicker than building a tree.
#pragma once

#include <array>
#include <charconv>
#include <optional>
#include <string>
#include <string_view>

#include "core/ids.hpp"

namespace ct::daemon {

class JsonWriter {
 public:
  explicit JsonWriter(std::string& out) : out_(out) { out_ += '{'; }
  JsonWriter(const JsonWriter&) = delete;
  JsonWriter& operator=(const JsonWriter&) = delete;
  ~JsonWriter() { out_.back() = '}'; }

  // There must be at least one. Texts must be UTF-8, and a time is written in seconds.
  template <typename Value>
  JsonWriter& operator()(std::string_view key, const Value& value) {
    out_ += '"';
    out_ += key;
    out_ += "\":";
    put(value);
    out_ += ',';
    return *this;
  }

 private:
  void put(std::nullopt_t /*null*/) { out_ += "null"; }

  template <typename Value>
  void put(const std::optional<Value>& value) {
    value ? put(*value) : put(std::nullopt);
  }

  template <std::integral Whole>
  void put(Whole number) {
    std::array<char, 24> digits;
    out_.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
  }

  void put(Nanos time) {
    constexpr std::int64_t kMicros = 1'000'000;
    const std::int64_t micros = std::max<std::int64_t>(time.count(), 0) / 1000;
    put(micros / kMicros);
    // With a leading 1, which keeps the zeros after it and then becomes the point.
    put(kMicros + micros % kMicros);
    out_[out_.size() - 7] = '.';
  }

  void put(std::string_view text) {
    out_ += '"';
    for (const char letter : text) {
      if (letter == '"' || letter == '\\') out_ += '\\';
      out_ += static_cast<unsigned char>(letter) < ' ' ? ' ' : letter;
    }
    out_ += '"';
  }

  std::string& out_;
};

}  // namespace ct::daemon
