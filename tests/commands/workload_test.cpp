#include <algorithm>
#include <filesystem>

#include "formats/jobs.hpp"
#include "samples/machsuite_data.hpp"
#include "tests/commands/fixture.hpp"

namespace ct::test {
namespace {

using formats::JobRow;
using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;
using testing::Not;

std::vector<JobRow> rows_in(const std::string& text) {
  return formats::parse_jobs(text, {.kernels = {"aes"}}).value().jobs;
}

class Workload : public CommandTest {
 protected:
  // Two slots, on which a group always takes 1 ms.
  std::string flat() const {
    return write("flat.csv", "mix,kernel,n_k,group_ms\n1,k,1,1\n2,k,2,1\n");
  }
};

TEST_F(Workload, WritesTheSameBytesToAFileAndToStdout) {
  EXPECT_EQ(succeed({"workload", "W3", "--seed", "2", "-o", path("w3.csv")}), "");
  EXPECT_EQ(succeed({"workload", "w3", "--seed", "2"}), read("w3.csv"));
  EXPECT_EQ(rows_in(read("w3.csv")).size(), 20'000);
}

TEST_F(Workload, TakesEveryParameterAsAnOption) {
  const auto jobs = rows_in(succeed(
      {"workload", "drift", "--requests", "100", "--at-once", "--kernels", "a,=b", "--pool", "1,2",
       "--groups", "5-6", "--replicas", "none", "--priority", "-3..-2", "--deadline-s", "0.5"}));
  ASSERT_EQ(jobs.size(), 100);
  for (const JobRow& job : jobs) {
    EXPECT_TRUE(job.arrival_s == 0 && job.replicas == 0 && job.deadline_s == 0.5);
    EXPECT_TRUE((job.groups == 5 || job.groups == 6) && (job.priority == -3 || job.priority == -2));
  }
  EXPECT_EQ(std::ranges::count(std::span(jobs).first(50), "a", &JobRow::kernel), 50);
  EXPECT_GT(std::ranges::count(jobs, "=b", &JobRow::kernel), 10);
}

TEST_F(Workload, FitsAPresetToAPlatform) {
  const auto jobs =
      rows_in(succeed({"workload", "W0", "--platform", "pynq-z1", "--requests", "500"}));
  EXPECT_EQ(std::ranges::max(jobs, {}, &JobRow::replicas).replicas, 4);
  EXPECT_EQ(std::ranges::count(jobs, "blocked", &JobRow::kernel), 0) << "it is not the thesis's";
  EXPECT_THAT(refusal({"workload", "--platform", "pynq-z1", "--replicas", "1..8"}),
              HasSubstr("1 to 4"));
  EXPECT_THAT(refusal({"workload", "--platform", "pynq-z1", "--kernels", "triad"}),
              HasSubstr("no kernel 'triad'"));
}

TEST_F(Workload, SetsTheRateFromALoad) {
  // Two jobs of 100 ms at a time are 20 a second.
  const Arguments load = {"--measured", flat(), "--load", "0.8", "--policy", "one-slot"};
  const auto with_load = [&](Arguments arguments) {
    arguments.insert(arguments.end(), load.begin(), load.end());
    return succeed(arguments);
  };
  const std::string loaded = with_load({"workload", "--groups", "100", "--requests", "200"});
  EXPECT_EQ(loaded, succeed({"workload", "--groups", "100", "--requests", "200", "--measured",
                             flat(), "--gap-ms", "62.5"}));
  const std::string batch =
      write("batch.csv", succeed({"workload", "pace", write("a.csv", loaded), "--at-once"}));
  EXPECT_EQ(rows_in(read("batch.csv")).back().arrival_s, 0);
  EXPECT_EQ(with_load({"workload", "pace", batch}), loaded);
  EXPECT_DOUBLE_EQ(rows_in(with_load({"workload", "pace", path("a.csv")})).back().arrival_s,
                   199 * 0.0625);
}

TEST_F(Workload, RefusesBadOptionsAndLosesNothing) {
  const std::string text = "arrival_s,tenant,kernel,groups\n0,a,k,1\n";
  const std::string file = write("jobs.csv", text);
  EXPECT_THAT(refusal({"workload", "W9", "-o", file}), HasSubstr("W0 to W5"));
  EXPECT_THAT(refusal({"workload", "--groups", "9..3"}), HasSubstr("--groups"));
  EXPECT_THAT(refusal({"workload", "--requests", "1e12"}), HasSubstr("--requests"));
  EXPECT_THAT(refusal({"workload", "--load", "0.8"}), HasSubstr("--platform"));
  EXPECT_THAT(refusal({"workload", "--gap-ms", "1", "--at-once"}), HasSubstr("keep one"));
  EXPECT_THAT(refusal({"workload", "--seed", "2", "import", file}), HasSubstr("right after"));
  EXPECT_THAT(refusal({"workload", "import", file, "-o", file}), HasSubstr("is an input"));
  EXPECT_THAT(refusal({"workload", "pace", file, "--at-once", "-o", file}),
              HasSubstr("is an input"));
  EXPECT_THAT(refusal({"workload", "import", write("a.swf.gz", "\x1f\x8b\x08")}),
              HasSubstr("gzip -dc"));
  EXPECT_EQ(read("jobs.csv"), text);
}

TEST_F(Workload, ImportsSwfWhateverItsName) {
  const std::string log = write("log.txt",
                                "; MaxProcs: 10\n1 50 0 2 10 -1 -1 10 9 -1 1 3 1 1 1 -1 -1 -1\n"
                                "2 60 0 -1 1 -1 -1 1 9 -1 0 3 1 1 1 -1 -1 -1\n");
  const Ran ran = cotenant({"workload", "import", log, "--measured", flat()});
  EXPECT_EQ(ran.out, "arrival_s,tenant,kernel,groups,replicas\n0,user3,k,4000,2\n");
  EXPECT_THAT(ran.err,
              AllOf(HasSubstr("skipped 1 row"), HasSubstr("line 3"), HasSubstr("2 slots")));
  EXPECT_THAT(refusal({"workload", "import", log, "--strict", "-o", path("out.csv")}),
              HasSubstr("line 3"));
  EXPECT_FALSE(std::filesystem::exists(path("out.csv")));
}

TEST_F(Workload, ImportsTheRealTraceAsReplayReadsIt) {
  const std::string trace = samples::data_folder() / "arrivals/AzureLLMInferenceTrace_code.csv";
  if (!std::filesystem::exists(trace)) GTEST_SKIP() << trace << " is absent";
  const auto direct = rows_in(os::read_file(trace, formats::kMaxJobsBytes).value());
  const auto imported = rows_in(succeed({"workload", "import", trace, "--strict"}));
  EXPECT_TRUE(std::ranges::equal(imported, direct, [](const JobRow& a, const JobRow& b) {
    return a.groups == b.groups && std::abs(a.arrival_s - b.arrival_s) < 1e-9;
  }));
}

// A recording made up here, so that the right answer is known.
TEST_F(Workload, StatesTheErrorOfASimulation) {
  std::filesystem::create_directory(path("run"));
  const auto write_run = [&](int version, const char* policy) {
    write("run/run.json",
          fmt::format(R"({{"format": "cotenant-recording", "version": {}, "policy": "{}", "seed": 1,
            "device": "gpu0", "kind": "cuda", "model": "M", "slots": 2, "observations_before": 0}})",
                      version, policy));
  };
  write_run(1, "serial");
  write("run/jobs.csv",
        "arrival_s,tenant,kernel,groups,replicas\n0,a,k,2000,8\n0,a,k,9\n0,a,k,2000\n");
  write("run/outcomes.csv",
        "job,outcome,started_s,finished_s\n1,verified,0,1.25\n2,failed\n3,verified,1.25,2.5\n");
  const Arguments check = {"workload", "check",     path("run"), "--measured",
                           flat(),     "--move-ms", "0"};
  const auto with = [&](const Arguments& more) {
    Arguments all = check;
    all.insert(all.end(), more.begin(), more.end());
    return all;
  };
  const Json report = json_of(with({"--json", "--within", "21"}));
  for (const char* figure : {"makespan", "mean_wait", "mean_response"}) {
    EXPECT_NEAR(report["error_percent"][figure].get<double>(), -20, 0.1) << figure;
  }
  EXPECT_EQ(report["overheads"]["chunk_ms"], 1.5);
  EXPECT_EQ(report["independent"], true);
  EXPECT_THAT(succeed(check),
              AllOf(HasSubstr("-20.0%"), HasSubstr("1 failed"), Not(HasSubstr("not independent"))));
  EXPECT_EQ(cotenant(with({"--within", "5"})).exit_code, 1);

