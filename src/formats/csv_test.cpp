#include "formats/csv.hpp"

#include <gmock/gmock.h>

#include <array>

#include "core/rng.hpp"
#include "formats/csv_reader.hpp"

namespace ct::formats {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

Result<CsvTable> parse(std::string_view text) {
  const std::array<CsvLayout, 1> layouts = {CsvLayout{"name", "time_s"}};
  return CsvTable::parse(text, layouts);
}

// The table as "name=time name=time ", or the error.
std::string read_table(std::string_view text, const NumberRule& rule = {}) {
  const auto cells = [&]() -> Result<std::string> {
    CT_ASSIGN(const CsvTable table, parse(text));
    CT_ASSIGN(const auto names, table.texts("name"));
    CT_ASSIGN(const Numbers times, table.numbers("time_s", rule));
    std::string all;
    for (std::size_t row = 0; row < table.rows(); ++row) {
      all += fmt::format("{}={} ", names[row], times[row].value_or(-1));
    }
    return all;
  }();
  return cells ? *cells : cells.error().message;
}

std::string utf16(std::u16string_view text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    bytes += static_cast<char>(big_endian ? unit / 256 : unit % 256);
    bytes += static_cast<char>(big_endian ? unit % 256 : unit / 256);
  }
  return bytes;
}

TEST(Csv, ReadsEverySavedFormLikeTheCleanOne) {
  const std::string forms[] = {
      "name,time_s\nzoé,0.5\nb,1234\n",
      "\uFEFFname,time_s\r\nzoé,0.5\r\nb,1234",
      "name,time_s\rzo\xe9,0.5\rb,1234\r",
      utf16(u"\uFEFFname\ttime_s\r\nzoé\t0.5\r\nb\t1234\r\n", false),
      utf16(u"\uFEFFname,time_s\nzoé,0.5\nb,1234\n", true),
      utf16(u"name,time_s\nzoé,0.5\nb,1234\n", false),
      "name;time_s\nzoé;0,5\nb;1.234\n",
      "name;time_s\nzoé;0,5\nb;1\u00A0234,00\n",
      "name,time_s\nzoé,0.5\nb,\"1,234\"\n",
      "name,time_s\nzoé,\"0,5\"\nb,1234\n",
      "name,time_s\nzoé,+5E-01\nb,1'234\n",
      "sep=:\nname:time_s\nzoé:.5\nb:1234.\n",
      "\"name\", \"time_s\"\n \"zoé\" , \"0.5\"\nb,=\"1234\"\n",
      "My 5\" run; v2,,\n\"open quote\n,,\nname,time_s,\nzoé,0.5,\n\n,,\nb,1234,\n,,\n\n",
      "note,Time (s) , NAME\n\"two\nlines, \"\"quoted\"\"\",0.5,zoé\n,1234,b\n",
      "name,time_s\n# first, second\nzoé,0.5\nname,time_s\nb,1234\nExported today\n"};
  for (const std::string& form : forms) EXPECT_EQ(read_table(form), "zoé=0.5 b=1234 ") << form;
}

TEST(Csv, DecodesSurrogatesAndWindowsLetters) {
  EXPECT_EQ(read_table(utf16(u"name,time_s\n\U0001F680,1", true)), "\U0001F680=1 ");
  EXPECT_EQ(read_table("name,time_s\n\x80\x9f,1"), "€Ÿ=1 ");
}

TEST(Csv, RefusesToGuessADecimalMark) {
  EXPECT_THAT(read_table("name;time_s\na;2\nb;1,234\n"),
              AllOf(HasSubstr("line 3"), HasSubstr("1234 or 1.234")));
  EXPECT_THAT(read_table("name;time_s\na;1.234\n"), HasSubstr("1.234 or 1234"));
  EXPECT_THAT(read_table("name;time_s\na;1.5\nb;2,5\nc;1.234\n"), HasSubstr("line 4"));
}

TEST(Csv, SettlesADecimalMarkByWhatElseItKnows) {
  EXPECT_EQ(read_table("name,time_s\na,1.234\n"), "a=1.234 ");
  EXPECT_EQ(read_table("name;time_s;other\na;1,234;0,5\n"), "a=1.234 ");
  EXPECT_EQ(read_table("name;time_s\na;1.234\n", {.whole = true}), "a=1234 ");
}

TEST(Csv, NamesTheLineOfABadCell) {
  for (const char* cell : {"x", "nan", "inf", "1e999", "-1", "", "3 s", "1.2.3", "0x10", "#N/A"}) {
    EXPECT_THAT(
        read_table(fmt::format("Title\r\n\r\nname,time_s\r\n\"a\nb\",1\r\nc,{}\r\nd,1", cell)),
        HasSubstr("line 6: time_s is"))
        << cell;
  }
  EXPECT_THAT(read_table("name,time_s\na,1.5\n", {.whole = true}), HasSubstr("whole number"));
  EXPECT_THAT(read_table("time_s,name\n#N/A,a\n"), HasSubstr("line 2"));
}

