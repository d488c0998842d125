#include "learn/automatic/key_table.hpp"

#include <gtest/gtest.h>

#include <map>

namespace ct::automatic {
namespace {

TEST(KeyTable, AgreesWithAMapThroughInsertsAndErasures) {
  Rng rng(1);
  KeyTable table;
  std::map<std::uint64_t, std::uint32_t> map;
  constexpr std::uint64_t kKeys = 200;
  for (std::uint32_t step = 0; step < 2000; ++step) {
    const std::uint64_t key = rng.below(kKeys);
    if (map.emplace(key, step).second) {
      table.insert(key, step);
    } else {
      table.erase(key);
      map.erase(key);
    }
    for (std::uint64_t other = 0; other < kKeys; ++other) {
      ASSERT_EQ(table.find(other), map.contains(other) ? std::optional(map[other]) : std::nullopt);
    }
  }
}

}  // namespace
}  // namespace ct::automatic