  write_run(1, "exec:/bin/true");
  EXPECT_THAT(refusal(check), HasSubstr("--policy"));
  write_run(2, "serial");
  EXPECT_THAT(refusal(check), HasSubstr("version 2"));
  write_run(1, "serial");
  write("run/outcomes.csv", "job,outcome,started_s,finished_s\n1,verified,0,1\n");
  EXPECT_THAT(refusal(check), HasSubstr("outcomes.csv: it has 1 rows"));
  EXPECT_THAT(refusal({"workload", "check", path("absent")}), HasSubstr("replay --record"));
}

using Recorded = CommandTestWithDaemon;

TEST_F(Recorded, RunIsSimulatedFromItsOwnObservations) {
  succeed({"policy", "one-slot"});
  succeed({"replay", write("earlier.csv", "arrival_s,tenant,kernel,groups\n0,a,kmp,5\n")});
  const std::string file =
      write("jobs.csv",
            "arrival_s,tenant,kernel,groups,replicas,cancel_s\n"
            "50,a,NW,40,8\n50,b,merge,40\n51,a,nw,40\n52,b,empty,1e10,,0.05\n52,b,empty,9\n");
  const Arguments record = {"replay", file, "--speed", "100", "--record", path("run"), "--json"};
  const Json live = json_of(record);
  const std::vector<JobRow> jobs = rows_in(read("run/jobs.csv"));
  ASSERT_EQ(jobs.size(), 5);
  EXPECT_GE(jobs.back().arrival_s, 0.02);
  EXPECT_THAT(read("run/observations.csv"), AllOf(HasSubstr("n_nw"), Not(HasSubstr("kmp"))));
  EXPECT_THAT(refusal(record), HasSubstr("new folder"));

  const Json report = json_of({"workload", "check", path("run"), "--json"});
  EXPECT_EQ(report["policy"], "one-slot");
  EXPECT_EQ(report["slots"], 2);
  EXPECT_EQ(report["overheads"]["chunk_ms"], 0.4);
  EXPECT_EQ(report["independent"], false);
  EXPECT_THAT(report["notes"].get<Arguments>(), Contains(HasSubstr("not independent")));
  for (const char* side : {"live", "simulated"}) {
    EXPECT_EQ(report[side]["jobs_done"], 4);
    EXPECT_EQ(report[side]["jobs_cancelled"], 1);
  }
  EXPECT_NEAR(report["live"]["makespan_s"].get<double>(), live["makespan_s"].get<double>(), 1e-9);

  const std::string copy = write("copy.csv", read("run/observations.csv"));
  EXPECT_EQ(
      json_of({"workload", "check", path("run"), "--measured", copy, "--json"})["independent"],
      false);
}

TEST_F(Recorded, RunIsNotCreditedToAProgramThatFailed) {
  succeed({"policy", "serial"});
  succeed({"policy", "exec:sh " + write("quits.sh", "read -r line; echo {}; read -r line")});
  const Ran replay =
      cotenant({"replay", write("jobs.csv", "arrival_s,tenant,kernel,groups\n0,a,kmp,50\n"),
                "--record", path("run"), "--json"});
  EXPECT_EQ(replay.exit_code, 1);
  EXPECT_EQ(Json::parse(replay.out)["later_policy"], "serial");
  EXPECT_THAT(succeed({"workload", "check", path("run"), "--policy", "serial"}),
              HasSubstr("changed to serial"));
}

}  // namespace
}  // namespace ct::test