TEST(Csv, NamesWhatIsWrongWithTheShape) {
  EXPECT_THAT(read_table(" \n"), HasSubstr("empty"));
  EXPECT_THAT(read_table("a,1\n"), HasSubstr("add the line name,time_s"));
  EXPECT_THAT(read_table("\nname;tim\n"),
              AllOf(HasSubstr("line 2"), HasSubstr("no column time_s")));
  EXPECT_THAT(read_table("name,time_s,Time_S\na,1,2\n"), HasSubstr("two columns"));
  EXPECT_THAT(read_table("name,time_s\na,0,5\n"), HasSubstr("line 2 has 3 cells"));
  EXPECT_THAT(read_table("name,time_s\n\"a,1\nb,2\n"),
              HasSubstr("line 2: a quote is never closed"));
  EXPECT_THAT(read_table("PK\3\4 and so on"), HasSubstr("workbook"));
  EXPECT_THAT(read_table(std::string("\177ELF\2\1\1\0\0", 9)), HasSubstr("not text"));
}

TEST(Csv, MentionsASkippedFooter) {
  const auto table = parse("name,time_s\na,1\nEnd of report\n");
  ASSERT_TRUE(table);
  EXPECT_THAT(table->notes(), ElementsAre(HasSubstr("line 3: skipped 'End of report'")));
}

TEST(Csv, HoldsToItsLimits) {
  EXPECT_THAT(read_table(std::string(kMaxCsvBytes + 1, 'x')), HasSubstr("at most 64 MiB"));
  EXPECT_THAT(read_table("name,time_s\n" + std::string(kMaxCsvColumns, ',') + "x"),
              HasSubstr("4096 columns"));
  std::string text = "name,time_s\n";
  for (std::size_t row = 0; row < kMaxCsvRows; ++row) text += "a,1\n";
  EXPECT_TRUE(parse(text));
  EXPECT_THAT(read_table(text + "a,1\n"), HasSubstr("at most 1000000 rows"));
}

// Long enough for characters, quotes and line ends to straddle the reader's blocks and windows.
TEST(Csv, ReadsALongFileInEveryEncodingAndCountsItsLines) {
  constexpr std::size_t rows = 120'000;
  std::string narrow = "name,time_s\r\n";
  std::u16string wide = u"name,time_s\r\n";
  for (std::size_t row = 0; row < rows; ++row) {
    narrow += std::string(row % 7, ' ') + "\"€\r\n\"\"\U0001F680\",0.5\r\n";
    wide += std::u16string(row % 7, u' ') + u"\"€\r\n\"\"\U0001F680\",0.5\r\n";
  }
  ASSERT_GT(narrow.size(), 2 * kMaxCsvRowBytes);
  for (const std::string& text : {narrow, utf16(wide, false), utf16(wide, true)}) {
    const CsvTable table = parse(text).value();
    const std::vector<std::string_view> names = table.texts("name").value();
    EXPECT_EQ(std::count(names.begin(), names.end(), "€\r\n\"\U0001F680"), rows);
    EXPECT_EQ(table.line(table.rows() - 1), 2 * rows);
  }
  EXPECT_THAT(read_table(narrow + std::string("a,\0\n", 4)),
              HasSubstr("line 240002: this is not text"));
  EXPECT_THAT(read_table("name,time_s\n" + std::string(3 * kMaxCsvRowBytes, 'x') + ",1\n"),
              HasSubstr("line 2 is longer than 1 MiB"));
}

TEST(Csv, AnyQuotedTextSurvivesAnySeparator) {
  constexpr std::string_view letters = "ab,;\t|\"\n' =";
  for (std::uint64_t seed = 0; seed < 500; ++seed) {
    Rng rng(seed);
    const char separator = ",;\t|"[rng.below(4)];
    std::string text = fmt::format("time_s{}name\n", separator);
    std::string expected;
    for (std::uint64_t row = rng.below(5); row-- > 0;) {
      std::string name = "<";
      for (std::uint64_t i = rng.below(8); i-- > 0;) name += letters[rng.below(letters.size())];
      name += '>';
      text += fmt::format("{}{}\"", row, separator);
      for (const char letter : name) text.append(letter == '"' ? 2 : 1, letter);
      text += rng.below(2) == 0 ? "\"\n" : "\"\r\n";
      expected += fmt::format("{}={} ", name, row);
    }
    ASSERT_EQ(read_table(text), expected) << "seed " << seed;
  }
}

}  // namespace
}  // namespace ct::formats
