#include "formats/observations.hpp"

#include <gmock/gmock.h>

#include <cmath>

#include "core/rng.hpp"
#include "formats/mix_returns.hpp"
#include "formats/observation_writer.hpp"

namespace ct::formats {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::IsNan;

const std::string kHeader = "mix,kernel,n_a,n_b,watts,group_ms\n";

struct File {
  ObservationSummary summary;
  std::vector<ObservedMix> mixes;

  const Observation& row(std::size_t mix, std::size_t index = 0) const {
    return mixes.at(mix).rows.at(index);
  }
};

File read(std::string_view text) {
  auto reader = ObservationReader::open(source_of(text));
  if (!reader) throw std::runtime_error(reader.error().message);
  File file{reader->summary()};
  for (ObservedMix mix; reader->next(mix).value();) file.mixes.push_back(mix);
  return file;
}

std::string refusal(std::string_view text) {
  const auto reader = ObservationReader::open(source_of(text));
  return reader ? "accepted" : reader.error().message;
}

// All that a model would be told.
std::string describe(const File& file) {
  std::string text;
  for (const ObservedMix& mix : file.mixes) {
    text += fmt::format("\nmix {} on {}:", mix.number, mix.device);
    for (const Observation& row : mix.rows) {
      text += fmt::format(" {} took {} in", raw(row.work), row.group_ms);
      for (const MixEntry& entry : row.mix)
        text += fmt::format(" {}x{}", entry.slots, raw(entry.work));
      for (const double value : row.context) text += fmt::format(" x={}", value);
      for (const double value : row.watts) text += fmt::format(" w={}", value);
    }
  }
  return text;
}

TEST(Observations, GroupsRowsIntoMixes) {
  const File file = read(kHeader + "17,a,2,1,391,0.181\n17,b,2,1,391,0.902\n18,b,0,3,200,0.5\n");
  EXPECT_EQ(file.summary.rows, 3U);
  EXPECT_EQ(file.summary.mixes, 2U);
  EXPECT_THAT(file.summary.notes, IsEmpty());
  const WorkKey a = file.row(0, 0).work;
  const WorkKey b = file.row(0, 1).work;
  EXPECT_NE(a, b);
  EXPECT_EQ(file.row(0, 1).mix, (Mix{{a, 2}, {b, 1}}));
  EXPECT_EQ(file.row(0, 1).group_ms, 0.902);
  EXPECT_THAT(file.row(0, 1).watts, ElementsAre(391));
  EXPECT_EQ(file.row(1).mix, (Mix{{b, 3}}));
  EXPECT_EQ(file.row(1).family, b);
}

TEST(Observations, ReadsEverySavedFormLikeTheCleanOne) {
  const std::string clean =
      describe(read("mix,device,kernel,variant,n_my_a,n_b,x_load,watts_pl,group_ms\n"
                    "1000,gpu,my_a,fast,2,1,-0.5,1391,1.125\n1001,gpu,b,,0,1,,,0.25\n"));
  for (const char* form :
       {"\uFEFFRun 5\r\n\r\nMix;Device;Kernel;Variant;N My A;n (B);X Load;Watts (pl);Group (ms)\r\n"
        "1.000;gpu;my_a;fast;2;1;-0,5;1.391,0;1,125\r\n1001;GPU;b;;0;1;;;0,25\r\nTotal;;;;2\r\n",
        ",group_ms,n_b,n.my.a,kernel,mix,watts_pl,x_load,variant,device,note\n"
        "0,1.125,1.0,2.0,MY-A,1000,\"1,391.0\",-.5,Fast,gpu,hi\n1,25e-2,1,,b,1001,0,,,gpu\n"}) {
    EXPECT_EQ(describe(read(form)), clean) << form;
  }
}

TEST(Observations, SettlesADecimalMarkByARowFurtherDown) {
  EXPECT_EQ(read("mix;kernel;n_a;group_ms\n1;a;1;1.234\n2;a;1;0,5\n").row(0).group_ms, 1234);
  EXPECT_EQ(read("mix;kernel;n_a;group_ms\n1;a;1;1.234\n2;a;1;0.5\n").row(0).group_ms, 1.234);
  EXPECT_EQ(read("mix,kernel,n_a,group_ms\n1,a,1,1.234\n2,a,1,\"0,5\"\n").row(0).group_ms, 1234);
  EXPECT_EQ(read("mix,kernel,n_a,group_ms\n1,a,1,1.234\n").row(0).group_ms, 1.234);
  EXPECT_THAT(refusal("mix;kernel;n_a;group_ms\n1;a;1;1.234\n"), HasSubstr("1.234 or 1234"));
}

TEST(Observations, NamesTheLineOfABadRow) {
  const std::pair<const char*, const char*> cases[] = {
      {"2,a,1,0,5,fast", "group_ms is 'fast'"},
      {"2,a,1,0,5,NaN", "group_ms is 'NaN'"},
      {"2,a,1,0,5,inf", "group_ms is 'inf'"},
      {"2,a,1,0,5,-1", "negative"},
      {"2,a,1,0,5,0", "group_ms is '0'"},
      {"2,a,1,0", "group_ms is empty"},
      {"2,a,1,0,-5,1", "watts is '-5'"},
      {"2,a,1,0,nan,1", "leave the cell empty"},
      {"2,a,1.5,0,5,1", "whole number"},
      {"2,a,1,-1,5,1", "n_b is '-1'"},
      {"2,a,1,x,5,1", "n_b is 'x'"},
      {"2,a,5000,0,5,1", "0 to 1024"},
      {"2,a,0,1,5,1", "n_a is 0"},
      {"2,a,,1,5,1", "n_a is empty"},
      {"2,chase,1,0,5,1", "no column n_chase"},
      {"2,,1,0,5,1", "kernel is empty"},
      {"2,a\x1b[0m,1,0,5,1", "'a?[0m'"},
      {"2.5,a,1,0,5,1", "mix is '2.5'"},
      {"1,b,1,2,5,1", "n_b is 2, but 1 on line 2"}};
  for (const auto& [row, cause] : cases) {
    EXPECT_THAT(refusal(kHeader + "1,a,1,1,5,1\n" + row + "\n3,a,1,0,5,1\n"),
                AllOf(HasSubstr("line 3: "), HasSubstr(cause)));
  }
}

TEST(Observations, NamesWhatIsWrongWithTheHeader) {
  EXPECT_THAT(refusal(""), HasSubstr("empty"));
  EXPECT_THAT(refusal(kHeader), HasSubstr("line 1: there are no rows"));
  EXPECT_THAT(refusal("\nmix,kernel,n_a\n1,a,1\n"),
              AllOf(HasSubstr("line 2"), HasSubstr("no column group_ms")));
  EXPECT_THAT(refusal("mix,kernel,group_ms\n1,a,1\n"), HasSubstr("no column n_KERNEL"));
  for (const std::string twice : {"n_a", "N_a", "Watts", "Group ms", "x_l,X_L", "device,device"}) {
    EXPECT_THAT(refusal(twice + "," + kHeader), HasSubstr("line 1: two columns")) << twice;
  }
}

TEST(Observations, TellsKernelsApartByPunctuationOnlyWhereItMust) {
  const std::string header = "mix,kernel,n_a-b,n_a_b,group_ms\n";
  const File file = read(header + "1,a-b,1,2,1\n1,A_B,1,2,1\n");
  EXPECT_EQ(file.row(0).mix, (Mix{{file.row(0, 0).work, 1}, {file.row(0, 1).work, 2}}));
  EXPECT_NE(file.row(0, 0).work, file.row(0, 1).work);
  EXPECT_THAT(refusal(header + "1,a.b,1,2,1\n"), HasSubstr("could be 'a-b' or 'a_b'"));
}

TEST(Observations, NotesWhatItIgnoresOrAssumes) {
  const File file = read("mix,kernel,n_a,n_b,wats,name,group_ms\n1,A,1,,3,x,1\n");
  EXPECT_THAT(file.summary.notes,
              ElementsAre(HasSubstr("'wats' is ignored; did you mean watts?"), HasSubstr("'name'"),
                          HasSubstr("'A' is taken for that of n_a"), HasSubstr("n_b is empty")));
  EXPECT_THAT(
      read("variant," + kHeader + "v,1,a,1,0,,1\nV,2,a,1,0,,1\nv.,3,a,1,0,,1\n").summary.notes,
      ElementsAre("there are 2 variants: 'v', 'v.'"));
}

TEST(Observations, TakesEmptyCellsAndZeroWattsForNotMeasured) {
  const File file = read("mix,kernel,n_a,x_1,x_2,watts,watts_b,group_ms\n1,a,1,,0,0,,1\n");
  EXPECT_THAT(file.row(0).context, ElementsAre(IsNan(), 0));
  EXPECT_THAT(file.row(0).watts, ElementsAre(IsNan(), IsNan()));
}

TEST(Observations, KeysWorkByVariantAndSizeClass) {
  const File file = read(
      "mix,kernel,variant,group_size,n_a,n_b,group_ms\n0,a,,,1,0,1\n1,a,,1024,1,0,1\n"
      "2,a,,1050,1,0,1\n3,a,,1218,1,0,1\n4,a,v,1024,1,0,1\n5,b,,1024,0,1,1\n");
  EXPECT_EQ(file.row(0).work, file.row(0).family);
  EXPECT_EQ(file.row(1).family, file.row(0).family);
  EXPECT_NE(file.row(1).work, file.row(0).work);
  EXPECT_EQ(file.row(2).work, file.row(1).work);
  EXPECT_EQ(file.row(2).group_size, 1050);
  EXPECT_NE(file.row(3).work, file.row(1).work);
  EXPECT_NE(file.row(4).family, file.row(1).family);
  EXPECT_NE(file.row(4).work, file.row(1).work);
  EXPECT_NE(file.row(5).work, file.row(1).work);
}

TEST(Observations, GivesNeighboursTheKeysOfTheirOwnRows) {
  const std::string header = "mix,kernel,group_size,own_slots,n_a,n_b,group_ms\n";
  const File file =
      read(header +
           "0,b,,,0,1,1\n1,a,8,,1,2,1\n2,a,8,,1,2,1\n2,b,8,,1,2,1\n"
           "3,b,8,,0,5,1\n3,b,64,,0,5,1\n3,b,8,,0,5,1\n"
           "4,b,8,4,0,5,1\n4,b,64,,0,5,1\n5,b,8,2,0,5,1\n6,b,8,,0,1,1\n6,b,64,,0,1,1\n");
  const WorkKey bare = file.row(0).work;
  const WorkKey a = file.row(1).work;
  const WorkKey small = file.row(3, 0).work;
  const WorkKey large = file.row(3, 1).work;
  EXPECT_EQ(file.row(1).mix, (Mix{{a, 1}, {bare, 2}}));
  EXPECT_EQ(file.row(2).mix, (Mix{{a, 1}, {small, 2}}));
  EXPECT_EQ(file.row(3).mix, (Mix{{small, 2}, {large, 3}}));
  EXPECT_EQ(file.row(4).mix, (Mix{{small, 4}, {large, 1}}));
  EXPECT_EQ(file.row(5).mix, (Mix{{small, 2}, {bare, 3}}));
  EXPECT_EQ(file.row(6).mix, (Mix{{small, 1}, {large, 1}}));
  EXPECT_THAT(refusal(header + "1,a,8,3,2,0,1\n"), HasSubstr("line 2: own_slots is 3"));
}

TEST(Observations, TakesANeighbourWithoutARowForItsKernelsOnlyWork) {
  const File file = read(
      "mix,kernel,group_size,n_a,n_b,group_ms\n"
      "0,a,8,1,2,1\n1,a,8,1,2,1\n1,b,8,1,2,1\n2,a,8,1,2,1\n3,b,64,0,1,1\n4,a,8,1,2,1\n");
  EXPECT_NE(file.row(1).mix, file.row(0).mix);
  EXPECT_EQ(file.row(2).mix, file.row(1).mix);
  EXPECT_EQ(file.row(4).mix, file.row(0).mix);
}

TEST(Observations, TellsAKernelNamedSumFromARowOfTotals) {
  const std::string start = "kernel,mix,n_a,n_sum,watts,group_ms\na,0,1,0,5,1\n";
  EXPECT_EQ(read(start + "sum,1,0,1,,7\n").row(1).group_ms, 7);
  EXPECT_EQ(read(start + "Total,,1,0,5,1\n").summary.rows, 1);
}

TEST(Observations, TellsAScatteredMixFromANumberUsedAgain) {
  const File file = read(kHeader + "1,a,1,1,,1\n2,a,2,2,,1\n1,b,1,1,,1\n2,b,2,1,,1\n1,a,1,1,,1\n");
  std::vector<bool> continues;
  for (const ObservedMix& mix : file.mixes) continues.push_back(mix.continues);
  EXPECT_THAT(continues, ElementsAre(true, false, false, false, false));
  EXPECT_EQ(file.summary.mixes, 4U);
  EXPECT_THAT(file.summary.notes,
              ElementsAre(HasSubstr("line 4: mix 1 goes on"), HasSubstr("line 5: mix 2 returns")));
}

TEST(Observations, KeepsDevicesApart) {
  const File file = read("device," + kHeader + "x,1,a,1,0,,1\ny,1,a,2,0,,1\nX,2,a,2,0,,1\n");
  EXPECT_THAT(file.summary.devices, ElementsAre("x", "y"));
  EXPECT_THAT(file.summary.notes, Contains(HasSubstr("2 devices")));
  EXPECT_EQ(file.mixes.at(1).device, 1U);
  EXPECT_EQ(file.mixes.at(2).device, 0U);
}

TEST(Observations, HoldsToItsLimits) {
  const auto rows = [](std::size_t count, fmt::format_string<std::size_t&> format) {
    std::string text;
    for (std::size_t i = 0; i < count; ++i) text += fmt::format(format, i);
    return text;
  };
  EXPECT_THAT(refusal("device," + kHeader + rows(kMaxObservedDevices + 1, "d{},1,a,1,0,,1\n")),
              HasSubstr("line 66: a file has at most 64 devices"));
  EXPECT_THAT(refusal(kHeader + rows(kMaxMixRows + 1, "1,a,1,0,{},1\n")),
              HasSubstr("line 4098: mix 1 has more than 4096 rows"));

  EXPECT_THAT(refusal("variant," + kHeader + rows(800, "v{},1,a,1,0,,1\n")),
              HasSubstr("line 709: mix 1 has 708 rows of 708"));

  const std::string header = "mix,kernel" + rows(200, ",n_k{}") + ",group_ms\n";
  std::string scattered = header;
  const std::string counts = rows(201, ",1");
  for (int i = 0; i < 16'000; ++i)
    scattered += fmt::format("{},k{}{}\n", i % 8000, i / 8000, counts);
  EXPECT_THAT(refusal(scattered), HasSubstr("sort the file by mix"));
}

TEST(Observations, ForgetsANumberAfterManyRows) {
  std::string text = kHeader + "0,a,1,1,,1\n";
  for (std::size_t mix = 1; mix <= kMixMemoryRows; ++mix) text += fmt::format("{},a,1,0,,1\n", mix);
  const auto mixes = [](const std::string& all) {
    return ObservationReader::open(source_of(all)).value().summary().mixes;
  };
  EXPECT_EQ(mixes(text + "0,b,1,1,,1\n"), kMixMemoryRows + 1);
  EXPECT_EQ(mixes(text + "1,a,1,0,,1\n0,b,1,1,,1\n"), kMixMemoryRows + 3);
}

TEST(Observations, NoticesAFileThatShrinksAndIgnoresWhatIsAppended) {
  std::string text = kHeader;
  for (int mix = 0; mix < 200'000; ++mix) text += fmt::format("{},a,1,0,,1\n", mix);
  const ByteSource source = [&](std::uint64_t offset, std::span<char> into) -> Result<std::size_t> {
    return text.copy(into.data(), into.size(), std::min<std::size_t>(offset, text.size()));
  };
  const auto count_mixes = [](ObservationReader reader) -> Result<int> {
    ObservedMix mix;
    for (int count = 0;; ++count) {
      CT_ASSIGN(const bool more, reader.next(mix));
      if (!more) return count;
    }
  };
  const ObservationReader reader = ObservationReader::open(source).value();
  text += "200000,a,1,0,,1\nhalf a ro";
  EXPECT_EQ(count_mixes(reader).value(), 200'000);
  text.resize(text.find("190000,"));
  EXPECT_THAT(count_mixes(reader).error().message, HasSubstr("changed while it was read"));
}

TEST(ObservationWriter, LeavesOutUnusedColumnsAndDisarmsFormulas) {
  const ObservationRecord record{
      .mix = 7, .kernel = 1, .slots = {0, 2}, .watts = {391.5}, .group_ms = 0.125};
  EXPECT_EQ(
      write_observations({.kernels = {"a", "=1+1", "x;@y"}, .rails = {"", "pl"}}, {&record, 1}),
      "mix,kernel,n_a,n_=1+1,\"n_x;@y\",watts,watts_pl,group_ms\n7,'=1+1,0,2,0,391.5,,0.125\n");
}

TEST(ObservationWriter, AnyNamesAndNumbersReadBack) {
  constexpr std::string_view letters = "aA,;\t\"\n' =+-@_.()#\xff";
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(seed);
    Rng rng(seed);
    const auto name = [&] {
      std::string text;
      for (std::uint64_t i = rng.below(5); i-- > 0;) text += letters[rng.below(letters.size())];
      return text;
    };
    const auto number = [&] { return std::round(1 + rng.uniform() * 5000) / 1000; };
    const ObservationNames names{{name(), name(), name()}, {name()}, {name(), name()}};
    std::vector<ObservationRecord> records;
    const std::string device = name();
    for (std::size_t kernel = 0; kernel < 3; ++kernel) {
      records.push_back({.mix = 4,
                         .device = device,
                         .kernel = kernel,
                         .variant = name(),
                         .group_size = number(),
                         .slots = {1, 2, 3},
                         .context = {-number()},
                         .watts = {NAN, number()},
                         .group_ms = rng.uniform() + 1e-7});
    }
    const File file = read(write_observations(names, records));
    ASSERT_EQ(file.mixes.size(), 1U);
    for (std::size_t i = 0; i < 3; ++i) {
      const Observation& row = file.row(0, i);
      EXPECT_THAT(row.mix, Contains(MixEntry{row.work, records[i].slots[i]}));
      EXPECT_EQ(row.group_ms, records[i].group_ms);
      EXPECT_EQ(row.group_size, records[i].group_size);
      EXPECT_EQ(row.context, records[i].context);
      EXPECT_THAT(row.watts, ElementsAre(IsNan(), records[i].watts[1]));
    }
  }
}

}  // namespace
}  // namespace ct::formats
