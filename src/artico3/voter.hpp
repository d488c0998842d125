// How the members of a TMR or DMR group settle on one word.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace ct::artico3 {

// Of a larger group, only the lowest slots vote.
inline constexpr std::size_t kMaxVoters = 3;

struct Verdict {
  std::uint32_t word = 0;
  std::uint32_t blamed = 0;  // a bit for each voter whose error counter rises
};

// `words` are those of one to three voters, by rising slot.
constexpr Verdict vote(std::span<const std::uint32_t> words) {
  if (words.size() < 3) return {words.back(), words.front() == words.back() ? 0U : 0b11U};
  if (words[0] == words[1]) return {words[0], words[0] == words[2] ? 0U : 0b100U};
  if (words[0] == words[2]) return {words[2], 0b010U};
  return {words[2], words[1] == words[2] ? 0b001U : 0b111U};
}

}  // namespace ct::artico3
