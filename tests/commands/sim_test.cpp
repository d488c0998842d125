// One run of `cotenant sim`: its inputs, its figures and its refusals.
#include "tests/commands/sim_fixture.hpp"

namespace ct::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

using Sim = SimTest;

TEST_F(Sim, GivesTheFiguresWorkedOutOnPaper) {
  const Json run = results({"--slots", "2", "--policy", "serial", "--seed", "7"});
  for (const auto& [name, value] : {std::pair{"jobs_done", 2.0},
                                    {"makespan_s", 2.5},
                                    {"mean_wait_s", 0.25},
                                    {"max_wait_s", 0.5},
                                    {"energy_j", 315},
                                    {"bound_makespan_s", 2},
                                    {"bound_energy_j", 240},
                                    {"makespan_over_bound", 1.25},
                                    {"seed", 7}}) {
    EXPECT_NEAR(run.at(name).get<double>(), value, value * 1e-4) << name;
  }
  EXPECT_EQ(run["simulated"], true);
  EXPECT_EQ(run["bound_proven"], true);
  EXPECT_EQ(run["platform"], "obs.csv");
  EXPECT_TRUE(run.at("deadlines_missed").is_null());
  EXPECT_FALSE(run.contains("decision_count"));
  EXPECT_THAT(
      succeed(sim({"--policy", "serial"})),
      AllOf(HasSubstr("simulated"), HasSubstr("2.500 s, 1.250 × the lower bound of 2.000 s")));
}

TEST_F(Sim, ChargesWhatItIsAskedTo) {
  const auto makespan = [&](const std::string& option, const std::string& value) {
    return results({"--policy", "serial", option, value})["makespan_s"].get<double>();
  };
  EXPECT_NEAR(makespan("--move-ms", "100"), 2.7, 0.01);
  EXPECT_NEAR(makespan("--decision-us", "100000"), 2.7, 0.01);
  EXPECT_NEAR(makespan("--reconfig-ms", "100"), 2.75, 0.01);  // a's second slot loads 0.1 s later
  EXPECT_EQ(makespan("--set", "overheads.load_ms=100"), makespan("--reconfig-ms", "100"));
  EXPECT_NE(makespan("--noise", "0.1"), makespan("--noise", "0"));
}

TEST_F(Sim, SpeedDividesArrivals) {
  write("jobs.csv", "arrival_s,tenant,kernel,groups\n100,t,a,1000\n");
  EXPECT_NEAR(results({"--policy", "serial", "--speed", "10"})["makespan_s"], 10.5, 1e-4);
  EXPECT_THAT(refusal(sim({"--speed", "1e-12"})), HasSubstr("100 years"));
}

TEST_F(Sim, SkipsTheBoundAndTimesDecisionsOnRequest) {
  const Json run = results({"--no-bound", "--time-decisions"});
  EXPECT_TRUE(run.at("bound_makespan_s").is_null());
  EXPECT_EQ(run["decision_count"], run["plans"]);
  EXPECT_GE(run["decision_p99_us"], run["decision_median_us"]);
}

TEST_F(Sim, DrawsATracesKernelsFromThePlatform) {
  write("jobs.csv",
        "TIMESTAMP,ContextTokens,GeneratedTokens\n"
        "2023-11-16 18:00:00,1280,0\n2023-11-16 18:00:02,1280,0\n");
  EXPECT_EQ(results({})["jobs_done"], 2);
  EXPECT_NEAR(results({"--kernels", "b", "--policy", "one-slot"})["makespan_s"], 2.02, 1e-4);
  EXPECT_THAT(refusal(sim({"--kernels", "c"})), HasSubstr("no kernel 'c'"));
}

TEST_F(Sim, APrintedPresetIsThatPreset) {
  write("jobs.csv", "arrival_s,tenant,kernel,groups\n0,t,aes,50\n0,t,kmp,50\n");
  const auto on = [&](const std::string& platform) {
    return succeed({"sim", "--platform", platform, "--jobs", path("jobs.csv"), "--json"});
  };
  EXPECT_EQ(json_of({"sim", "platforms", "--json"})[0]["name"], "pynq-z1");
  EXPECT_EQ(on(write("mine.yaml", succeed({"sim", "platforms", "pynq-z1"}))), on("pynq-z1"));
}

TEST_F(Sim, FindsAPlatformsObservationsBesideItAndKeepsThem) {
  const Arguments run{
      "sim",    "--platform",     write("p.yaml", "name: p\nslots: 2\nobservations: obs.csv\n"),
      "--jobs", path("jobs.csv"), "--csv"};
  const auto writing = [&](const std::string& name) {
    Arguments all = run;
    all.push_back(path(name));
    return all;
  };
  succeed(writing("runs.csv"));
  for (const char* input : {"p.yaml", "obs.csv", "jobs.csv"}) {
    EXPECT_THAT(refusal(writing(input)), HasSubstr("would overwrite"));
  }
  EXPECT_EQ(read("obs.csv"), kTwoKernels);
}

