// A set of small numbers, such as a device's slots, kept as bits.
#pragma once

#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

namespace ct {

class IndexSet {
 public:
  using Word = std::uint64_t;
  static constexpr std::uint32_t kWordBits = 64;

  // It starts empty, and takes numbers below `bound`.
  explicit IndexSet(std::size_t bound) : words_((bound + kWordBits - 1) / kWordBits) {}

  static Word bit(std::uint32_t index) { return Word{1} << (index % kWordBits); }

  bool contains(std::uint32_t index) const { return (words_[index / kWordBits] & bit(index)) != 0; }
  void insert(std::uint32_t index) { words_[index / kWordBits] |= bit(index); }
  void erase(std::uint32_t index) { words_[index / kWordBits] &= ~bit(index); }
  void erase_if(std::uint32_t index, bool condition) {
    words_[index / kWordBits] &= ~(Word{condition} << (index % kWordBits));
  }

  // The set must not be empty.
  std::uint32_t lowest() const {
    std::size_t word = 0;
    while (words_[word] == 0) ++word;
    return static_cast<std::uint32_t>(word * kWordBits + std::countr_zero(words_[word]));
  }

  // Of the numbers that these bits of a word stand for, which must be some.
  static std::uint32_t highest_in(std::size_t word, Word bits) {
    return static_cast<std::uint32_t>(word * kWordBits + std::bit_width(bits) - 1);
  }

  std::size_t words() const { return words_.size(); }
  Word word(std::size_t word) const { return words_[word]; }
  Word& word(std::size_t word) { return words_[word]; }

  // Visits the numbers that these bits of a word stand for. Every visit is in ascending order.
  template <typename Visit>
  static void for_each_in(std::size_t word, Word bits, Visit&& visit) {
    for (; bits != 0; bits &= bits - 1) {
      visit(static_cast<std::uint32_t>(word * kWordBits + std::countr_zero(bits)));
    }
  }

  template <typename Visit>
  void for_each(Visit&& visit) const {
    for (std::size_t w = 0, end = words(); w < end; ++w) for_each_in(w, words_[w], visit);
  }

  // Leaves the set empty.
  template <typename Visit>
  void drain(Visit&& visit) {
    for (std::size_t w = 0, end = words(); w < end; ++w) {
      for_each_in(w, std::exchange(words_[w], 0), visit);
    }
  }

 private:
  std::vector<Word> words_;
};

}  // namespace ct
