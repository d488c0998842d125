#include <csignal>
#include <filesystem>
#include <set>

#include "samples/machsuite_data.hpp"
#include "tests/commands/fixture.hpp"

namespace ct::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kHeader = "arrival_s,tenant,kernel,groups\n";

class Replay : public CommandTestWithDaemon {
 protected:
  std::string jobs(const std::string& rows) const { return write("jobs.csv", kHeader + rows); }

  // MachSuite's files for `merge`, with `last` as the answer's last number; 2047 is right.
  std::string merge_files(int last) const {
    std::string input = "%%\n";
    std::string check = "%%\n";
    for (int i = 0; i < 2048; ++i) {
      input += fmt::format("{}\n", 2047 - i);
      check += fmt::format("{}\n", i == 2047 ? last : i);
    }
    std::filesystem::create_directories(path("machsuite/merge"));
    write("machsuite/merge/input.data", input);
    write("machsuite/merge/check.data", check);
    return path("machsuite");
  }

  // Starts a replay that would take an hour, and waits until both its tenants have had a job.
  Background start_long_replay(std::set<pid_t>& clients) {
    Background replay = start({"replay", jobs("0,a,aes,1\n0,b,nw,1\n3600,a,aes,1\n3600,b,nw,1\n")});
    EXPECT_TRUE(eventually([&] {
      for (const Json& job : json_of({"ps", "--all", "--json"}))
        clients.insert(job["pid"].get<pid_t>());
      return clients.size() == 2;
    }));
    return replay;
  }
};

TEST_F(Replay, VerifiesEveryBuiltInKernelFromAProcessPerTenant) {
  std::string rows;
  int count = 0;
  for (const auto& family :
       {samples::machsuite_kernels(), samples::probe_kernels(), samples::accelerator_kernels()}) {
    for (const std::string_view kernel : family)
      rows += fmt::format("0.01,t{},{},9\n", count++ % 3, kernel);
  }
  const Json report = json_of({"replay", jobs(rows), "--json"});
  EXPECT_EQ(report["jobs"], count);
  EXPECT_EQ(report["verified"], count);
  EXPECT_EQ(report["groups"], 9 * count);
  EXPECT_EQ(report["policy"], "planner");
  EXPECT_TRUE(report["deadlines_missed"].is_null());
  EXPECT_TRUE(report["makespan_s"].is_number());

  std::set<std::string> labels;
  std::set<pid_t> clients;
  for (const Json& job : json_of({"ps", "--all", "--json"})) {
    labels.insert(job["client"].get<std::string>());
    clients.insert(job["pid"].get<pid_t>());
  }
  EXPECT_THAT(labels, ElementsAre("t0", "t1", "t2"));
  EXPECT_EQ(clients.size(), 3);
  EXPECT_TRUE(std::ranges::none_of(clients, is_running));
}

TEST_F(Replay, ReadsASpreadsheetsFileAndCountsDeadlines) {
  const std::string file =
      write("jobs.csv",
            "\uFEFFMy jobs;;\r\nKernel;Tenant;Groups;Arrival (s);Deadline (s)\r\n"
            "AES;a;1.000;0,02;0\r\nnw;b;2;0;3600\r\nnw;c;2;9999;\r\n");
  const Json report = json_of({"replay", file, "--limit", "2", "--processes", "1", "--json"});
  EXPECT_EQ(report["verified"], 2);
  EXPECT_EQ(report["groups"], 1002);
  EXPECT_EQ(report["deadlines_missed"], 1);
  EXPECT_EQ(report["tenants"], 2);
  EXPECT_EQ(report["processes"], 1);
}

TEST_F(Replay, CancelsAJobWhenItsFileSaysSo) {
  // The first would take hours. The second ends long before it would be given up.
  const std::string file = write("jobs.csv",
                                 "arrival_s,tenant,kernel,groups,cancel_s\n"
                                 "0,a,empty,1e12,0.02\n0,a,aes,1,3600\n0,b,nw,1,\n");
  const Json report = json_of({"replay", file, "--json"});
  EXPECT_EQ(report["jobs_cancelled"], 1);
  EXPECT_EQ(report["jobs_done"], 2);
  EXPECT_EQ(report["verified"], 2);
  EXPECT_EQ(report["failed"], 0);
}

