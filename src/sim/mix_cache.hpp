// Remembers the truth about the mixes met, which a fit is slow to work out.
#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "core/rng.hpp"
#include "truth/platform.hpp"

namespace ct::sim {

class MixCache {
 public:
  // Valid until the next question.
  struct Answer {
    double watts = 0;  // 0 if power is unknown
    std::span<const double> group_ms;
  };

  explicit MixCache(const truth::Behaviour& behaviour) : behaviour_(behaviour) {}

  Answer ask(std::span<const truth::Share> mix) {
    std::uint64_t hash = 0;
    for (const truth::Share& share : mix) hash += Rng(share.kernel).next() * share.slots;
    if (values_.size() > kMostValues) {
      starts_.clear();
      values_.clear();
    }
    const auto [entry, is_new] = starts_.try_emplace(hash, values_.size());
    if (is_new) {
      values_.push_back(behaviour_.watts(mix).value_or(0));
      values_.resize(values_.size() + mix.size());
      if (!mix.empty()) behaviour_.group_ms(mix, std::span(values_).last(mix.size()));
    }
    return {values_[entry->second], std::span(values_).subspan(entry->second + 1, mix.size())};
  }

 private:
  static constexpr std::size_t kMostValues = 1'000'000;

  const truth::Behaviour& behaviour_;
  std::unordered_map<std::uint64_t, std::size_t> starts_;
  std::vector<double> values_;  // for each mix, its power and then its times
};

}  // namespace ct::sim
