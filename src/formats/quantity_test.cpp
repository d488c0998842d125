#include "formats/quantity.hpp"

#include <gmock/gmock.h>

namespace ct::formats {
namespace {

using namespace std::chrono_literals;

TEST(Durations, ReadAsPeopleWriteThem) {
  for (const char* text :
       {"90m", "1.5h", "1,5 H", "1h30m", "1 hour 30 min", "5400", " 01:30:00 "}) {
    EXPECT_EQ(parse_duration(text).value_or(0s), 90min) << text;
  }
  EXPECT_EQ(parse_duration("250ms").value(), 250ms);
}

TEST(Durations, ThatAreUnclearAreRefused) {
  for (const char* text :
       {"", "h", "-1s", "1h30", "1:30", "1:75:00", "1,500s", "5 parsecs", "nan", "101000d"}) {
    EXPECT_FALSE(parse_duration(text)) << text;
  }
}

TEST(Durations, AreShownInTheUnitsThatSuitThem) {
  EXPECT_EQ(format_duration(250ms), "250 ms");
  EXPECT_EQ(format_duration(90s), "90 s");
  EXPECT_EQ(format_duration(125min), "2 h 5 min");
  EXPECT_EQ(format_duration(168h), "7 d");
}

TEST(Sizes, NeedAUnit) {
  for (const char* text : {"2G", "2 GiB", "2gi", "2048MiB", "2,0G"}) {
    EXPECT_EQ(parse_size(text).value_or(0), std::uint64_t{2} << 30U) << text;
  }
  EXPECT_EQ(parse_size("1.5GB").value(), 1'500'000'000);
  for (const char* text : {"", "2000", "-1G", "2G1M", "2 GiBs", "9999999T"}) {
    EXPECT_FALSE(parse_size(text)) << text;
  }
}

TEST(Quantity, ReadsEnergyAndPowerAsPeopleWriteThem) {
  EXPECT_EQ(parse_energy("500J"), 500);
  EXPECT_EQ(parse_energy(" 2,5 kWh "), 9e6);
  EXPECT_EQ(parse_energy("3 MJ"), 3e6);
  EXPECT_EQ(parse_power("400"), 400);
  EXPECT_EQ(parse_power("0.4 KW"), 400);
  for (const char* text : {"20", "5W", "-1J", "1,500 kWh", "1e9 MWh", ""})
    EXPECT_FALSE(parse_energy(text)) << text;
  for (const char* text : {"5J", "500mW", "W", ""}) EXPECT_FALSE(parse_power(text)) << text;
  EXPECT_EQ(format_energy(0), "0 J");
  EXPECT_EQ(format_energy(1234), "1.234 kJ");
  EXPECT_EQ(format_energy(7.2e6), "2.000 kWh");
}

}  // namespace
}  // namespace ct::formats
