#include "core/id_ranges.hpp"

#include <gtest/gtest.h>

namespace ct {
namespace {

TEST(IdRanges, MergeWhateverTheOrderAndSeparators) {
  const IdRanges ids = IdRanges::parse("12-40 7,\r\n41,20-25,7").value();
  EXPECT_EQ(ids.text(), "7,12-41");
  EXPECT_EQ(ids.size(), 31);
  EXPECT_TRUE(ids.contains(JobId{7}) && ids.contains(JobId{41}));
  EXPECT_FALSE(ids.contains(JobId{8}) || ids.contains(JobId{42}));
}

TEST(IdRanges, RefuseNonsenseAndEndlessRanges) {
  for (const char* text :
       {"x", "-3", "3-", "5-4", "1-2-3", "1-1000001", "0-18446744073709551615"}) {
    EXPECT_FALSE(IdRanges::parse(text)) << text;
  }
}

}  // namespace
}  // namespace ct
