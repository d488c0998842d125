// Remembers the truth about the mixes met, which a fit is slow to work out.
#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "core/rng.hpp"
#include "truth/platform.hpp"

namespace ct::sim {

class MixCache {
 public:
  // Valid until the next question.
  struct Answer {
    double watts = 0;                  // 0 if power is unknown
    const double* group_ms = nullptr;  // for each share of the mix
  };

  // A mix's key is the sum of this over its slots, so it can be kept up as they come and go.
  static constexpr std::uint64_t key_of(std::uint32_t kernel) { return Rng(kernel).next(); }

  explicit MixCache(const truth::Behaviour& behaviour);

  Answer ask(std::span<const truth::Share> mix);

  // `list_mix` is called only if the mix with that key is new.
  template <typename ListMix>
  Answer ask(std::uint64_t key, ListMix list_mix) {
    std::uint32_t start = start_of(key);
    if (start == 0) start = learn(key, list_mix());
    return {values_[start + 1], values_.data() + start + kHeadValues};
  }

  void prefetch(std::uint64_t key) const {
    __builtin_prefetch(&starts_[place_of(key) & (starts_.size() - 1)]);
  }

 private:
  static constexpr std::size_t kHeadValues = 2;

  // Sums of a few numbers share patterns, which the product breaks up.
  static std::size_t place_of(std::uint64_t key) {
    return (key ^ (key >> 29U)) * 0x9e3779b97f4a7c15ULL >> 32U;
  }

  std::uint64_t key_at(std::uint32_t start) const {
    return std::bit_cast<std::uint64_t>(values_[start]);
  }

  // The key's own entry, or the free one that it would get.
  std::uint32_t& start_of(std::uint64_t key) {
    const std::size_t mask = starts_.size() - 1;
    for (std::size_t place = place_of(key);; ++place) {
      std::uint32_t& start = starts_[place & mask];
      if (start == 0 || key_at(start) == key) return start;
    }
  }

  std::uint32_t learn(std::uint64_t key, std::span<const truth::Share> mix);
  void forget_all();

  const truth::Behaviour& behaviour_;
  std::vector<double> values_;  // for each mix: the bits of its key, its power, and its times
  std::vector<std::uint32_t> starts_;  // in those, or 0: a hash table of a power of two entries
  std::size_t mixes_ = 0;
};

}  // namespace ct::sim
