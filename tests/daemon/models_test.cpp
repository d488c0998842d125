// What a live daemon learns from ordinary jobs, and keeps.
#include "store/database.hpp"
#include "tests/daemon/fixture.hpp"

namespace ct::test {
namespace {

using testing::HasSubstr;

class Models : public DaemonTest {
 protected:
  // Each group sleeps for that long.
  void run_sleeper(std::uint32_t micros, std::size_t groups = 20) const {
    client().kernel("slow_count")(micros, client().buffer<std::uint32_t>(groups)).get();
  }

  Json status() const { return json_of({"model", "status", "--json"}).at(0); }
  double samples() const { return ask("model").at(0)["observations"]; }
};

TEST_F(Models, SurviveAKillAndAreNotWrittenAgainUnchanged) {
  run_sleeper(1000);
  const auto database = store::Database::open(status()["file"]).value();
  // Each save gives the row a new number.
  const auto saves = [&] { return database->number("SELECT max(rowid) FROM models").value(); };
  ASSERT_TRUE(eventually([&] { return saves() > 0; }));
  const Json before = ask("model").at(0);
  kill_daemon();
  const auto written = saves();

  serve({"--cpu-slots", "2", "--no-gpu"});
  EXPECT_EQ(ask("model").at(0)["key"], before["key"]);
  EXPECT_GE(ask("model").at(0)["group_ms"], 0.5);
  EXPECT_GT(status()["rows_replayed"], 0);
  succeed({"down"});
  EXPECT_EQ(saves(), written);
}

TEST_F(Models, SurviveAStopAndAChangeOfModel) {
  run_sleeper(1000);
  const double before = samples();
  for (const char* model : {"hoeffding-tree", "adaptive-forest", "auto"}) {
    succeed({"down"});
    serve({"--cpu-slots", "2", "--no-gpu", "--model", model, "--training", "always"});
    EXPECT_EQ(status()["model"], model);
    EXPECT_EQ(status()["training"], "always");
    EXPECT_GE(samples(), before);
  }
  EXPECT_THAT(refusal({"serve", "--model", "svr"}), HasSubstr("choose from auto, hoeffding-tree"));
  EXPECT_THAT(refusal({"serve", "--training", "never"}), HasSubstr("orchestrated"));
}

// Keys do not see the values of arguments, so this is one work whose behaviour changes.
TEST_F(Models, FollowWorkWhoseTimeDependsOnAValue) {
  const auto crowded_ms = [&] {
    const Json work = ask("model").at(0);
    return work["group_ms"].get<double>() * work["full_slowdown"].get<double>();
  };
  run_sleeper(200, 400);
  EXPECT_TRUE(eventually([&] {
    run_sleeper(20'000, 8);
    return crowded_ms() > 15;
  }));
  EXPECT_EQ(ask("model").size(), 1);
}

TEST_F(Models, LearnNothingWhilePausedAndResumeInMidJob) {
  run_sleeper(500);
  EXPECT_THAT(refusal({"model", "--device", "cpu", "pause"}), ::testing::HasSubstr("all devices"));
  EXPECT_EQ(json_of({"model", "pause", "--json"}).at(0)["paused"], true);
  const double before = samples();
  run_sleeper(500);
  EXPECT_EQ(samples(), before);

  const Numbers gate = client().buffer<std::int32_t>(1);
  gate[0] = 1;
  const Future job = client().kernel("busy").with({.groups = 1'000'000})(gate);
  ASSERT_TRUE(comes_to("busy", "running", 2));
  succeed({"model", "resume"});
  EXPECT_TRUE(eventually([&] { return ask("model").size() == 2; }));
  live(gate) = 0;
  job.get();
  expect_healthy();
}

}  // namespace
}  // namespace ct::test
