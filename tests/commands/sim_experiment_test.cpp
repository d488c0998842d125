// Many runs of `cotenant sim` in one command, and the files that it writes.
#include "tests/commands/sim_fixture.hpp"

namespace ct::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

class SimExperiment : public SimTest {
 protected:
  void write_many_jobs() const {
    std::string jobs = "arrival_s,tenant,kernel,groups\n";
    for (int i = 0; i < 60; ++i)
      jobs += fmt::format("{},t,{},{}\n", i * 0.01, "aab"[i % 3], 5 + i % 7);
    write("jobs.csv", jobs);
  }

  std::vector<std::string> policies(const Arguments& options) const {
    const Json study = results(options);
    std::vector<std::string> names;
    for (const Json& row : study.at("results")) names.push_back(row["policy"]);
    return names;
  }
};

TEST_F(SimExperiment, ComparesPoliciesWithTheReferenceAndMarksTheFront) {
  const Json rows = results({"--policy", "one-slot", "--reference", "serial"})["results"];
  ASSERT_EQ(rows.size(), 2);
  EXPECT_NEAR(rows[0]["over_reference"]["makespan_s"]["mean"], 0.8, 1e-4);
  EXPECT_TRUE(rows[0]["makespan_s"].at("low").is_null());
  EXPECT_EQ(rows[0]["pareto_makespan_energy"], true);
  EXPECT_EQ(rows[1]["pareto_makespan_energy"], false);
}

TEST_F(SimExperiment, IntervalsComeFromRunsThatCanBeRepeatedAlone) {
  write_many_jobs();
  const Json study = results({"--policy", "fcfs-random", "--seed", "5", "--seeds", "2"});
  const double first = results({"--policy", "fcfs-random", "--seed", "5"})["mean_response_s"];
  const double second = results({"--policy", "fcfs-random", "--seed", "6"})["mean_response_s"];
  ASSERT_NE(first, second);
  EXPECT_EQ(study["runs"][1]["mean_response_s"], second);
  EXPECT_NEAR(study["results"][0]["mean_response_s"]["high"],
              (first + second) / 2 + 12.706 * std::abs(first - second) / 2, 1e-4);
}

TEST_F(SimExperiment, APointOfASweepIsTheRunWithThoseOptions) {
  write_many_jobs();
  const Json study = results({"--policy", "sjf", "--sweep", "speed=1,3", "--sweep", "slots=1:2",
                              "--sweep", "overheads.load_ms=0,4"});
  ASSERT_EQ(study["runs"].size(), 8);
  const Json& swept = study["runs"][5];
  EXPECT_EQ(swept["point"], Json::parse(R"({"speed": 3, "slots": 1, "overheads.load_ms": 4})"));
  const Json alone =
      results({"--policy", "sjf", "--speed", "3", "--slots", "1", "--reconfig-ms", "4"});
  for (const char* name : {"makespan_s", "mean_wait_s", "energy_j", "bound_makespan_s"}) {
    EXPECT_EQ(swept[name], alone[name]) << name;
  }
}

TEST_F(SimExperiment, CrowIsNeverComparedWithoutItsBaselines) {
  EXPECT_THAT(policies({"--policy", "crow,fcfs-random"}),
              ElementsAre("crow", "fcfs-random", "serial", "one-slot"));
  EXPECT_THAT(policies({"--sweep", "crow.alpha=0,1"}),
              ElementsAre("crow:alpha=0", "crow:alpha=1", "serial", "one-slot"));
}

TEST_F(SimExperiment, AllBytesAreTheSameOnAnyNumberOfThreads) {
  write_many_jobs();
  const auto outputs = [&](const std::string& threads) {
    std::string all =
        succeed(sim({"--policy", "all", "--seeds", "2", "--noise", "0.05", "--sweep", "speed=1,2",
                     "--threads", threads, "--json", "--csv", path("runs.csv"), "--jobs-out",
                     path("out.csv"), "--report", path("r.html")}));
    return std::vector{all, read("runs.csv"), read("out.csv"), read("r.html")};
  };
  const std::vector<std::string> alone = outputs("1");
  EXPECT_TRUE(alone == outputs("7"));
  const std::size_t runs = Json::parse(alone[0])["runs"].size();
  EXPECT_EQ(std::ranges::count(alone[1], '\n'), 1 + runs);
  EXPECT_EQ(std::ranges::count(alone[2], '\n'), 1 + runs * 60);
  EXPECT_THAT(alone[1], StartsWith("run,policy,seed,speed,jobs_done,"));
  EXPECT_THAT(alone[2], HasSubstr(",metadata,run,policy,seed,speed\n"));
}

TEST_F(SimExperiment, WritesJobsAsBatsimDoes) {
  write("jobs.csv",
        "arrival_s,tenant,kernel,groups,cancel_s\n0,=t,a,1000,\n0.25,u,b,1000,1.25\n0.25,u,a,9,0."
        "1\n");
  const std::string csv = succeed(sim({"--policy", "serial", "--jobs-out", "-"}));
  EXPECT_THAT(csv,
              StartsWith("job_id,workload_name,profile,submission_time,"
                         "requested_number_of_resources,requested_time,success,final_state,"
                         "starting_time,execution_time,finish_time,waiting_time,"
                         "turnaround_time,stretch,allocated_resources,consumed_energy,metadata\n"));
  EXPECT_THAT(
      csv, HasSubstr(
               "\n1,'=t,a,0.0,2,-1,1,COMPLETED_SUCCESSFULLY,0.0,0.5,0.5,0.0,0.5,1,0-1,75,line=2 "));
  EXPECT_THAT(
      csv, testing::ContainsRegex("\n2,u,b,0.25,2,-1,0,COMPLETED_KILLED,0.5,1.0(000.*)?,1.5(000.*)?"
                                  ",0.25,.*,0-1,120(.000.*)?,line=3 groups=1000 groups_done=500 "));
  EXPECT_THAT(csv, HasSubstr("\n3,u,a,0.25,1,-1,0,REJECTED,,,,,,,,0,line=4 "));
}

TEST_F(SimExperiment, AFolderGetsAFileForEachRun) {
  succeed(sim({"--policy", "serial,one-slot", "--jobs-out", path("out/")}));
  EXPECT_EQ(read("out/2-one-slot-seed1.csv"),
            succeed(sim({"--policy", "one-slot", "--jobs-out", "-"})));
  EXPECT_THAT(read("out/1-serial-seed1.csv"), AllOf(StartsWith("job_id"), HasSubstr(",0-1,")));
  succeed(sim({"--policy", "serial,one-slot", "--jobs-out", path("out/")}));
  EXPECT_THAT(refusal(sim({"--policy", "serial", "--jobs-out", path("out/")})),
              HasSubstr("2-one-slot-seed1.csv is from another experiment"));
}

}  // namespace
}  // namespace ct::test
