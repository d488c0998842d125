// Detached jobs: submit, wait, cancel, logs, why, ps and top.
#include <filesystem>

#include "tests/tenants/fixture.hpp"

namespace ct::test {
namespace {

class Submit : public TenantsTest {
 protected:
  void SetUp() override { serve_with("kill_after: 300ms\nwait_bound: 500ms"); }

  void reload(const std::string& yaml) const {
    configure(yaml);
    succeed({"config", "reload"});
  }
};

TEST_F(Submit, PrintsOnlyTheIdAndKeepsTheOutput) {
  EXPECT_THAT(call({"submit", "sh", "-c", "pwd; echo err >&2; echo end >/dev/stdout; cat"}),
              testing::FieldsAre(0, "1\n", ""));
  EXPECT_THAT(call({"wait", "1"}), testing::FieldsAre(0, "", ""));
  EXPECT_EQ(succeed({"logs", "1"}), std::filesystem::canonical(path("")).string() + "\nerr\nend\n");
  EXPECT_EQ(succeed({"why", "1"}), "job 1 is done: it exited with status 0\n");
}

TEST_F(Submit, WaitFailsUnlessAllAreDone) {
  const std::string good = submit("true");
  const std::string bad = submit("exit 3");
  const Ran ran = call({"wait", good, bad});
  EXPECT_EQ(ran.exit_code, 1);
  EXPECT_EQ(ran.err, "cotenant: job 2 failed: it exited with status 3\n");
  for (const char* command : {"wait", "cancel", "logs", "why"}) {
    EXPECT_THAT(refusal({command, "99"}), HasSubstr("no job 99"));
    EXPECT_THAT(refusal({command, "1; ls"}), HasSubstr("no job's id"));
  }
}

TEST_F(Submit, AnArrayRunsOnceForEachTask) {
  EXPECT_EQ(submit("echo $COTENANT_TASK > task$COTENANT_JOB", {"--array", "10-30:10"}), "1\n2\n3");
  succeed({"wait", "1-3"});
  EXPECT_EQ(read("task1") + read("task2") + read("task3"), "10\n20\n30\n");
  for (const char* array : {"0", "5-1", "1-", "1-5:0", "x"})
    EXPECT_THAT(refusal({"submit", "--array", array, "true"}), HasSubstr("--array"));
  EXPECT_THAT(refusal({"submit", "--array", "99999999999", "true"}),
              HasSubstr("200000 unfinished jobs"));
}

TEST_F(Submit, AfterWaitsAndAFailureCancelsTheChain) {
  const std::string first = submit(std::string(kStay) + "; echo 1 >> order");
  const std::string second = submit("echo 2 >> order; false", {"--after", first});
  const std::string third = submit("echo 3 >> order", {"--after", first + "," + second});
  const std::string fourth = submit("echo 4 >> order", {"--after", third});
  const std::string anyway = submit("echo 5 >> order", {"--after-any", fourth});
  EXPECT_THAT(succeed({"why", third}), HasSubstr("after job 1 and 1 more"));
  open_gate();
  succeed({"wait", anyway});
  EXPECT_EQ(read("order"), "1\n2\n5\n");
  EXPECT_THAT(succeed({"why", fourth}),
              HasSubstr("was cancelled: job 3, which it came after, was cancelled"));
  EXPECT_TRUE(reaches(submit("true", {"--after", second}), "cancelled"));
  EXPECT_THAT(refusal({"submit", "--after", "77", "true"}), HasSubstr("no command 77"));
  EXPECT_THAT(refusal({"submit", "--after", "", "true"}), HasSubstr("--after"));
}

TEST_F(Submit, CancelSendsTermThenKillAndOnlyThenFreesTheSlot) {
  const std::string stubborn = submit(
      "trap 'echo term' TERM; echo $$ > pid; while :; do sleep 0.02; done", {"--slots", "2"});
  const std::string waiting = submit("touch ran");
  const std::string next = submit(fmt::format("! kill -0 {}", pid_in("pid")));
  succeed({"cancel", waiting, stubborn});
  EXPECT_TRUE(reaches(next, "done") && reaches(stubborn, "cancelled") &&
              reaches(waiting, "cancelled"));
  EXPECT_THAT(call({"logs", stubborn}).out, HasSubstr("term"));
  EXPECT_EQ(job(stubborn)["exit_code"], 137);
  EXPECT_EQ(read("ran"), "(missing)");
  EXPECT_THAT(call({"cancel", next}), testing::FieldsAre(0, "", HasSubstr("already ended")));
}

TEST_F(Submit, LogsCanBeFollowedFromBeforeTheStartToTheEnd) {
  const std::string blocker = submit("sleep 600", {"--slots", "2"});
  const std::string id = submit(std::string("echo one; ") + kStay + "; echo two");
  Background follower = begin({"logs", "-f", id});
  succeed({"cancel", blocker});
  EXPECT_TRUE(eventually([&] { return succeed({"logs", id}) == "one\n"; }));
  open_gate();
  EXPECT_THAT(follower.finish(), testing::FieldsAre(0, "one\ntwo\n", ""));
}

TEST_F(Submit, LogsAndHistoryHaveLimits) {
  reload("history: {jobs: 3, logs: 10KiB, log_per_job: 8KiB}");
  const std::string loud = submit("seq 1000000");
  succeed({"wait", loud});
  const std::string log = succeed({"logs", loud});
  EXPECT_THAT(log, AllOf(testing::StartsWith("1\n2\n"), HasSubstr("bytes are left out"),
                         testing::EndsWith("\n1000000\n")));
  EXPECT_LT(log.size(), 8300);
  succeed({"wait", submit("seq 1000")});
  EXPECT_THAT(refusal({"logs", loud}), HasSubstr("has been removed"));
  succeed({"wait", submit("echo x", {"--array", "3"})});
  EXPECT_THAT(refusal({"why", loud}), HasSubstr("left the history"));
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(path("state/logs")), {}), 3);
  kill_daemon();
  restart();
  EXPECT_EQ(json_of({"ps", "--all", "--json"}).size(), 3);
  EXPECT_EQ(submit("true"), "6");
}

