#include "truth/mix_index.hpp"

#include <algorithm>

#include "core/rng.hpp"

namespace ct::truth {

std::uint32_t slots_of(std::span<const Share> mix) {
  std::uint32_t slots = 0;
  for (const Share share : mix) slots += share.slots;
  return slots;
}

std::uint64_t hash_of(std::span<const Share> mix) {
  std::uint64_t hash = 0;
  for (const Share share : mix) hash += scramble(std::uint64_t{share.kernel} << 32U | share.slots);
  return scramble(hash);
}

std::size_t MixIndex::bucket_of(std::span<const Share> mix) const {
  const std::size_t mask = buckets_.size() - 1;
  std::size_t bucket = hash_of(mix) & mask;
  while (buckets_[bucket] != 0 && !std::ranges::equal((*this)[buckets_[bucket] - 1], mix)) {
    bucket = (bucket + 1) & mask;
  }
  return bucket;
}

std::optional<std::uint32_t> MixIndex::find(std::span<const Share> mix) const {
  const std::uint32_t entry = buckets_[bucket_of(mix)];
  if (entry == 0) return {};
  return entry - 1;
}

std::uint32_t MixIndex::add(std::span<const Share> mix) {
  std::uint32_t& entry = buckets_[bucket_of(mix)];
  if (entry != 0) return entry - 1;
  shares_.insert(shares_.end(), mix.begin(), mix.end());
  starts_.push_back(shares_.size());
  entry = size();
  if (size() > buckets_.size() / 2) {
    buckets_.assign(buckets_.size() * 2, 0);
    for (std::uint32_t i = 0; i < size(); ++i) buckets_[bucket_of((*this)[i])] = i + 1;
  }
  return size() - 1;
}

}  // namespace ct::truth
