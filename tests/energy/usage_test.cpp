#include "store/database.hpp"
#include "tests/energy/fixture.hpp"

namespace ct::test {
namespace {

void expect_to_add_up(const Json& period) {
  double sum = period["idle_j"].get<double>() + period["unassigned_j"].get<double>() +
               period["other_tenants_j"].get<double>();
  for (const Json& tenant : period["tenants"])
    sum += tenant["energy_j"].is_null() ? 0 : tenant["energy_j"].get<double>();
  EXPECT_NEAR(sum, period["meter_j"].get<double>(), 1e-7) << period;
}

class Usage : public Metered {
 protected:
  // A command of tenant a, while which the sensor shows 10 W above idle.
  std::string work_until_billed(double joules) {
    const std::string id = submit(kStay, {}, "a");
    EXPECT_TRUE(reaches(id, "running"));
    draw(kIdleW + 10);
    EXPECT_TRUE(eventually([&] { return job(id)["energy_j"] >= joules; }));
    draw(kIdleW);
    open_gate();
    succeed({"wait", id});
    return id;
  }

  // A state file as schema 2 was first written.
  void serve_stored_example() {
    ASSERT_TRUE(os::make_folders(path("state")));
    const std::string script =
        os::read_file(COTENANT_SOURCE_DIR "/tests/energy/state-2.sql", 1U << 20U).value();
    ASSERT_TRUE(store::Database::open(path("state/state.db")).value()->run_script(script.c_str()));
    write("state/format", "1\n");
    serve_metered();
  }
};

TEST_F(Usage, WithoutASensorCountsSlotTimeAndSaysSo) {
  serve_metered();
  ASSERT_EQ(call({"run", "--slots", "2", "sleep", "0.2"}, "a").exit_code, 0);
  const Json bill = usage({"--price", "1"});
  for (const char* key : {"meter_j", "idle_j", "unassigned_j", "meter_cost"})
    EXPECT_TRUE(bill.at(key).is_null()) << key;
  EXPECT_EQ(bill["meter_quality"], "unavailable");
  const Json a = named(bill["tenants"], "a");
  EXPECT_GE(a["slot_s"], 0.4);
  EXPECT_NEAR(a["slot_s"], named(json_of({"tenants", "--json"}), "a")["slot_s"], 1e-6);
  EXPECT_TRUE(a["energy_j"].is_null());
  EXPECT_TRUE(a["cost"].is_null());
  EXPECT_TRUE(json_of({"ps", "--all", "--json"}).at(0).at("energy_j").is_null());
  const Ran table = call({"usage"});
  EXPECT_THAT(table.out, HasSubstr("unavailable"));
  EXPECT_THAT(table.err, HasSubstr("cpu has no power sensor"));
}

TEST_F(Usage, ABusyTenantPaysAndAnIdleOneDoesNot) {
  add_sensor();
  serve_metered();
  const std::string id = work_until_billed(8);
  const Json bill = usage({"--by", "minute"});
  expect_to_add_up(bill);
  for (const Json& period : bill["periods"]) {
    if (!period["meter_j"].is_null()) expect_to_add_up(period);
  }
  const Json a = named(bill["tenants"], "a");
  EXPECT_EQ(bill["meter_quality"], "measured");
  EXPECT_EQ(a["energy_quality"], "estimated");
  EXPECT_GE(a["energy_j"], 8);
  EXPECT_LE(a["energy_j"], 10 * a["slot_s"].get<double>() + 2);
  EXPECT_NEAR(a["energy_j"], job(id)["energy_j"], 1e-6);
  EXPECT_EQ(named(bill["tenants"], "b")["energy_j"], 0);
  EXPECT_NEAR(bill["idle_j"].get<double>() / bill["meters"][0]["measured_s"].get<double>(), kIdleW,
              0.1 * kIdleW);

  const Json of_b = usage({}, "b");
  expect_to_add_up(of_b);
  EXPECT_EQ(of_b["tenants"].size(), 1);
  EXPECT_EQ(of_b["other_tenants_j"], a["energy_j"]);
}

TEST_F(Usage, ASensorThatNeverMovesLeavesTenantsNothingToPayAndSaysSo) {
  add_sensor();
  serve_metered();
  ASSERT_EQ(call({"run", "--slots", "2", "sleep", "1"}, "a").exit_code, 0);
  expect_to_add_up(usage());
  EXPECT_THAT(call({"usage"}).err, HasSubstr("only for what is above idle"));
  EXPECT_EQ(named(json_of({"tenants", "--json"}), "a")["energy_quality"], "estimated");
}

TEST_F(Usage, KernelJobsShorterThanAStepAreBilledAndTeachTheModel) {
  add_sensor();
  serve_metered();
  const Client library({.socket = path("b"), .daemon_fed = true});
  library.add_kernels(test_kernels());
  const auto counts = library.buffer<std::uint32_t>(64);
  draw(kIdleW + 10);
  ASSERT_TRUE(eventually([&] {
    for (int i = 0; i < 100; ++i) library.kernel("add")(1U, counts).get();
    return named(Json::parse(library.query("tenants")), "b")["energy_j"] > 0.05;
  }));
  expect_to_add_up(usage());
  EXPECT_FALSE(meter()["model_error_percent"].is_null());
  EXPECT_THAT(succeed({"ps", "--all"}), HasSubstr("EST. ENERGY"));
}

TEST_F(Usage, TheBillAndEachCommandsEnergyOutlastARestart) {
  add_sensor();
  serve_metered();
  const std::string id = work_until_billed(2);
  const Json before = usage();
  finish_daemon();
  serve_again();
  const Json after = usage();
  expect_to_add_up(after);
  EXPECT_GT(after["meter_j"], before["meter_j"]);
  const Json a = named(before["tenants"], "a");
  EXPECT_EQ(named(after["tenants"], "a"), a);
  EXPECT_NEAR(job(id)["energy_j"], a["energy_j"], 1e-6);
  EXPECT_EQ(named(json_of({"tenants", "--json"}), "a")["energy_j"], a["energy_j"]);
}

TEST_F(Usage, WhatAKilledDaemonHadStoredStillAddsUp) {
  add_sensor();
  serve_metered();
  work_until_billed(40);
  kill_daemon();
  serve_again();
  const Json bill = usage();
  expect_to_add_up(bill);
  EXPECT_GT(named(bill["tenants"], "a")["energy_j"], 0);
}

TEST_F(Usage, ASensorThatFailsLeavesAMarkedGap) {
  add_sensor();
  serve_metered();
  say("garbage");
  ASSERT_TRUE(eventually([&] { return !meter()["gap"].is_null(); }));
  ASSERT_EQ(call({"run", "sleep", "0.2"}, "a").exit_code, 0);
  const Json a = named(usage()["tenants"], "a");
  EXPECT_EQ(a["energy_quality"], "unavailable");
  EXPECT_EQ(a["unmetered_slot_s"], a["slot_s"]);
  draw(kIdleW);
  ASSERT_TRUE(eventually([&] { return meter()["gap"].is_null(); }));
  finish_daemon();
  serve_again();
  const Json bill = usage();
  expect_to_add_up(bill);
  ASSERT_EQ(bill["gaps"].size(), 1);
  EXPECT_GE(bill["gaps"][0]["until"].get<double>() - bill["gaps"][0]["since"].get<double>(), 0.2);
  EXPECT_THAT(call({"usage"}).err, HasSubstr("cpu was not measured for"));
}

TEST_F(Usage, TheStateOfSchemaVersion2OpensWholeAndIsPriced) {
  serve_stored_example();
  const Json bill = usage({"--utc", "--since", "2025-10", "--until", "2025-11", "--price", "0,25",
                           "--slot-price", "gpu=2", "--slot-price", "0.5", "--currency", "EUR"});
  expect_to_add_up(bill);
  const Json lab = named(bill["tenants"], "=lab, \"x\"");
  EXPECT_EQ(lab["energy_j"], 7.2e6);
  EXPECT_EQ(lab["slot_s"], 3 * 3600);
  EXPECT_EQ(lab["unmetered_slot_s"], 3600);
  EXPECT_EQ(lab["cost"], 2 * 0.25 + 2 * 2 + 0.5);
  EXPECT_EQ(bill["meter_cost"], 0.75);
  EXPECT_EQ(bill["gaps"].at(0)["reason"], "its counter was reset");
  EXPECT_EQ(job("1")["energy_j"], 1.5);
  EXPECT_EQ(named(json_of({"tenants", "--json"}), "=lab, \"x\"")["energy_j"], 7.2e6);
  EXPECT_THAT(
      succeed({"usage", "--csv", "--utc", "--since", "2025-10-26", "--until", "2025-10-27"}),
      HasSubstr("\n2025-10-26T00:00:00Z,2025-10-27T00:00:00Z,tenant,\"'=lab, "
                "\"\"x\"\"\",3600.000000,0.000000,3600000.000000,estimated,,\n"));
}

TEST_F(Usage, DaysAreThoseOfTheCallersTimeZone) {
  serve_stored_example();
  const auto days_in = [&](const std::string& zone) {
    const Ran ran =
        start({"usage", "--json", "--by", "day", "--since", "2025-10-25", "--until", "2025-10-28"},
              {"TZ=" + zone})
            .finish();
    return Json::parse(ran.out)["periods"];
  };
  const Json utc = days_in("UTC0");
  ASSERT_EQ(utc.size(), 3);
  EXPECT_EQ(utc[0]["tenants_j"], 3.6e6);
  EXPECT_EQ(utc[1]["tenants_j"], 3.6e6);
  EXPECT_TRUE(utc[2]["meter_j"].is_null());
  // Summer time ends on the 26th, which then has 25 hours and both entries.
  const Json paris = days_in("CET-1CEST,M3.5.0,M10.5.0/3");
  EXPECT_EQ(paris[1]["since_time"], "2025-10-26T00:00:00+02:00");
  EXPECT_EQ(paris[1]["until_time"], "2025-10-27T00:00:00+01:00");
  EXPECT_EQ(paris[1]["tenants_j"], 7.2e6);
}

TEST_F(Usage, OldSecondsAreMergedAndNothingIsLost) {
  serve_stored_example();
  const Arguments october{"--utc", "--since", "2025-10", "--until", "2025-11"};
  const Json before = usage(october);
  ASSERT_EQ(call({"run", "true"}, "a").exit_code, 0);
  finish_daemon();
  const auto fine =
      store::Database::open(path("state/state.db"))
          .value()
          ->number("SELECT count(*) FROM usage WHERE second < 1762000000 AND second % 900 != 0");
  EXPECT_EQ(fine.value(), 0);
  serve_again();
  EXPECT_EQ(usage(october), before);
}

TEST_F(Usage, RefusesWhatItCannotRead) {
  serve_metered();
  const std::pair<Arguments, const char*> mistakes[] = {
      {{"--since", "soon"}, "--since is 'soon'; write how long ago"},
      {{"--since", "2026"}, "write how long ago"},
      {{"--since", "2026-13"}, "write how long ago"},
      {{"--since", "01/02/2026"}, "either way round"},
      {{"--since", "1h", "--until", "2h"}, "not before --until"},
      {{"--by", "fortnight"}, "write minute, hour"},
      {{"--since", "30d", "--by", "minute"}, "more than 2000 periods"},
      {{"--price", "$1"}, "--currency"},
      {{"--slot-price", "tpu=1"}, "no device"},
      {{"--csv", "--json"}, "only one"}};
  for (auto [options, words] : mistakes) {
    options.insert(options.begin(), "usage");
    EXPECT_THAT(refusal(options), HasSubstr(words));
  }
  for (const char* since :
       {"0", "90 MIN ago", "Today", "1700000000", "2025-10-26T01:00:00+02:00", "2999-01-01"})
    EXPECT_TRUE(usage({"--since", since, "--by", "year"}).contains("periods")) << since;
}

}  // namespace
}  // namespace ct::test
