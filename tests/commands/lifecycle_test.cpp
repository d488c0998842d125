// serve, up, down, doctor, the listings and bench.
#include <filesystem>

#include "tests/commands/fixture.hpp"

namespace ct::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class Lifecycle : public CommandTest {
 protected:
  void TearDown() override {
    CommandTest::TearDown();
    succeed({"down"});
  }
};

TEST_F(Lifecycle, UpAndDownMayBeRepeated) {
  for (int round = 0; round < 2; ++round) {
    const Ran first =
        cotenant({"up", "--state", path("state"), "--cpu-slots", "1000", "--policy", "serial"});
    EXPECT_EQ(first.exit_code, 0);
    EXPECT_THAT(first.err, HasSubstr("warning: 1000 CPU slots"));
    EXPECT_THAT(cotenant({"up"}).err, HasSubstr("already serves"));
    EXPECT_EQ(json_of({"devices", "--json"}).back()["slots"], 1000);
    EXPECT_EQ(succeed({"policy"}), "serial\n");
    succeed({"call", "empty"});
    succeed({"down"});
    EXPECT_FALSE(std::filesystem::exists(path("socket")));
    EXPECT_THAT(refusal({"ps"}), AllOf(HasSubstr(path("socket")), HasSubstr("`cotenant up`")));
    succeed({"down"});
  }
}

TEST_F(Lifecycle, BadOptionsAreRefusedWithTheChoices) {
  const std::string state = path("state");
  EXPECT_THAT(refusal({"up", "--state", state, "--policy", "fast"}), HasSubstr("one-slot"));
  EXPECT_THAT(refusal({"serve", "--state", state, "--cpu-slots", "0"}),
              HasSubstr("from 1 to 1024"));
  EXPECT_THAT(refusal({"serve", "--state", state, "--cpu-slots", "-1"}), HasSubstr("whole number"));
  EXPECT_THAT(refusal({"devcies"}), HasSubstr("did you mean 'devices'"));
  EXPECT_THAT(refusal({"kernel"}), HasSubstr("approve"));
  write("socket", "a file of the user's");
  EXPECT_THAT(refusal({"serve", "--state", state}), HasSubstr("is no socket"));
  EXPECT_EQ(read("socket"), "a file of the user's");
  EXPECT_THAT(start({"ps"}, {"COTENANT_SOCKET=" + path(std::string(120, 'x'))}).finish().err,
              HasSubstr("shorter"));
}

TEST_F(Lifecycle, ListingsHaveThePromisedKeys) {
  start_daemon({"--cpu-slots", "2", "--no-gpu"});
  const Json device = json_of({"devices", "--json"}).at(0);
  EXPECT_EQ(device["name"], "cpu");
  EXPECT_EQ(device["kind"], "cpu");
  EXPECT_EQ(device["free"], 2);
  EXPECT_FALSE(device["enforced"].empty());

  succeed({"call", "empty", "--groups", "7"});
  EXPECT_EQ(json_of({"ps", "--json"}), Json::array());
  const Json job = json_of({"ps", "--all", "--json"}).at(0);
  EXPECT_EQ(job["id"], 1);
  EXPECT_EQ(job["state"], "done");
  EXPECT_TRUE(job["tenant"].is_string());
  EXPECT_THAT(succeed({"ps", "--all"}), HasSubstr("7/7"));
  EXPECT_TRUE(eventually([&] { return succeed({"model"}).find("empty") != std::string::npos; }));
}

TEST_F(Lifecycle, DoctorSaysWhatIsAbsentAndHowToGetIt) {
  const Ran ran = start({"doctor", "--json"}, {"CC=no-such-compiler"}).finish();
  EXPECT_EQ(ran.exit_code, 0);
  Json findings;
  for (const Json& finding : Json::parse(ran.out)) findings[finding["check"]] = finding;
  EXPECT_EQ(findings["cpu"]["status"], "ok");
  EXPECT_EQ(findings["c-compiler"]["status"], "absent");
  EXPECT_THAT(findings["c-compiler"]["detail"].get<std::string>(), HasSubstr("install gcc"));
  EXPECT_THAT(findings["daemon"]["detail"].get<std::string>(), HasSubstr("cotenant up"));
}

TEST_F(Lifecycle, BenchmarksReportTheirFigures) {
  const auto bench = [&](const char* name) {
    return json_of({"bench", name, "--repeats", "1", "--seconds", "0.02", "--json"});
  };
  const Json dispatch = bench("dispatch");
  for (const Json& figures : {dispatch, dispatch["daemon_fed"]}) {
    EXPECT_GT(figures["jobs_per_s"], 0);
    EXPECT_GT(figures["round_trip_us"], 0);
  }
  EXPECT_GT(bench("groups")["threads_s"], 0);
  EXPECT_GT(bench("idle")["resident_mb"], 0);
}

}  // namespace
}  // namespace ct::test
