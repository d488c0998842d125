// The unused parts of one arena.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>

namespace ct::client {

// Best fit; neighbours merge when they are given back.
class FreeList {
 public:
  explicit FreeList(std::uint64_t bytes) { insert(0, bytes); }

  // The offset of `bytes` that were free.
  std::optional<std::uint64_t> take(std::uint64_t bytes) {
    const auto fit = by_size_.lower_bound({bytes, 0});
    if (fit == by_size_.end()) return std::nullopt;
    const auto [size, offset] = *fit;
    erase(by_offset_.find(offset));
    if (size > bytes) insert(offset + bytes, size - bytes);
    return offset;
  }

  void give_back(std::uint64_t offset, std::uint64_t bytes) {
    if (const auto after = by_offset_.find(offset + bytes); after != by_offset_.end()) {
      bytes += after->second;
      erase(after);
    }
    if (auto before = by_offset_.lower_bound(offset); before != by_offset_.begin()) {
      --before;
      if (before->first + before->second == offset) {
        offset = before->first;
        bytes += before->second;
        erase(before);
      }
    }
    insert(offset, bytes);
  }

 private:
  void insert(std::uint64_t offset, std::uint64_t bytes) {
    by_offset_.emplace(offset, bytes);
    by_size_.emplace(bytes, offset);
  }
  void erase(std::map<std::uint64_t, std::uint64_t>::iterator part) {
    by_size_.erase({part->second, part->first});
    by_offset_.erase(part);
  }

  std::map<std::uint64_t, std::uint64_t> by_offset_;
  std::set<std::pair<std::uint64_t, std::uint64_t>> by_size_;
};

}  // namespace ct::client
