// Numbers distinct mixes in order of appearance, and finds them without allocating.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "truth/platform.hpp"

namespace ct::truth {

std::uint32_t slots_of(std::span<const Share> mix);
std::uint64_t hash_of(std::span<const Share> mix);

class MixIndex {
 public:
  std::uint32_t size() const { return static_cast<std::uint32_t>(starts_.size() - 1); }

  std::span<const Share> operator[](std::uint32_t mix) const {
    return std::span(shares_).subspan(starts_[mix], starts_[mix + 1] - starts_[mix]);
  }

  // The shares of all mixes are numbered too, so that values can be kept beside them.
  std::size_t first_share(std::uint32_t mix) const { return starts_[mix]; }
  std::size_t shares() const { return shares_.size(); }

  std::optional<std::uint32_t> find(std::span<const Share> mix) const;

  // Returns its number, whether or not it is new.
  std::uint32_t add(std::span<const Share> mix);

 private:
  std::size_t bucket_of(std::span<const Share> mix) const;

  std::vector<Share> shares_;
  std::vector<std::size_t> starts_{0};
  std::vector<std::uint32_t> buckets_ = std::vector<std::uint32_t>(16);  // a number + 1, or 0
};

}  // namespace ct::truth