TEST_F(Submit, AWideJobIsPassedByNarrowOnesOnlyUntilTheBound) {
  submit("sleep 0.05");
  const std::string held = submit("sleep 600");
  ASSERT_TRUE(reaches(held, "running"));
  const std::string wide = submit("true", {"--slots", "2"});
  EXPECT_EQ(job(wide)["state"], "waiting");
  const std::string narrow = submit("sleep 0.02", {"--array", "2000"});
  const std::string last = narrow.substr(narrow.rfind('\n') + 1);
  EXPECT_TRUE(reaches(narrow.substr(0, narrow.find('\n')), "done"));
  EXPECT_TRUE(eventually([&] { return job(last)["cause"] == "reserved"; })) << job(last);
  EXPECT_THAT(job(last)["reason"].get<std::string>(), HasSubstr("job " + wide));
  succeed({"cancel", held});
  EXPECT_TRUE(reaches(wide, "done"));
  succeed({"cancel", "--all"});
  expect_idle();
}

TEST_F(Submit, ListingsHoldEveryJobAndKeepTextAsText) {
  const std::string first = submit(kStay, {"--slots", "2"});
  submit("\"\\\x1b[2J\xff", {"--array", "5000", "--name", "sweep"});
  ASSERT_TRUE(reaches(first, "running"));
  const Json jobs = json_of({"ps", "--json"});
  ASSERT_EQ(jobs.size(), 5001);
  for (std::size_t i = 0; i < jobs.size(); ++i) ASSERT_EQ(jobs[i]["id"], i + 1);
  EXPECT_EQ(jobs.back()["command"], "sh -c '\"\\?[2J?'");
  EXPECT_EQ(jobs.back()["task"], 4999);
  EXPECT_THAT(call({"ps"}),
              testing::FieldsAre(0, HasSubstr("sweep: sh -c"), HasSubstr("4500 later jobs wait")));
  EXPECT_THAT(succeed({"top"}), AllOf(HasSubstr("[##] 0 of 2 free"),
                                      HasSubstr("waiting jobs: 5000"), HasSubstr("running")));
  EXPECT_THAT(succeed({"why", "5001"}), HasSubstr("running commands"));
  succeed({"cancel", "--all"});
}

TEST_F(Submit, NamedJobsTeachTheModel) {
  succeed({"wait", submit("sleep 0.1", {"--name", "nap.v-2", "--array", "6"}), submit("true")});
  ASSERT_TRUE(eventually([&] { return json_of({"model", "--json"}).size() == 1; }));
  finish_daemon();
  restart();
  const Json work = json_of({"model", "--json"}).at(0);
  EXPECT_EQ(work["kernel"], "nap.v-2");
  EXPECT_GE(work["group_ms"], 50);
}

TEST_F(Submit, KernelJobsCanBeAwaitedExplainedAndCancelledToo) {
  const Client library = connect();
  library.add_kernels(test_kernels());
  const Gated gated(library);
  const std::string id = json_of({"ps", "--json"}).at(0)["id"].dump();
  Background waiter = begin({"wait", id});
  EXPECT_THAT(succeed({"why", id}), HasSubstr("holds 1 slot of cpu"));
  EXPECT_THAT(refusal({"logs", id}), HasSubstr("kernel job"));
  succeed({"cancel", id});
  EXPECT_EQ(failure_of(gated.job).status, COTENANT_CANCELLED);
  EXPECT_THAT(waiter.finish(), testing::FieldsAre(1, "", HasSubstr("was cancelled")));
}

}  // namespace
}  // namespace ct::test
