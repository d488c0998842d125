#include "tests/support/command.hpp"

namespace ct::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

using Thesis = CommandTest;

TEST_F(Thesis, PutsEveryPolicyAndTheBoundBesideThePublishedFigures) {
  const Json report =
      json_of({"thesis", "--only", "boards,doubled", "--requests", "12", "--seeds", "1", "--json"});
  std::vector<double> published;
  for (const Json& experiment : report["experiments"]) {
    published.push_back(experiment["published"]["makespan_percent"]);
    const double baseline_s = experiment["results"][0]["makespan_s"];
    Arguments policies;
    for (const Json& result : experiment["results"]) {
      policies.push_back(result["policy"]);
      const double makespan_s = result["makespan_s"];
      EXPECT_NEAR(result["makespan_percent"].get<double>(), 100 * makespan_s / baseline_s, 1e-9);
      EXPECT_TRUE(result["makespan_percent_margin"].is_null());
      EXPECT_GE(makespan_s, experiment["bound"]["makespan_s"].get<double>());
    }
    EXPECT_THAT(policies, ElementsAre("fcfs-random", "crow:fitness=program", "crow:fitness=printed",
                                      "serial", "one-slot", "planner"));
  }
  EXPECT_THAT(published, ElementsAre(88.59, 83.14, 89.92, 83.14));
  const auto bound_s = [&](int index) {
    return report["experiments"][index]["bound"]["makespan_s"].get<double>();
  };
  EXPECT_NEAR(bound_s(3) / bound_s(0), 2, 0.02) << "jobs of twice the size";
}

TEST_F(Thesis, StudiesTheParametersAlikeOnAnyNumberOfThreads) {
  const auto on = [&](const char* threads) {
    return succeed({"thesis", "--only", "Parameters", "--requests", "10", "--seeds", "2",
                    "--threads", threads});
  };
  const std::string text = on("1");
  EXPECT_EQ(on("3"), text);
  EXPECT_THAT(text, AllOf(HasSubstr("simulated on modelled"), HasSubstr("What we assumed"),
                          HasSubstr("crow:fitness=printed:flight=5.5 *"),
                          HasSubstr("crow:fitness=program:crows=6")));
}

TEST_F(Thesis, RefusesWhatItDoesNotHave) {
  EXPECT_THAT(refusal({"thesis", "--only", "all"}), HasSubstr("boards, doubled"));
  EXPECT_THAT(refusal({"thesis", "--board", "h100"}), HasSubstr("zcu102, pynq-z1"));
  EXPECT_THAT(refusal({"thesis", "--seeds", "0"}), HasSubstr("--seeds"));
  EXPECT_THAT(refusal({"thesis", "--requests", "0"}), HasSubstr("--requests"));
}

}  // namespace
}  // namespace ct::test
