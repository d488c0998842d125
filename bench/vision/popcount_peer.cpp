#include "bench/vision/popcount_peer.hpp"

namespace ct::bench {

void match_by_popcount(const std::uint64_t* map, std::size_t entries, const std::uint64_t* queries,
                       std::size_t count, std::uint32_t* nearest) {
  for (; count > 0; --count, queries += 4, nearest += 3) {
    std::uint32_t index = 0;
    std::uint32_t best = ~0U;
    std::uint32_t second = ~0U;
    for (std::size_t entry = 0; entry < entries; ++entry) {
      std::uint32_t distance = 0;
      for (std::size_t i = 0; i < 4; ++i)
        distance += __builtin_popcountll(queries[i] ^ map[4 * entry + i]);
      if (distance >= second) continue;
      second = distance < best ? best : distance;
      if (distance >= best) continue;
      best = distance;
      index = entry;
    }
    nearest[0] = index;
    nearest[1] = best;
    nearest[2] = second;
  }
}

}  // namespace ct::bench
