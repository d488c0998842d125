#include "sim/mix_cache.hpp"

#include <utility>

namespace ct::sim {
namespace {

constexpr std::size_t kFirstEntries = 256;
constexpr std::size_t kMostValues = 1'000'000;

}  // namespace

MixCache::MixCache(const truth::Behaviour& behaviour) : behaviour_(behaviour) { forget_all(); }

void MixCache::forget_all() {
  starts_.assign(kFirstEntries, 0);
  mixes_ = 0;
  values_.assign(1, 0);  // so that no mix starts at 0
}

MixCache::Answer MixCache::ask(std::span<const truth::Share> mix) {
  std::uint64_t key = 0;
  for (const truth::Share& share : mix) key += key_of(share.kernel) * share.slots;
  return ask(key, [&] { return mix; });
}

std::uint32_t MixCache::learn(std::uint64_t key, std::span<const truth::Share> mix) {
  if (values_.size() > kMostValues) forget_all();
  if (++mixes_ > starts_.size() / 3) {
    const std::size_t entries = 4 * starts_.size();
    for (const std::uint32_t old : std::exchange(starts_, std::vector<std::uint32_t>(entries))) {
      if (old != 0) start_of(key_at(old)) = old;
    }
  }
  const auto start = static_cast<std::uint32_t>(values_.size());
  start_of(key) = start;
  values_.resize(start + kHeadValues + mix.size());
  values_[start] = std::bit_cast<double>(key);
  values_[start + 1] = behaviour_.watts(mix).value_or(0);
  if (!mix.empty()) behaviour_.group_ms(mix, std::span(values_).last(mix.size()));
  return start;
}

}  // namespace ct::sim
