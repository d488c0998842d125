#include "engine/id_table.hpp"

#include <gtest/gtest.h>

#include <map>

#include "core/rng.hpp"

namespace ct {
namespace {

struct Record {
  explicit Record(JobId job) : id(job) {}
  JobId id;
};

TEST(IdTable, AgreesWithAMapThroughBurstsAndNeverMovesARecord) {
  Rng rng(1);
  IdTable<Record> table;
  std::map<JobId, const Record*> expected;
  for (const std::uint64_t stride : {1ULL, 256ULL, 0x1234'5678'9abcULL}) {
    for (int step = 0; step < 30'000; ++step) {
      const JobId id{stride * rng.below(12'000)};
      const auto known = expected.find(id);
      ASSERT_EQ(table.find(id), known == expected.end() ? nullptr : known->second);
      if (known == expected.end()) {
        expected[id] = &table.emplace(id);
      } else if (rng.below(2) == 0) {
        table.erase(*known->second);
        expected.erase(known);
      }
    }
    ASSERT_EQ(table.size(), expected.size());
    for (const auto& [id, record] : std::exchange(expected, {})) table.erase(*record);
    EXPECT_EQ(table.capacity(), 0) << "a burst's memory goes back";
  }
}

}  // namespace
}  // namespace ct
