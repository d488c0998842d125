#include "core/text.hpp"

#include <gtest/gtest.h>

#include <vector>

namespace ct {
namespace {

TEST(Text, PrintableKeepsUtf8AndNothingElse) {
  EXPECT_EQ(printable("größe 核"), "größe 核");
  EXPECT_EQ(printable("a\x1b[2Jb\n"), "a?[2Jb?");
  EXPECT_EQ(printable("\xff\xc0\x80\xed\xa0\x80\xc2\x9b"), "????????");
  EXPECT_EQ(printable(std::string{'a', '\xe2', '\x80', '\xae'}), "a???");
  EXPECT_EQ(printable("aö", 2), "a");
}

TEST(Text, ClosestFindsSlipsOnly) {
  const std::vector<std::string> names{"merge", "gemm", "stencil2d"};
  EXPECT_EQ(closest("Merge", names), "merge");
  EXPECT_EQ(closest("stencl2d", names), "stencil2d");
  EXPECT_EQ(closest("fft", names), std::nullopt);
}

TEST(Text, NumbersAndSizes) {
  EXPECT_EQ(parse_unsigned("18446744073709551615"), UINT64_MAX);
  for (const char* bad : {"", "-1", "1x", " 1", "18446744073709551616"})
    EXPECT_FALSE(parse_unsigned(bad)) << bad;
  EXPECT_EQ(format_bytes(1023), "1023 bytes");
  EXPECT_EQ(format_bytes(3U << 19U), "1.5 MiB");
  EXPECT_EQ(format_bytes(UINT64_MAX), "16 EiB");
}

}  // namespace
}  // namespace ct
