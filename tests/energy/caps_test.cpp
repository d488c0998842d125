// Energy budgets and power caps on a real daemon. How closely a cap is held is tested in virtual
// time, beside the daemon's meter.
#include "tests/energy/fixture.hpp"

namespace ct::test {
namespace {

using Caps = Metered;

TEST_F(Caps, ASpentEnergyBudgetStopsOnlyThatTenantAndOutlastsARestart) {
  add_sensor();
  serve_metered(yaml_for("", "budget: {energy: 5 J, per: 7d}"));
  const std::string running = submit("sleep 600", {"--slots", "2"}, "a");
  const std::string waiting = submit("true", {}, "a");
  draw(kIdleW + 20);
  ASSERT_TRUE(reaches(running, "failed"));
  draw(kIdleW);
  EXPECT_THAT(job(running)["error"].get<std::string>(), HasSubstr("budget of 5 J of energy"));
  finish_daemon();
  serve_again();
  EXPECT_EQ(job(waiting)["cause"], "budget");
  EXPECT_THAT(call({"submit", "true"}, "a").err, HasSubstr("renewed in 7 d"));
  EXPECT_GE(named(json_of({"tenants", "--json"}), "a")["budget_used_j"], 5);
  EXPECT_EQ(call({"run", "true"}, "b").exit_code, 0);
  configure(yaml_for("", "budget: {energy: 5 J, per: 2s}"));
  succeed({"config", "reload"});
  EXPECT_TRUE(reaches(waiting, "done"));
}

TEST_F(Caps, NothingStartsWhileTheDeviceIsOverItsCapWhateverThePolicy) {
  add_sensor();
  serve_metered(yaml_for("power_cap: {cpu: 10W}"));
  for (const char* policy : {"planner", "one-slot"}) {
    succeed({"policy", policy});
    draw(30);
    ASSERT_TRUE(eventually([&] { return meter()["resting"] == true && meter()["watts"] > 29; }));
    // Deep enough in debt that no estimate between two steps can end the rest.
    const double joules = meter()["meter_j"];
    ASSERT_TRUE(eventually([&] { return meter()["meter_j"] > joules + 20; }));
    const std::string command = submit("true", {}, "a");
    const Client library({.socket = path("b"), .daemon_fed = true});
    const Future kernel = library.kernel("empty")();
    Json jobs;
    ASSERT_TRUE(eventually([&] { return (jobs = json_of({"ps", "--json"})).size() == 2; })) << jobs;
    for (const Json& waiting : jobs) {
      const Json why = job(waiting["id"].dump());
      EXPECT_EQ(why["cause"], "power_cap") << why;
      EXPECT_THAT(why["reason"].get<std::string>(), HasSubstr("10 W"));
    }
    draw(kIdleW);
    kernel.get();
    succeed({"wait", command});
  }
  EXPECT_THAT(succeed({"devices"}), HasSubstr("10 W, by scheduling"));
}

TEST_F(Caps, ACapBelowIdleIsExplainedAndCanBeLifted) {
  add_sensor();
  serve_metered(yaml_for("power_cap: 1"));
  ASSERT_TRUE(eventually([&] { return meter()["resting"] == true; }));
  const std::string id = submit("true");
  EXPECT_THAT(job(id)["reason"].get<std::string>(), HasSubstr("draws 4 W when idle"));
  configure(yaml_for());
  succeed({"config", "reload"});
  EXPECT_TRUE(reaches(id, "done"));
  EXPECT_THAT(finish_daemon().err, HasSubstr("no job will start"));
}

TEST_F(Caps, WithoutASensorTheyAreSaidToHaveNoEffect) {
  serve_metered(yaml_for("power_cap: 1", "budget: {energy: 1J}"));
  EXPECT_EQ(call({"run", "sleep", "0.1"}, "a").exit_code, 0);
  EXPECT_THAT(finish_daemon().err,
              AllOf(HasSubstr("its cap has no effect"), HasSubstr("uses up no energy budget")));
}

}  // namespace
}  // namespace ct::test
