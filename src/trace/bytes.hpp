// Numbers and texts as bytes, for pages and capture files.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>

#include "core/ids.hpp"

namespace ct::trace {

static_assert(std::endian::native == std::endian::little);

// Over 70 years. Sums and differences of a few such times cannot overflow.
inline constexpr Nanos kLatestTime{std::int64_t{1} << 61U};

struct ByteWriter {
  // Seven bits to a byte, the lowest first.
  void number(std::uint64_t value) {
    for (; value >= 0x80; value >>= 7U) bytes += static_cast<char>(value | 0x80U);
    bytes += static_cast<char>(value);
  }
  void time(Nanos value) { number(value < Nanos{} ? 0 : value.count()); }
  void text(std::string_view value) {
    number(value.size());
    bytes += value;
  }
  template <typename Plain>
  void plain(const Plain& value) {
    static_assert(std::is_trivially_copyable_v<Plain>);
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  }

  std::string bytes;
};

// The bytes may be anything. After the first flaw, all reads give zeros.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  bool is_sound() const { return is_sound_; }
  bool has_more() const { return !rest_.empty(); }

  void require(bool condition) {
    if (condition) return;
    is_sound_ = false;
    rest_ = {};
  }

  std::uint64_t number(std::uint64_t most = ~std::uint64_t{0}) {
    std::uint64_t value = 0;
    std::uint64_t byte = 0x80;
    for (unsigned shift = 0; byte >= 0x80 && shift < 64; shift += 7) {
      byte = plain<std::uint8_t>();
      value |= (byte & 0x7fU) << shift;
    }
    require(byte < 0x80 && value <= most);
    return is_sound_ ? value : 0;
  }
  Nanos time(Nanos most = kLatestTime) { return Nanos(number(most.count())); }
  std::string_view text() { return take(number()); }
  template <typename Plain>
  Plain plain() {
    Plain value{};
    const std::string_view bytes = take(sizeof value);
    if (is_sound_) std::memcpy(static_cast<void*>(&value), bytes.data(), sizeof value);
    return value;
  }

 private:
  std::string_view take(std::uint64_t bytes) {
    require(bytes <= rest_.size());
    const std::string_view taken = rest_.substr(0, static_cast<std::size_t>(bytes));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string_view rest_;
  bool is_sound_ = true;
};

}  // namespace ct::trace
