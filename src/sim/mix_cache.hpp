// Remembers the truth about the mixes met, which a fit is slow to work out.
#pragma once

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
    std::uint32_t start = entry_for(key).start;
    if (start == 0) start = learn(key, list_mix());
    return {values_[start], &values_[start] + 1};
  }

 private:
  struct Entry {
    std::uint64_t key = 0;
    std::uint32_t start = 0;  // in `values_`; 0 if the entry is free
  };

  // The key's own, or the free one that it would get.
  Entry& entry_for(std::uint64_t key) {
    const std::size_t mask = entries_.size() - 1;
    // Sums of a few numbers share patterns, which the product breaks up.
    for (std::size_t place = (key ^ (key >> 29U)) * 0x9e3779b97f4a7c15ULL >> 32U;; ++place) {
      Entry& entry = entries_[place & mask];
      if (entry.key == key || entry.start == 0) return entry;
    }
  }

  std::uint32_t learn(std::uint64_t key, std::span<const truth::Share> mix);
  void forget_all();

  const truth::Behaviour& behaviour_;
  std::vector<Entry> entries_;  // open addressing; a power of two, and at most half full
  std::size_t mixes_ = 0;
  std::vector<double> values_;  // for each mix, its power and then its times
};

}  // namespace ct::sim
