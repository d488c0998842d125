// Seeded randomness that is the same on every platform, which <random>'s distributions are not.
#pragma once

#include <cstdint>

namespace ct {

// The finaliser of SplitMix64: nearby inputs give unrelated outputs.
constexpr std::uint64_t scramble(std::uint64_t value) {
  value = (value ^ (value >> 30U)) * 0xbf58476d1ce4e5b9ULL;
  value = (value ^ (value >> 27U)) * 0x94d049bb133111ebULL;
  return value ^ (value >> 31U);
}

class Rng {
 public:
  explicit constexpr Rng(std::uint64_t seed) : state_(seed) {}

  constexpr std::uint64_t next() { return scramble(state_ += 0x9e3779b97f4a7c15ULL); }

  // In [0, bound). The bias is under bound / 2^64.
  constexpr std::uint64_t below(std::uint64_t bound) { return next() % bound; }

  // In [0, 1).
  constexpr double uniform() { return static_cast<double>(next() >> 11U) * 0x1p-53; }

 private:
  std::uint64_t state_;
};

}  // namespace ct
