// Maps keys to small indices. Flat, unlike the standard maps, because every snapshot copies it.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "core/rng.hpp"

namespace ct::automatic {

class KeyTable {
 public:
  std::optional<std::uint32_t> find(std::uint64_t key) const {
    const std::uint32_t index = indices_[place_of(key)];
    return index == kEmpty ? std::nullopt : std::optional(index);
  }

  // The key must be absent.
  void insert(std::uint64_t key, std::uint32_t index) {
    if (2 * ++count_ > keys_.size()) grow();
    put(key, index);
  }

  // The key must be present.
  void erase(std::uint64_t key) {
    --count_;
    std::size_t at = place_of(key);
    indices_[at] = kEmpty;
    // The gap would hide the entries that were pushed past it.
    for (at = next(at); indices_[at] != kEmpty; at = next(at)) {
      put(keys_[at], std::exchange(indices_[at], kEmpty));
    }
  }

 private:
  static constexpr std::uint32_t kEmpty = ~0U;
  static constexpr std::size_t kFirstSize = 16;

  std::size_t next(std::size_t at) const { return (at + 1) & (keys_.size() - 1); }

  // The key's entry, or the empty one where it would be.
  std::size_t place_of(std::uint64_t key) const {
    std::size_t at = next(scramble(key));
    while (indices_[at] != kEmpty && keys_[at] != key) at = next(at);
    return at;
  }

  void put(std::uint64_t key, std::uint32_t index) {
    const std::size_t at = place_of(key);
    keys_[at] = key;
    indices_[at] = index;
  }

  void grow() {
    const std::size_t size = 2 * keys_.size();
    const auto keys = std::exchange(keys_, std::vector<std::uint64_t>(size));
    const auto indices = std::exchange(indices_, std::vector(size, kEmpty));
    for (std::size_t at = 0; at < keys.size(); ++at) {
      if (indices[at] != kEmpty) put(keys[at], indices[at]);
    }
  }

  std::vector<std::uint64_t> keys_ = std::vector<std::uint64_t>(kFirstSize);
  std::vector<std::uint32_t> indices_ = std::vector(kFirstSize, kEmpty);
  std::size_t count_ = 0;
};

}  // namespace ct::automatic