TEST_F(Sim, NamesTheFileAndLineOfAMistake) {
  write("jobs.csv", "arrival_s,tenant,kernel,groups,replicas\n0,t,a,1,1\n0,t,zz,1,1\n");
  EXPECT_THAT(refusal(sim({})), AllOf(HasSubstr("jobs.csv: line 3"), HasSubstr("'zz'")));
  write("jobs.csv", "arrival_s,tenant,kernel,groups,replicas\n0,t,a,1,2\n");
  EXPECT_THAT(refusal(sim({"--sweep", "slots=2,1"})), HasSubstr("jobs.csv: line 2"));
  const std::string yaml = write("p.yaml", "name: p\nobservations: obs.csv\nslot: 2\n");
  EXPECT_THAT(refusal({"sim", "--platform", yaml, "--jobs", path("jobs.csv")}),
              AllOf(HasSubstr("p.yaml: line 3"), HasSubstr("slots")));
}

TEST_F(Sim, RefusesOptionsThatCannotApply) {
  for (const auto& [options, cause] : std::vector<std::pair<Arguments, std::string>>{
           {{"--platform", "h100"}, "either"},
           {{"--policy", "serial,,sjf"}, "empty name"},
           {{"--policy", "serail"}, "no policy 'serail'"},
           {{"--policy", "serial", "--objective", "energy"}, "planner"},
           {{"--slots", "0"}, "--slots 0"},
           {{"--speed", "nan"}, "--speed nan"},
           {{"--noise", "-1"}, "--noise -1"},
           {{"--wait-bound", "0"}, "--wait-bound 0"},
           {{"--model", "oracle"}, "oracle"},
           {{"--policy", "serial", "--sweep", "model=auto,svr"}, "--sweep model=svr"},
           {{"--sweep", "crw.alpha=0,1"}, "--sweep crow.alpha"},
           {{"--sweep", "sped=1,2"}, "did you mean speed"},
           {{"--set", "slots"}, "KEY=VALUE"},
           {{"--sweep", "colour=1,2"}, "colour"},
           {{"--sweep", "noise=0,1", "--sweep", "overheads.noise=0"}, "twice"},
           {{"--seeds", "0"}, "--seeds"},
           {{"--seeds", "99999999999"}, "limit of 20000"},
           {{"--json", "--csv", "-"}, "standard output"},
           {{"--report", path("none/r.html")}, "none/r.html"},
           {{"--csv", path("x"), "--report", path("x")}, "would overwrite"}}) {
    EXPECT_THAT(refusal(sim(options)), HasSubstr(cause));
  }
}

TEST_F(Sim, UnknownPowerIsNull) {
  write("obs.csv", "mix,kernel,n_a,n_b,group_ms\n1,a,2,0,1\n2,b,0,2,4\n");
  EXPECT_TRUE(results({}).at("energy_j").is_null());
  EXPECT_THAT(succeed(sim({"--policy", "serial,one-slot"})),
              AllOf(HasSubstr("Energy is unknown"), Not(HasSubstr("Pareto"))));
}

TEST_F(Sim, APowerCapReachesThePlannerAndItsBoundAlone) {
  const Json runs = results({"--policy", "planner,one-slot", "--power-cap", "105"})["runs"];
  EXPECT_EQ(runs[0]["policy"], "planner:power_cap=105");
  EXPECT_GT(runs[0]["bound_makespan_s"], 2.1);
  EXPECT_NEAR(runs[1]["bound_makespan_s"], 2, 1e-4);
}

TEST_F(Sim, RefusesAGoalThatThePlatformCannotServe) {
  EXPECT_THAT(refusal(sim({"--set", "idle_watts=60", "--power-cap", "55"})),
              HasSubstr("60 W when idle"));
  write("obs.csv", "mix,kernel,n_a,n_b,group_ms\n1,a,2,0,1\n2,b,0,2,4\n");
  for (const Arguments& goal : {Arguments{"--power-cap", "200"},
                                {"--objective", "Energy"},
                                {"--sweep", "objective=response,energy"}}) {
    EXPECT_THAT(refusal(sim(goal)), HasSubstr("no power figures"));
  }
  EXPECT_EQ(results({"--objective", "response"})["jobs_done"], 2);
}

TEST_F(Sim, RunsAProgramAsAPolicyAndNamesItsIllegalPlan) {
  const std::string example =
      "exec:python3 " COTENANT_SOURCE_DIR "/examples/policies/shortest_first.py";
  EXPECT_EQ(results({"--policy", example})["jobs_done"], 2);
  const std::string greedy = write(
      "gree,dy.sh",
      "read -r l; echo '{\"protocol\":1}'; while read -r l; do echo '{\"slots\":{\"1\":9}}'; done");
  EXPECT_THAT(refusal(sim({"--policy", "serial,exec:sh " + greedy, "--csv", path("runs.csv")})),
              AllOf(HasSubstr("gree,dy.sh, seed 1"), HasSubstr("9")));
  EXPECT_EQ(read("runs.csv"), "(missing)");
  EXPECT_THAT(refusal(sim({"--policy", "exec:sh " + greedy, "--csv", greedy})),
              HasSubstr("would overwrite"));
}

}  // namespace
}  // namespace ct::test