TEST_F(Replay, CatchesAWrongOutput) {
  const std::string file = jobs("0,a,fma,5\n0,a,merge,5\n");
  EXPECT_EQ(json_of({"replay", file, "--machsuite", merge_files(2047), "--json"})["verified"], 2);

  const Ran ran = cotenant({"replay", file, "--machsuite", merge_files(2048), "--json"});
  EXPECT_EQ(ran.exit_code, 1);
  EXPECT_THAT(ran.err, HasSubstr("line 3: merge: output sorted of group 0 is wrong"));
  EXPECT_EQ(Json::parse(ran.out)["verified"], 1);
  EXPECT_EQ(Json::parse(ran.out)["wrong"], 1);
}

TEST_F(Replay, VerifiesEverythingWhenOutputsExceedItsMemory) {
  std::string rows;
  for (int i = 0; i < 60; ++i)
    rows += fmt::format("0,{}{},stencil2d,{}\n", i < 9 ? 'T' : 't', i % 2, 1 + i % 40);
  const Json report = json_of({"replay", jobs(rows), "--memory", "1", "--json"});
  EXPECT_EQ(report["verified"], 60);
  EXPECT_EQ(report["tenants"], 2) << "whatever their case";
  EXPECT_EQ(report["prepared_ahead"], false);
}

TEST_F(Replay, NeverCallsAnOwnKernelVerifiedAndReportsItsFailure) {
  add_own_kernels();
  const Ran ran =
      cotenant({"replay", jobs("0,a,axpy,7\n0,a,refuse,1\n0,a,aes,1\n0,a,empty,3\n"), "--json"});
  EXPECT_EQ(ran.exit_code, 1);
  EXPECT_THAT(ran.err, AllOf(HasSubstr("axpy has no reference"), HasSubstr("line 3")));
  const Json report = Json::parse(ran.out);
  EXPECT_EQ(report["verified"], 1);
  EXPECT_EQ(report["unverified"], 2);
  EXPECT_EQ(report["failed"], 1);
}

TEST_F(Replay, RefusesBadJobsBeforeAnythingRuns) {
  EXPECT_THAT(refusal({"replay", jobs("0,a,aes,1\n1,a,stencl,1\n")}),
              AllOf(HasSubstr("line 3"), HasSubstr("'stencil'")));
  EXPECT_THAT(refusal({"replay", jobs("0,a,aes,1\n1,a,blocked,1e12\n")}),
              AllOf(HasSubstr("line 3"), HasSubstr("memory")));
  const std::string file = jobs("0,a,aes,1\n");
  EXPECT_THAT(refusal({"replay", file, "--speed", "0"}), HasSubstr("--speed"));
  EXPECT_THAT(refusal({"replay", file, "--on", "tpu"}), HasSubstr("no device 'tpu'"));
  EXPECT_THAT(refusal({"replay", file, "--kernels", "nw"}), HasSubstr("arrival traces"));
  EXPECT_THAT(refusal({"replay", file, "--machsuite", path("absent")}), HasSubstr("input.data"));
  EXPECT_EQ(json_of({"ps", "--all", "--json"}), Json::array());
}

TEST_F(Replay, LeavesNoClientWhenItIsKilled) {
  std::set<pid_t> clients;
  Background replay = start_long_replay(clients);
  ::kill(replay.pid(), SIGKILL);
  replay.finish();
  EXPECT_TRUE(eventually([&] { return std::ranges::none_of(clients, is_running); }));
}

TEST_F(Replay, EndsWithItsDaemon) {
  std::set<pid_t> clients;
  Background replay = start_long_replay(clients);
  kill_daemon();
  const Ran ran = replay.finish();
  EXPECT_EQ(ran.exit_code, 1);
  EXPECT_THAT(ran.err, HasSubstr("daemon"));
  EXPECT_TRUE(std::ranges::none_of(clients, is_running));
}

TEST_F(Replay, RunsTheRealTraceOverTheMachSuiteFiles) {
  CT_SKIP_WITHOUT_MACHSUITE();
  const std::string data = samples::data_folder();
  if (!std::filesystem::exists(data + "/arrivals")) GTEST_SKIP() << data << " holds no arrivals/";
  const Json report =
      json_of({"replay", data + "/arrivals/AzureLLMInferenceTrace_code.csv", "--machsuite",
               data + "/machsuite", "--speed", "1000", "--memory", "256", "--json"});
  EXPECT_EQ(report["jobs"], 8819);
  EXPECT_EQ(report["verified"], 8819);
  EXPECT_EQ(report["groups"], 147491);
}

}  // namespace
}  // namespace ct::test
