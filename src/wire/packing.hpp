// Structures with texts and lists in them, as a message's text. A structure lists its fields once,
// in an overload of `fields`, for both directions.
#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "core/ids.hpp"
#include "core/recipe.hpp"

namespace ct::wire {

template <typename Archive>
void fields(Archive& archive, User& user) {
  archive(user.uid, user.gid, user.groups);
}

template <typename Archive>
void fields(Archive& archive, Recipe& recipe) {
  archive(recipe.argv, recipe.environment, recipe.folder, recipe.umask, recipe.soft_limits);
}

class Packer {
 public:
  template <typename... Values>
  void operator()(Values&... values) {
    (put(values), ...);
  }

  std::string bytes;

 private:
  template <typename T>
  void put(T& value) {
    if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, Nanos>) {
      bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else {
      fields(*this, value);
    }
  }
  void put_size(std::size_t size) {
    auto narrow = static_cast<std::uint32_t>(size);
    put(narrow);
  }
  void put(std::string& text) {
    put_size(text.size());
    bytes += text;
  }
  template <typename T>
  void put(std::vector<T>& values) {
    put_size(values.size());
    for (T& value : values) put(value);
  }
  template <typename T>
  void put(std::optional<T>& value) {
    put_size(value ? 1 : 0);
    if (value) put(*value);
  }
};

// The bytes may be anything. What they claim is never allocated before it has been seen.
class Unpacker {
 public:
  explicit Unpacker(std::string_view bytes) : rest_(bytes) {}

  template <typename... Values>
  void operator()(Values&... values) {
    (get(values), ...);
  }

  bool is_whole() const { return !short_ && rest_.empty(); }

 private:
  std::string_view take(std::size_t bytes) {
    short_ |= bytes > rest_.size();
    const std::string_view taken = rest_.substr(0, short_ ? 0 : bytes);
    rest_.remove_prefix(taken.size());
    return taken;
  }
  template <typename T>
  void get(T& value) {
    if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, Nanos>) {
      const std::string_view bytes = take(sizeof value);
      if (!short_) std::memcpy(static_cast<void*>(&value), bytes.data(), sizeof value);
    } else {
      fields(*this, value);
    }
  }
  std::uint32_t get_size() {
    std::uint32_t size = 0;
    get(size);
    return size;
  }
  void get(bool& flag) {
    std::uint8_t byte = 0;
    get(byte);
    flag = byte != 0;
  }
  void get(std::string& text) { text = take(get_size()); }
  template <typename T>
  void get(std::vector<T>& values) {
    for (std::uint32_t left = get_size(); left > 0 && !short_; --left) get(values.emplace_back());
  }
  template <typename T>
  void get(std::optional<T>& value) {
    if (get_size() != 0) get(value.emplace());
  }

  std::string_view rest_;
  bool short_ = false;
};

template <typename T>
std::string pack(T value) {
  Packer packer;
  packer(value);
  return std::move(packer.bytes);
}

template <typename T>
std::optional<T> unpack(std::string_view bytes) {
  T value;
  Unpacker unpacker(bytes);
  unpacker(value);
  return unpacker.is_whole() ? std::optional(std::move(value)) : std::nullopt;
}

}  // namespace ct::wire
