// What a real daemon's ring holds.
#include <map>

#include "tests/fake_cuda/image.hpp"
#include "tests/trace/fixture.hpp"

namespace ct::test {
namespace {

using LiveRing = TraceTest;

void expect_slots_held_once(const trace::Trace& trace) {
  std::map<std::pair<DeviceIndex, SlotIndex>, Nanos> free_at;
  for (const trace::Span& span : trace.spans) {
    if (span.slot == trace::kNoSlot) continue;
    ASSERT_GE(span.begin, std::exchange(free_at[{span.device, span.slot}], span.end));
  }
}

std::uint64_t groups_in(const std::vector<trace::Span>& spans) {
  std::uint64_t groups = 0;
  for (const trace::Span& span : spans) groups += span.groups;
  return groups;
}

TEST_F(LiveRing, AgreesWithWhatAJobWasTold) {
  serve_traced();
  const cotenant_job_info info = sleep_job(connect(), 200, 500).get();
  const trace::Trace trace = fetch();
  const auto waits = spans_of(trace, info.id, Activity::wait);
  const auto runs = spans_of(trace, info.id, Activity::run);
  EXPECT_EQ(waits.at(0).begin.count(), info.submitted_ns);
  EXPECT_EQ(waits.at(0).end.count(), info.started_ns);
  EXPECT_EQ(spans_of(trace, info.id, Activity::load).at(0).begin.count(), info.started_ns);
  EXPECT_EQ(groups_in(runs), 200U);
  Nanos busy{};
  for (const trace::Span& run : runs) {
    busy += run.end - run.begin;
    EXPECT_LE(run.end.count(), info.finished_ns);
  }
  EXPECT_GE(busy.count(), info.busy_ns);
  EXPECT_EQ(trace.labels[runs.at(0).label].name, "slow_count");
  expect_slots_held_once(trace);
}

TEST_F(LiveRing, ShowsWhatIsUnfinishedUpToNowAndWhatWasCancelled) {
  serve_traced();
  const Gated gated(connect(true));
  const std::string running = submit(kStay, {"--name", "stay"});
  ASSERT_TRUE(reaches(running, "running"));
  const std::string command = submit("true");
  const Future kernel = sleep_job(connect(), 2, 1);
  ASSERT_TRUE(eventually([&] { return json_of({"ps", "--json"}).size() == 4; }));

  const trace::Trace during = fetch();
  for (const std::uint64_t job : {1, 2, 3, 4}) {
    EXPECT_EQ(spans_of(during, job, job < 3 ? Activity::run : Activity::wait).at(0).end,
              during.end);
  }
  EXPECT_EQ(during.labels[spans_of(during, 2, Activity::run).at(0).label].name, "stay");

  succeed({"cancel", command, "4"});
  ASSERT_TRUE(reaches(command, "cancelled"));
  gated.open();
  open_gate();
  succeed({"wait", "1", running});
  const trace::Trace after = fetch();
  for (const std::uint64_t job : {1, 2, 3, 4}) {
    EXPECT_EQ(spans_of(after, job, Activity::run).size(), job < 3 ? 1U : 0U);
    const auto waits = spans_of(after, job, Activity::wait);
    ASSERT_EQ(waits.size(), 1U);
    EXPECT_EQ(waits[0].end > during.end, job >= 3);
    EXPECT_LT(waits[0].end, after.end);
  }
}

TEST_F(LiveRing, ShowsASecondWaitAfterAJobLostItsSlots) {
  serve_traced();
  const Future job = sleep_job(connect(), 100'000, 2000);
  ASSERT_TRUE(reaches("1", "running"));
  succeed({"drain", "--wait", "cpu"});
  const trace::Trace paused = fetch();
  EXPECT_THAT(spans_of(paused, 1, Activity::wait),
              ElementsAre(testing::_, testing::Field(&trace::Span::end, paused.end)));
  succeed({"drain", "--undo", "cpu"});
  ASSERT_TRUE(reaches("1", "running"));
  const trace::Trace resumed = fetch();
  EXPECT_LT(spans_of(resumed, 1, Activity::wait).at(1).end, resumed.end);
  expect_slots_held_once(resumed);
}

TEST_F(LiveRing, ShowsAStreamOfSmallCalls) {
  serve_traced();
  const cotenant::Kernel empty = connect().kernel("empty");
  // Calls move to the lane once they have proved short.
  EXPECT_TRUE(eventually([&] {
    for (int call = 0; call < 100; ++call) empty().get();
    const trace::Trace trace = fetch();
    return std::ranges::any_of(trace.spans, [&](const trace::Span& span) {
      return span.activity == Activity::run && trace.labels[span.label].name == "small calls";
    });
  }));
}

TEST_F(LiveRing, ShowsATenantOnlyThatOthersWereBusy) {
  serve_traced();
  for (const char* tenant : {"ana", "bo"}) {
    const Client client({.socket = path(tenant), .daemon_fed = true});
    client.kernel("empty")().get();
  }
  const trace::Trace trace = fetch({}, "bo");
  EXPECT_THAT(trace.labels,
              ElementsAre(testing::FieldsAre("", ""), testing::FieldsAre("bo", "empty")));
  EXPECT_EQ(spans_of(trace, 2, Activity::wait).size(), 1U);
  EXPECT_THAT(spans_of(trace, 0, Activity::run),
              ElementsAre(testing::Field(&trace::Span::groups, 0U)));
  EXPECT_EQ(std::ranges::count(trace.spans, JobId{2}, &trace::Span::job) + 1, trace.spans.size());
  EXPECT_EQ(spans_of(fetch(), 1, Activity::run).size(), 1U);
}

TEST_F(LiveRing, KeepsTheLatestJobsAndChangesItsSizeOnReload) {
  serve_traced();
  run_empty_jobs(4000);
  const trace::Trace whole = fetch();
  EXPECT_EQ(groups_in(whole.spans), 4000U);
  EXPECT_FALSE(whole.spans_lost_until);
  expect_slots_held_once(whole);

  reload("trace: {ring: 64KiB}");
  const trace::Trace latest = fetch();
  EXPECT_THAT(groups_in(latest.spans), AllOf(testing::Gt(100U), testing::Lt(1000U)));
  EXPECT_EQ(latest.spans.back().job, whole.spans.back().job);
  EXPECT_TRUE(latest.spans_lost_until);
}

TEST_F(LiveRing, CanBeTurnedOnAndOffWhileJobsRun) {
  serve_traced("trace: off");
  EXPECT_THAT(try_fetch().error().message, HasSubstr("keeps no trace"));
  const std::string command = submit(kStay);
  ASSERT_TRUE(reaches(command, "running"));
  const Future job = sleep_job(connect(), 100'000, 2000);
  ASSERT_TRUE(reaches("2", "running"));
  reload("");
  EXPECT_TRUE(eventually([&] { return !spans_of(fetch(), 2, Activity::run).empty(); }));
  open_gate();
  succeed({"wait", command});
  EXPECT_THAT(spans_of(fetch(), 1, Activity::wait), testing::IsEmpty());
  reload("trace: off");
  job.cancel();
  expect_idle();
}

TEST_F(LiveRing, TellsAGpusTransfersFromItsKernel) {
  serve_with("gpus: true", {"COTENANT_CUDA_DRIVER=" COTENANT_FAKE_CUDA_LIBRARY});
  const std::string source = write("copy.cu", R"(#include <cotenant/kernel.h>
COTENANT_KERNEL(raise, "inout u32 values[n<=16384]") {
  COTENANT_FOR_EACH(i, COTENANT_COUNT(0)) ++COTENANT_ARG(uint32_t, 0)[i];
})");
  ASSERT_EQ(start({"kernel", "add", source}, {"COTENANT_CUDA_DRIVER=" COTENANT_FAKE_CUDA_LIBRARY})
                .finish()
                .exit_code,
            0);
  const Client client = connect();
  const cotenant::Kernel raise = client.kernel("raise").with({.device = "gpu0"});
  const std::uint64_t staged = raise(client.buffer<std::uint32_t>(16384 * 50)).get().id;
  const Counts resident = client.buffer_on<std::uint32_t>("gpu0", 16384 * 50);
  resident.upload();
  const std::uint64_t unstaged = raise(resident).get().id;

  const trace::Trace trace = fetch();
  EXPECT_GE(spans_of(trace, staged, Activity::transfer).size(), 2U);
  EXPECT_EQ(groups_in(spans_of(trace, staged, Activity::run)), 50U);
  EXPECT_THAT(spans_of(trace, unstaged, Activity::transfer), testing::IsEmpty());
  EXPECT_THAT(spans_of(trace, 0, Activity::transfer),
              ElementsAre(testing::Field(&trace::Span::slot, trace::kNoSlot)));
  expect_slots_held_once(trace);
}

}  // namespace
}  // namespace ct::test
