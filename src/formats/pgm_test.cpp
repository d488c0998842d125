#include "formats/pgm.hpp"

#include <gmock/gmock.h>

namespace ct::formats {
namespace {

TEST(Pgm, ReadsEveryWayOfSavingOneImage) {
  using namespace std::string_literals;
  const std::string pixels = "\n #\0\xFF\r"s;
  const GreyImage image{3, 2, pixels};
  for (const std::string& file : {
           to_pgm(image),
           "P5 3 2 255 " + pixels + "\n",
           "P5\r\n3 2\r\n255\r\n" + pixels,
           "P5\r3 2\r255\r" + pixels,
           "P5\n# a comment\n3 # another\n\t2\n255# a third\n" + pixels,
           "P5\n3 2\n65535\n\n\n  ##\0\0\xFF\xFF\r\r"s,
           "\xEF\xBB\xBFP2\r\n3 2\r\n255\r\n 10 032 35\r\n0 255 13"s,
           "P2 3 2 510 20 64 70 0 510 26 # the end"s,
       }) {
    EXPECT_TRUE(has_netpbm_magic(file)) << file;
    EXPECT_EQ(parse_pgm(file).value(), std::vector{image}) << file;
  }
  EXPECT_EQ(parse_pgm(to_pgm(image) + to_pgm(image)).value().size(), 2);
}

TEST(Pgm, RefusalsNameTheCause) {
  for (const auto& [file, cause] : std::vector<std::pair<std::string, std::string>>{
           {"", "no image"},
           {"P6 1 1 255 rgb", "'P6'"},
           {"P5 2", "where its height should be"},
           {"P5 0 1 255 x", "its width is '0'"},
           {"P5 1 1 0 x", "its white is '0'"},
           {"P5 65535 65535 255 x", "ends before its 65535×65535 pixels"},
           {"P5 1 1 65535 x", "ends before"},
           {"P5 1 1 15 x", "no more than its white"},
           {"P2 2 1 15 3 -1", "a pixel is '-1'"},
           {"P5 1 1 255 xyz", "after image 1"},
       }) {
    EXPECT_THAT(parse_pgm(file).error().message, testing::HasSubstr(cause));
  }
}

}  // namespace
}  // namespace ct::formats
