#include "knowledge/work.hpp"

#include <gmock/gmock.h>

namespace ct::knowledge {
namespace {

// Stored files depend on these very numbers.
TEST(WorkKeys, NeverChange) {
  EXPECT_EQ(stable_hash("foobar"), 0x85944171f73967e8ULL);  // FNV-1a's published value
  const WorkKey family = family_key("0123abcd", "triad", DeviceKind::cuda);
  EXPECT_EQ(raw(family), 0x8c05373a44bc0000ULL);
  EXPECT_EQ(raw(work_key(family, 4096, 16)), 0x8c05373a44bc0000ULL + 48ULL * 255 + 16 + 1);
}

TEST(WorkKeys, TellApartWhatMayRunDifferently) {
  const WorkKey family = family_key("ab", "c", DeviceKind::cpu);
  EXPECT_NE(family, family_key("a", "bc", DeviceKind::cpu));
  EXPECT_NE(family, family_key("ab", "d", DeviceKind::cpu));
  EXPECT_NE(family, family_key("ab", "c", DeviceKind::cuda));
  EXPECT_EQ(work_key(family, 4096, 0), work_key(family, 4100, 0));
  EXPECT_NE(work_key(family, 4096, 0), work_key(family, 5000, 0));
  EXPECT_NE(work_key(family, 4096, 0), work_key(family, 0, 4096));
  EXPECT_NE(work_key(family, 100, 1U << 20U), work_key(family, 200, 1U << 20U));
}

TEST(WorkNames, GrowOnlyAsFarAsNeeded) {
  const auto work = [](std::uint64_t key, const char* kernel, std::uint64_t bytes) {
    return LabelledWork{WorkKey{key}, {.kernel = kernel, .group_bytes = bytes}};
  };
  const std::vector works{work(1, "aes", 8),
                          work(2, "kmp", 8),
                          work(3, "kmp", 99),
                          work(0xa1ULL << 56U, "Own", 4),
                          work(0xb2ULL << 56U, "own", 4),
                          work(4, "twin", 1),
                          work(5, "twin", 1)};
  EXPECT_THAT(distinct_names(works),
              ::testing::ElementsAre("aes", "kmp@8", "kmp@99", "Own@4#a100", "own@4#b200",
                                     ::testing::EndsWith("04"), ::testing::EndsWith("05")));
}

}  // namespace
}  // namespace ct::knowledge
