#include "formats/jobs.hpp"

#include <gmock/gmock.h>

#include <set>

#include "core/rng.hpp"

namespace ct::formats {
namespace {

using testing::AllOf;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kTraceHeader = "TIMESTAMP,ContextTokens,GeneratedTokens\n";

Result<JobsFile> jobs_in(std::string_view text) {
  return parse_jobs(text, {.kernels = {"aes", "nw", "knn"}, .tenants = 2});
}

std::string jobs_refusal(std::string_view text) {
  const auto file = jobs_in(text);
  return file ? "accepted" : file.error().message;
}

std::string trace_of(std::string_view first, std::string_view second) {
  return fmt::format("{}\"{}\",1,1\n\"{}\",1,1\n", kTraceHeader, first, second);
}

TEST(Jobs, ReadsOptionalColumnsAndSortsByArrival) {
  const auto file = jobs_in(
      "arrival_s,tenant,kernel,groups,replicas,priority,deadline_s\n"
      "2,a,aes,10,3,-1,0.5\n1.5,b,nw,20,,,\n1.5,c,nw,30\n");
  ASSERT_TRUE(file) << file.error().message;
  EXPECT_FALSE(file->is_trace);
  EXPECT_THAT(file->jobs, ElementsAre(JobRow{3, 1.5, "b", "nw", 20}, JobRow{4, 1.5, "c", "nw", 30},
                                      JobRow{2, 2, "a", "aes", 10, 3, -1, 0.5}));
}

TEST(Jobs, NamesTheLineOfABadJob) {
  for (const char* row : {"-1,a,aes,1", "0,,aes,1", "0,a,,1", "0,a,aes,0", "0,a,aes,1.5",
                          "0,a,aes,1e13", "0,a,aes", "7", "0,\"a\nb\",aes,1"}) {
    EXPECT_THAT(jobs_refusal(fmt::format("arrival_s,tenant,kernel,groups\n0,a,aes,1\n{}\n", row)),
                HasSubstr("line 3"))
        << row;
  }
  EXPECT_THAT(jobs_refusal("arrival_s,tenant,kernel,groups\n"), HasSubstr("no rows"));
  EXPECT_THAT(jobs_refusal("arrival_s,kernel,groups\n0,aes,1\n"), HasSubstr("no column tenant"));
}

TEST(Jobs, MentionsAMisspeltColumnAndATotal) {
  const auto file = jobs_in("arrival_s,tenant,kernel,groups,deadline\n0,a,aes,1,5\nTotal,,,1\n");
  ASSERT_TRUE(file) << file.error().message;
  EXPECT_THAT(file->notes, ElementsAre(HasSubstr("line 3"), HasSubstr("did you mean deadline_s")));
  EXPECT_THAT(jobs_in("arrival_s,tenant,kernel,groups,Prio\n0,a,aes,1,5\n")->notes,
              ElementsAre(HasSubstr("did you mean priority")));
}

TEST(Jobs, ReadsWhenAJobIsCancelled) {
  const std::string header = "arrival_s,tenant,kernel,groups,Cancel (s)\n";
  const std::vector<JobRow> jobs = jobs_in(header + "0,a,aes,1,0\n1,a,aes,1,\n").value().jobs;
  EXPECT_EQ(jobs[0].cancel_s, 0);
  EXPECT_EQ(jobs[1].cancel_s, std::nullopt);
  EXPECT_THAT(jobs_refusal(header + "0,a,aes,1,-2\n"),
              AllOf(HasSubstr("line 2"), HasSubstr("negative")));
}

TEST(Jobs, ReadBackAsTheyWereWritten) {
  const std::string names[] = {"a", "1,5", "=1+1", "'x", "say \"hi\"", "Total", "# b", "é;|", "-3"};
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    Rng rng(seed);
    const auto seconds = [&] {
      const double values[] = {static_cast<double>(rng.below(9999)) / 1000, rng.uniform() * 1e10,
                               static_cast<double>(rng.below(1'000'000'000)) / 1e6, 1e-300, 0};
      return values[rng.below(std::size(values))];
    };
    std::vector<JobRow> jobs(1 + rng.below(4));
    for (JobRow& job : jobs) {
      job = {0, seconds(), names[rng.below(9)], names[rng.below(9)], 1 + rng.below(1ULL << 40U)};
      if (rng.below(3) == 0) job.replicas = 1024;
      if (rng.below(3) == 0) job.priority = -7;
      if (rng.below(3) == 0) job.deadline_s = seconds();
      if (rng.below(3) == 0) job.cancel_s = seconds();
    }
    sort_by_arrival(jobs);
    for (std::size_t i = 0; i < jobs.size(); ++i) jobs[i].line = i + 2;
    const auto file = jobs_in(write_jobs(jobs));
    ASSERT_TRUE(file) << file.error().message;
    ASSERT_EQ(file->jobs, jobs) << write_jobs(jobs);
  }
}

TEST(Trace, SkipsRowsWithoutATimeOrASizeUnlessStrict) {
  const std::string text = std::string(kTraceHeader) +
                           ",1,1\n2024-01-01 0:00,1,1\n2024-01-01 0:01,-5,1\n2024-01-01 0:02,1\n";
  const JobsFile file = jobs_in(text).value();
  EXPECT_EQ(file.jobs.size(), 1);
  EXPECT_THAT(file.notes, ElementsAre(AllOf(HasSubstr("1 row "), HasSubstr("line 2")),
                                      AllOf(HasSubstr("2 rows"), HasSubstr("lines 4, 5"))));
  EXPECT_THAT(parse_jobs(text, {.kernels = {"aes"}, .strict = true}).error().message,
              HasSubstr("line 2: TIMESTAMP is missing"));
  EXPECT_THAT(jobs_refusal(std::string(kTraceHeader) + ",1,1\n"), HasSubstr("no row makes a job"));
}

TEST(Trace, BecomesJobs) {
  const auto file = jobs_in(std::string(kTraceHeader) +
                            "2023-11-16 18:17:05.25,128,1\n"
                            "2023-11-16 18:17:04.00,100,28\n2023-11-16 18:17:06,0,0\n");
  ASSERT_TRUE(file) << file.error().message;
  EXPECT_TRUE(file->is_trace);
  std::vector<std::string> jobs;
  for (const JobRow& job : file->jobs)
    jobs.push_back(fmt::format("{} {} {}", job.arrival_s, job.tenant, job.groups));
  EXPECT_THAT(jobs, ElementsAre("0 tenant1 1", "1.25 tenant2 2", "2 tenant1 1"));
}

TEST(Trace, DrawsEveryKernelAndAlwaysAlike) {
  std::string text = kTraceHeader;
  for (int second = 0; second < 60; ++second)
    text += fmt::format("2024-01-01 0:00:{},1,1\n", second);
  const std::vector<JobRow> jobs = jobs_in(text).value().jobs;
  std::set<std::string> kernels;
  for (const JobRow& job : jobs) kernels.insert(job.kernel);
  EXPECT_THAT(kernels, ElementsAre("aes", "knn", "nw"));
  EXPECT_EQ(jobs_in(text).value().jobs, jobs);
}

TEST(Trace, ReadsTimestampsAsTheyGetRewritten) {
  for (const char* later :
       {"2023-11-17 00:00:01.5000000", "2023-11-17T00:00:01.5Z", "2023-11-17T01:30:01,5+01:30",
        "2023-11-16 19:00:01.5 -0500", "2023/11/17 0:00:01.5", "11/17/2023 12:00:01.5 AM",
        "17/11/23 00:00:01.5", "17.11.2023 00:00:01,500", "17-Nov-2023 00:00:01.5",
        "November 17, 2023 12:00:01.5 am", "1700179201.5", "1700179201500"}) {
    const auto file = jobs_in(trace_of("2023-11-16 23:59:00", later));
    ASSERT_TRUE(file) << file.error().message;
    EXPECT_THAT(file->jobs[1].arrival_s, DoubleNear(61.5, 1e-6)) << later;
  }
}

TEST(Trace, NeedsTheOrderOfDayAndMonthOnlyWhereItMatters) {
  EXPECT_EQ(jobs_in(trace_of("01/02/2024 10:00", "01/02/2024 10:01")).value().jobs[1].arrival_s,
            60);
  EXPECT_EQ(jobs_in(trace_of("12/02/2024 10:00", "13/02/2024 10:00")).value().jobs[1].arrival_s,
            86400);
  EXPECT_THAT(jobs_refusal(trace_of("01/02/2024 10:00", "02/02/2024 10:00")),
              AllOf(HasSubstr("line 3"), HasSubstr("day or the month")));
}

TEST(Trace, RefusesTimestampsThatLostTheirMeaning) {
  for (const char* text : {"17:04.0", "45246.76185", "1.70018E+09", "2023-02-30 10:00",
                           "2023-11-16", "2023-11-16 25:00", "########"}) {
    EXPECT_THAT(jobs_refusal(trace_of("2023-11-16 23:59:00", text)),
                AllOf(HasSubstr("line 3"), HasSubstr("yyyy-mm-dd")))
        << text;
  }
}

TEST(Jobs, DamagedFilesGiveValidJobsOrAMessage) {
  const std::string clean[] = {"arrival_s,tenant,kernel,groups\n0.5,a,aes,10\n1,\"b\",nw,2\n",
                               trace_of("2023-11-16 23:59:00.5", "11/17/2023 1:00 PM")};
  for (std::uint64_t seed = 0; seed < 5000; ++seed) {
    Rng rng(seed);
    std::string text = clean[seed % 2];
    for (std::uint64_t i = 0; i <= seed % 3; ++i)
      text[rng.below(text.size())] = static_cast<char>(rng.next());
    text.resize(text.size() - rng.below(6));
    const auto file = jobs_in(text);
    ASSERT_TRUE(file ? !file->jobs.empty() : !file.error().message.empty()) << "seed " << seed;
    for (const JobRow& job : file.value_or(JobsFile{}).jobs) {
      ASSERT_TRUE(job.arrival_s >= 0 && job.groups >= 1 && !job.kernel.empty()) << "seed " << seed;
    }
  }
}

}  // namespace
}  // namespace ct::formats
