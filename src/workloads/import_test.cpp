#include <gmock/gmock.h>

#include "core/rng.hpp"
#include "sim/testing/worlds.hpp"
#include "workloads/mapped_csv.hpp"
#include "workloads/swf.hpp"

namespace ct::workloads {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using Words = std::vector<std::string>;

// Job number, submit time, run time, processors, status.
std::string swf_line(int id, double submit, double run, int processors, int status = 1) {
  return fmt::format("{} {}\t0 {} {} -1 -1 -1 99 -1 {} 7 1 {} 1 -1 -1 -1\n", id, submit, run,
                     processors, status, id % 2);
}

Result<Trace> swf(std::string_view text, const ReadOptions& options = {}) {
  return read_swf(formats::source_of(text), options);
}

Result<Trace> csv(std::string_view text, const Words& maps, const Words& defaults = {},
                  const ReadOptions& options = {}) {
  CT_ASSIGN(const Mapping mapping, Mapping::parse(maps, defaults));
  return read_mapped_csv(formats::source_of(text), mapping, options);
}

// The jobs' rows as they are written, or the error.
std::string rows_of(Result<Trace> trace, Conversion conversion = {.kernels = {"k0"}, .slots = 8}) {
  const auto imported = trace.and_then([&](Trace& read) { return convert(read, conversion); });
  if (!imported) return imported.error().message;
  const std::string text = formats::write_jobs(imported->jobs);
  return text.substr(text.find('\n') + 1);
}

TEST(Swf, ScalesProcessorsToSlots) {
  const std::string text = "; MaxProcs: 64\r\n;MaxNodes: 16\n\n" + swf_line(1, 105, 2, 32) +
                           swf_line(2, 100, 0.5, 1, 0) + swf_line(3, 110, 0, -1);
  EXPECT_TRUE(looks_like_swf(formats::source_of(text)).value());
  EXPECT_EQ(rows_of(swf(text), {.kernels = {"a", "b"}, .slots = 8}),
            "0,user7,b,500,1\n5,user7,a,8000,4\n10,user7,a,1,1\n");
  EXPECT_EQ(rows_of(swf(text, {.limit = 2}),
                    {.kernels = {"a"}, .slots = 8, .speed = 5, .keep = Keep::load}),
            "0,user7,a,13,1\n1,user7,a,1600,4\n");
}

TEST(Conversion, WarnsOfARaisedLoadAndALongSimulation) {
  const std::string text = "; MaxProcs: 80\n" + swf_line(1, 0, 1e6, 1) + swf_line(2, 1e6, 0, 1);
  EXPECT_THAT(convert(swf(text).value(), {.kernels = {"a"}, .slots = 8}).value().notes,
              AllOf(Contains(HasSubstr("from 0.0125 to 0.125")), Contains(HasSubstr("1.45 days"))));
}

TEST(Swf, SkipsWhatIsNoJobUnlessStrict) {
  const std::string sound =
      swf_line(1, 0, 5, 1) + swf_line(1, 0, 2, 1, 2) + swf_line(2, 1, 0, 1, 5);
  EXPECT_EQ(swf(sound, {.strict = true}).value().jobs.size(), 1);
  const std::string flawed[] = {swf_line(-1, 0, 5, 1), swf_line(3, -1, 5, 1), swf_line(3, 0, -4, 1),
                                "3 0 0 5 1\n", "3 x" + swf_line(3, 0, 5, 1)};
  for (const std::string& line : flawed) {
    const Trace trace = swf(sound + line + line).value();
    EXPECT_EQ(trace.skipped, 4);
    EXPECT_THAT(trace.notes, Contains(AllOf(HasSubstr("2 rows"), HasSubstr("lines 4, 5"))));
    EXPECT_THAT(rows_of(swf(sound + line, {.strict = true})), HasSubstr("line 4: "));
    EXPECT_THAT(rows_of(swf(line)), HasSubstr("no row makes a job"));
  }
}

TEST(Swf, CountsLinesAcrossBlocks) {
  std::string text;
  for (int i = 0; i < 200'000; ++i) text += ";\r\n";
  text += swf_line(1, 0, 5, 1);
  text.pop_back();
  EXPECT_EQ(swf(text).value().jobs[0].row.line, 200'001);
}

TEST(Conversion, GivesJobsTheirDurationsOnThePlatform) {
  const auto platform = sim::testing::platform_of(4, 2, [](const truth::Share& own, auto) {
    return (0.3 + own.kernel) * (1 + 0.4 * own.slots);
  });
  const std::string text =
      swf_line(1, 0, 3, 100) + swf_line(2, 10, 7, 50) + swf_line(3, 20, 1.5, 3);
  const Imported imported =
      convert(swf(text).value(), {&platform, platform.kernels, platform.slots}).value();
  EXPECT_THAT(imported.notes, Contains(HasSubstr("100 processors become 4 slots")));
  const sim::Workload workload = sim::make_workload(imported.jobs, platform).value();
  const sim::Run run = sim::testing::run(platform, workload.jobs, "backfill");
  const double durations[] = {3, 7, 1.5};
  for (std::size_t i = 0; i < 3; ++i) {
    EXPECT_NEAR(to_seconds(run.jobs[i].finished - workload.jobs[i].arrival), durations[i], 0.005);
  }
  EXPECT_THAT(rows_of(csv("arrival_s,kernel,groups\n0,k1,1\n1,k7,1\n", {}),
                      {&platform, platform.kernels, platform.slots}),
              AllOf(HasSubstr("line 3"), HasSubstr("no kernel 'k7'")));
}

TEST(MappedCsv, TakesUnitsFactorsSumsAndDefaults) {
  EXPECT_EQ(rows_of(csv("Log;;\nSubmit;User;Run;In;Out\n1500;ann;0,5;100;29\n500;;2;1;0\n",
                        {"arrival=submit:ms", "Tenant=USER", "groups=(in + out)/128",
                         "deadline_s=run*2:min"},
                        {"tenant=nobody", "priority=-2"})),
            "0,nobody,k0,1,-2,240\n1,ann,k0,2,-2,60\n");
  const Words maps = {"arrival_s=t", "duration_s=run_ms"};
  EXPECT_EQ(rows_of(csv("t,run_ms\n0,30\n", maps)), "0,tenant1,k0,30,1\n") << "by its name";
  EXPECT_EQ(rows_of(csv("t,run_ms\n0,1-00:01:02\n", maps)), "0,tenant1,k0,86462000,1\n");
}

TEST(MappedCsv, ReadsTimesInAnyForm) {
  const Words maps = {"arrival_s=submit", "start_s=start", "end_s=end"};
  for (const char* rows :
       {"7,7,8\n9.5,10,12\n",
        "1700000007,1700000007,1700000008\n1700000009.5,1700000010,1700000012\n",
        "1700000007000,1700000007000,1700000008000\n1700000009500,1700000010000,1700000012000\n",
        "12/2/24 23:59:59,12/2/24 23:59:59,13/2/24 0:00\n13/2/24 "
        "0:00:01.5,2024-02-13T00:00:02Z,13/2/24 0:00:04\n"}) {
    EXPECT_EQ(rows_of(csv(std::string("submit,start,end\n") + rows, maps)),
              "0,tenant1,k0,1000,1\n2.5,tenant1,k0,2000,1\n")
        << rows;
  }
  EXPECT_THAT(rows_of(csv("t\n1/2/24 0:00\n2/2/24 0:00\n", {"arrival=t"}, {"groups=1"})),
              AllOf(HasSubstr("line 3"), HasSubstr("day or the month")));
  EXPECT_THAT(rows_of(csv("t\n0\n2e12\n", {"arrival=t"}, {"groups=1"})),
              HasSubstr("check its unit"));
}

TEST(MappedCsv, AsksForTheUnitOfWhatMayBeASpreadsheetsDate) {
  const std::string text = "t\n45366.25\n45366.5\n";
  EXPECT_THAT(rows_of(csv(text, {"arrival=t"}, {"groups=1"})), HasSubstr(":s or :d"));
  EXPECT_EQ(rows_of(csv(text, {"arrival=t:d"}, {"groups=1"})),
            "0,tenant1,k0,1\n21600,tenant1,k0,1\n");
}

TEST(MappedCsv, SkipsFlawedRowsUnlessStrict) {
  const Words maps = {"arrival_s=t", "duration_s=run"};
  for (const char* row :
       {",1,1", "NULL,1,1", "2,,1", "2,-1,1", "2,soon,1", "2,1,-3", "2,1,NaN", "2,1"}) {
    const std::string text = fmt::format("id,t,run\n1,5,1\n{}\n3,6,1\n", row);
    const Trace trace = csv(text, maps).value();
    EXPECT_THAT(trace.notes, ElementsAre(AllOf(HasSubstr("skipped 1 row"), HasSubstr("line 3"))))
        << row;
    EXPECT_EQ(rows_of(trace), "0,tenant1,k0,1000,1\n1,tenant1,k0,1000,1\n") << row;
    EXPECT_THAT(rows_of(csv(text, maps, {}, {.strict = true})), HasSubstr("line 3: ")) << row;
  }
  EXPECT_THAT(csv("a,b\n5,4\n6,7\n", {"arrival=a", "end=b"}).value().notes,
              ElementsAre(HasSubstr("map start_s"), HasSubstr("ends before it starts: line 2")));
}

TEST(MappedCsv, ListsTheColumnsWhenAMappingFails) {
  const std::string text = "A title\nsubmit;user;runtime\n1;a;2\n";
  const auto listed = HasSubstr("line 2 are: submit, user, runtime");
  EXPECT_THAT(rows_of(csv(text, {})), AllOf(HasSubstr("--map arrival_s="), listed));
  EXPECT_THAT(rows_of(csv(text, {"arrival=submt"})), AllOf(HasSubstr("mean 'submit'"), listed));
  EXPECT_THAT(rows_of(csv(text, {"arrival=submit"})), AllOf(HasSubstr("how large"), listed));
  EXPECT_THAT(rows_of(csv(text, {"tenent=user"})), HasSubstr("did you mean tenant"));
  EXPECT_THAT(rows_of(csv(text, {"arrival=submit:weeks"})), HasSubstr("cannot be in 'weeks'"));
  EXPECT_THAT(rows_of(csv(text, {"arrival"})), HasSubstr("arrival_s=submit"));
}

TEST(Import, DamagedFilesGiveReadableJobsOrAMessage) {
  const std::string clean[] = {
      "; MaxProcs: 9\n" + swf_line(1, 0, 5, 3) + swf_line(2, 4, 1, 9),
      "id,arrival_s,end_s,tenant,processors\n1,2024-01-31 10:00,2024-01-31 10:01,a,4\n"
      "2,2024-01-31 11:00,2024-01-31 11:01,\"b\",1e2\n",
      "arrival_s;duration_s;kernel;replicas;priority\n0,5;0:00:01;aes;2;-1\n1e3;7;nw;;3\n"};
  int accepted = 0;
  for (std::uint64_t seed = 0; seed < 3000; ++seed) {
    Rng rng(seed);
    std::string text = clean[seed % 3];
    for (std::uint64_t i = 0; i <= seed % 4; ++i) {
      text[rng.below(text.size())] =
          seed % 2 == 0 ? "019e-,;\n\"' "[rng.below(11)] : static_cast<char>(rng.next());
    }
    const auto imported = (seed % 3 == 0 ? swf(text) : csv(text, {})).and_then([](Trace trace) {
      return convert(std::move(trace), {.kernels = {"k"}, .slots = 4});
    });
    if (!imported) {
      ASSERT_FALSE(imported.error().message.empty()) << "seed " << seed;
      continue;
    }
    ++accepted;
    const std::string written = formats::write_jobs(imported->jobs);
    const auto read = formats::parse_jobs(written, {});
    ASSERT_TRUE(read) << "seed " << seed << ": " << read.error().message;
    ASSERT_EQ(formats::write_jobs(read->jobs), written) << "seed " << seed;
  }
  EXPECT_GT(accepted, 1000);
}

}  // namespace
}  // namespace ct::workloads
