#include "worker/vote.hpp"

#include <algorithm>
#include <cstring>

namespace ct::worker {
namespace {

using Word = std::uint32_t;

void vote_on_word(std::span<const std::byte* const> replicas, std::size_t offset,
                  std::span<std::byte> result, Completion& tally) {
  std::array<Word, kMaxRedundancy> storage{};
  const std::span<Word> words(storage.data(), replicas.size());
  for (std::size_t i = 0; i < words.size(); ++i) {
    std::memcpy(&words[i], replicas[i] + offset, result.size());
  }
  const Word chosen = words[0] == words[1] ? words[0] : words.back();
  const bool has_majority = std::ranges::count(words, chosen) > 1;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (!has_majority || words[i] != chosen) ++tally.mismatches.at(i);
  }
  tally.disputed = tally.disputed || !has_majority;
  std::memcpy(result.data(), &chosen, result.size());
}

// False, writing nothing, unless they all agree.
bool copy_if_equal(std::span<const std::byte* const> replicas, std::size_t offset,
                   std::span<std::byte> result) {
  const std::byte* first = replicas.front() + offset;
  for (const std::byte* other : replicas.subspan(1)) {
    if (std::memcmp(first, other + offset, result.size()) != 0) return false;
  }
  std::memcpy(result.data(), first, result.size());
  return true;
}

}  // namespace

void vote(std::span<const std::byte* const> replicas, std::size_t slice_bytes,
          std::span<std::byte> result, Completion& tally) {
  if (result.empty() || copy_if_equal(replicas, 0, result)) return;
  for (std::size_t first = 0; first < result.size(); first += slice_bytes) {
    const std::size_t end = std::min(first + slice_bytes, result.size());
    if (copy_if_equal(replicas, first, result.subspan(first, end - first))) continue;
    for (std::size_t at = first; at < end; at += sizeof(Word)) {
      vote_on_word(replicas, at, result.subspan(at, std::min(sizeof(Word), end - at)), tally);
    }
  }
}

}  // namespace ct::worker
