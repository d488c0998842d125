// The logs, the merging of chunks, and a trace's way from them to a client.
#include "trace/ring.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <deque>

#include "trace/collector.hpp"
#include "trace/open_stint.hpp"
#include "trace/page.hpp"

namespace ct::trace {
namespace {

using namespace std::chrono_literals;
using testing::_;
using testing::ElementsAre;
using testing::FieldsAre;

constexpr Author kAna{Owner{1}, "ana", "sort"};
constexpr Author kBo{Owner{2}, "bo", "secret"};

// It waits 2 µs, loads for 1 and runs for 5, from 10 µs times its id.
Stint short_job(std::uint64_t id) {
  const Nanos at = id * 10us;
  return {.waiting = at,
          .granted = at + 2us,
          .begin = at + 3us,
          .end = at + 8us,
          .job = JobId{id},
          .groups = 10,
          .slot = 1};
}

auto is_span(Activity activity, Nanos begin, Nanos end, std::uint64_t job, std::uint64_t groups) {
  return FieldsAre(begin, end, JobId{job}, groups, _, 0U, activity == Activity::wait ? kNoSlot : 1,
                   activity);
}

TEST(Ring, AgreesWithADequeThroughResizes) {
  Ring<std::uint64_t> ring(5);
  std::deque<std::uint64_t> model;
  for (std::uint64_t number = 0; number < 2000; ++number) {
    if (number % 37 == 0) ring.resize(1 + number % 11);
    while (model.size() > ring.capacity()) model.pop_front();
    ring.push(number);
    model.push_back(number);
    if (model.size() > ring.capacity() || number % 13 == 0) model.pop_front();
    if (number % 13 == 0) ring.drop_before(number + 1 - model.size());
    ASSERT_EQ(ring.size(), model.size());
    for (const std::uint64_t kept : model) ASSERT_EQ(ring[kept], kept);
  }
}

TEST(StintLog, KeepsEachStintsAuthorAmongEndlessNames) {
  StintLog log(48 << 10);
  const auto name_of = [](std::uint64_t id) { return id % 3 == 0 ? "same" : std::to_string(id); };
  for (std::uint64_t id = 1; id < 20'000; ++id) {
    if (id % 5000 == 0) log.resize(id % 10'000 == 0 ? 48 << 10 : 200 << 10);
    log.add(short_job(id), {Owner{id % 2}, "ana", name_of(id)}, 7);
    const Stint& oldest = log.stints()[log.stints().first()];
    ASSERT_EQ(log.author_of(oldest).name, name_of(raw(oldest.job)));
    ASSERT_EQ(log.author_of(oldest).owner, Owner{raw(oldest.job) % 2});
    ASSERT_GE(log.stints().size(), std::min<std::size_t>(id, 15));
  }
}

TEST(StintLog, IsFullWhenNamesRepeat) {
  StintLog log(1 << 20);
  for (std::uint64_t id = 1; id < 40'000; ++id)
    log.add(short_job(id), {Owner{1}, "ana", std::string(100, 'a' + id % 20)}, id % 20);
  EXPECT_EQ(log.stints().size(), log.stints().capacity());
}

std::vector<Span> spans_of(OpenStint& open) {
  std::vector<Span> spans;
  unfold(open.close(), spans);
  return spans;
}

TEST(OpenStint, MergesChunksUntilAPause) {
  OpenStint open;
  open.open(JobId{1}, 0, 1, 1ms, 2ms);
  open.add({3ms, 4ms, 5});
  ASSERT_TRUE(open.takes({4100us, 1s, 6}));
  open.add({4100us, 1s, 6});
  EXPECT_TRUE(open.takes({1s, 2s, 1}));
  EXPECT_FALSE(open.takes({1002ms, 2s, 1}));
  EXPECT_THAT(spans_of(open), ElementsAre(is_span(Activity::wait, 1ms, 2ms, 1, 0),
                                          is_span(Activity::load, 2ms, 3ms, 1, 0),
                                          is_span(Activity::run, 3ms, 1s, 1, 11)));
}

TEST(OpenStint, GathersTransfersAtItsEnds) {
  OpenStint open;
  open.open(JobId{1}, 0, 1, 0ms, 0ms);
  open.add({0ms, 16ms, 1, 0.5, 0.25});
  open.add({16ms, 32ms, 1, 0.25, 0});
  EXPECT_FALSE(open.takes({32ms, 33ms, 1}));
  EXPECT_THAT(spans_of(open), ElementsAre(is_span(Activity::transfer, 0ms, 12ms, 1, 0),
                                          is_span(Activity::run, 12ms, 28ms, 1, 2),
                                          is_span(Activity::transfer, 28ms, 32ms, 1, 0)));
}

TEST(OpenStint, StaysWithinItsLeaseWhateverAWorkerReports) {
  for (const float share : {NAN, INFINITY, -INFINITY, -1.0F, 0.9F, 1e30F}) {
    OpenStint open;
    open.open(JobId{1}, 0, 1, 5ms, 5ms);
    open.add({0ms, 1ms, 1, share, share});
    open.add({2ms, 9ms, 1, share, share});
    open.add({3ms, 4ms, 1, share, share});
    Nanos reached = 5ms;
    for (const Span& span : spans_of(open)) {
      EXPECT_EQ(span.begin, reached) << share;
      EXPECT_GE(reached = span.end, span.begin) << share;
    }
    EXPECT_EQ(reached, 9ms) << share;
  }
}

class Fetching : public testing::Test, public Unfinished {
 protected:
  std::optional<JobId> visit_waiting(JobId after, Nanos at, const Visit& visit) const override {
    if (raw(after) >= waiting.size()) return std::nullopt;
    const Stint& job = waiting[raw(after)];
    visit(Stint::of_wait(job.job, 0, job.waiting, at), kAna);
    return JobId{raw(after) + 1};
  }
  void visit_running(Nanos /*now*/, const Visit& visit) const override {
    for (const Stint& stint : running) visit(stint, kAna);
  }

  void add_jobs(std::uint64_t count, const Author& author = kAna) {
    for (; count > 0; --count) stints.add(short_job(++last_job), author);
    now = (last_job + 1) * 10us;
  }

  Trace fetched(const Request& request = {}) { return fetch(request, ask).value(); }

  static std::vector<std::uint64_t> jobs_run(const Trace& trace) {
    std::vector<std::uint64_t> ids;
    for (const Span& span : trace.spans) {
      if (span.activity == Activity::run) ids.push_back(raw(span.job));
    }
    return ids;
  }

  std::vector<Device> devices{{"cpu", 2}};
  StintLog stints{1 << 20};
  SampleLog samples{1 << 20};
  std::vector<Stint> waiting;
  std::vector<Stint> running;
  std::uint64_t last_job = 0;
  Nanos now{};
  std::optional<Owner> viewer;
  int pages = 0;
  std::function<void()> after_page = [] {};
  const Ask ask = [this](std::string_view text) -> Result<std::string> {
    CT_ASSIGN(const Question question, Question::decode(text));
    const Page page = write_page({devices, stints, samples, *this, {}, now, 1h}, question, viewer);
    EXPECT_LT(page.text.size(), kPageBytes + 1000);
    ++pages;
    after_page();
    return page.text;
  };
};

TEST_F(Fetching, CutsToTheTimeAskedForInOnePage) {
  add_jobs(10'000);
  samples.add(Quantity::power, "gpu0", {1ms, 70});
  samples.add(Quantity::power, "gpu0", {2ms, 80});
  samples.add(Quantity::power, "gpu0", {now - 3us, 80});
  samples.add(Quantity::power, "gpu0", {now - 2us, NAN});
  const Trace trace = fetched({.last = 14500ns});
  EXPECT_EQ(pages, 1);
  EXPECT_EQ(trace.begin, 99'995'500ns);
  EXPECT_THAT(trace.spans, ElementsAre(is_span(Activity::run, trace.begin, 99'998us, 9999, 5),
                                       is_span(Activity::wait, 100'000us, 100'002us, 10'000, 0),
                                       is_span(Activity::load, 100'002us, 100'003us, 10'000, 0),
                                       is_span(Activity::run, 100'003us, 100'008us, 10'000, 10)));
  EXPECT_THAT(trace.labels[trace.spans[0].label], FieldsAre("ana", "sort"));
  EXPECT_THAT(trace.series,
              ElementsAre(FieldsAre(Quantity::power, "gpu0", ElementsAre(trace.begin, now - 2us),
                                    ElementsAre(80, testing::IsNan()))));
  EXPECT_FALSE(trace.spans_lost_until || trace.samples_lost_until);
}

TEST_F(Fetching, ShowsOthersOnlyAsBusyTime) {
  add_jobs(1, kBo);
  stints.add(Stint::of_wait(JobId{9}, 0, 1us, 9us), kBo);
  viewer = kAna.owner;
  const Trace trace = fetched();
  EXPECT_THAT(trace.spans, ElementsAre(is_span(Activity::run, 12us, 18us, 0, 0)));
  EXPECT_THAT(trace.labels, ElementsAre(FieldsAre("", "")));
}

TEST_F(Fetching, SaysHowFarBackItIsWholeWhenTheRingIsOverwrittenMeanwhile) {
  add_jobs(20'000);
  after_page = [&] { add_jobs(1000); };
  const Trace trace = fetched();
  const auto ids = jobs_run(trace);
  EXPECT_GT(pages, 3);
  EXPECT_EQ(ids.back(), 20'000U);
  EXPECT_EQ(ids.back() - ids.front() + 1, ids.size());
  EXPECT_GE(trace.spans_lost_until, short_job(ids.front() - 1).end);
  EXPECT_LE(trace.spans_lost_until, short_job(ids.front() + 1000).end);
}

TEST_F(Fetching, StopsAtAboutTheMostSpansWanted) {
  add_jobs(10'000);
  samples.add(Quantity::power, "gpu0", {1ms, 70});
  const Trace trace = fetched({.with_waits = false, .most_spans = 100});
  EXPECT_EQ(pages, 2);
  EXPECT_EQ(trace.spans.size(), 2 * jobs_run(trace).size());
  EXPECT_EQ(trace.spans_lost_until, short_job(jobs_run(trace).front()).end);
  EXPECT_EQ(trace.series.size(), 1U);
}

TEST_F(Fetching, ShowsAWaitOnceIfItEndsBetweenPages) {
  now = 11us;
  waiting = {short_job(1), {.waiting = 10us, .job = JobId{2}}};
  after_page = [&] {
    if (pages == 1) add_jobs(1);
  };
  const Trace trace = fetched();
  EXPECT_THAT(trace.spans, ElementsAre(is_span(Activity::wait, 10us, 12us, 1, 0),
                                       is_span(Activity::wait, 10us, 20us, 2, 0), _, _));
}

TEST_F(Fetching, ABusySeriesPushesNoOtherOut) {
  samples.add(Quantity::phase, "cpu", {1us, 2});
  for (int i = 1; i <= 100'000; ++i) samples.add(Quantity::power, "gpu0", {now = i * 1ms, 1.0 * i});
  const Trace trace = fetched();
  EXPECT_THAT(trace.series.at(0).values, ElementsAre(2));
  const Series& power = trace.series.at(1);
  EXPECT_EQ(power.values.size(), (1U << 19U) / sizeof(Sample));
  EXPECT_EQ(power.values.back() - power.values.front() + 1, power.values.size());
  EXPECT_EQ(trace.samples_lost_until, power.times.front());
  EXPECT_FALSE(trace.spans_lost_until);
}

TEST_F(Fetching, CollectsMoreThanTheRingHolds) {
  stints.resize(48 << 10);
  add_jobs(5000);
  running = {
      {.waiting = 1us, .granted = 1us, .begin = 1us, .end = 1h, .job = JobId{99'999}, .slot = 0}};
  Collector collector({.last = 0s});
  for (int round = 0; round < 20; ++round) {
    ASSERT_TRUE(collector.collect(ask, Collector::Round::earlier));
    add_jobs(300);
    samples.add(Quantity::power, "gpu0", {now, 1.0 * round});
  }
  ASSERT_TRUE(collector.collect(ask, Collector::Round::last));
  const Trace trace = std::move(collector).finish();
  EXPECT_EQ(jobs_run(trace).size(), 6001U);
  EXPECT_EQ(trace.series.at(0).values.size(), 20U);
  EXPECT_FALSE(trace.spans_lost_until);
}

TEST_F(Fetching, RefusesWhatIsNoPageOrQuestion) {
  add_jobs(3);
  for (const std::size_t length : {0, 5, 100}) {
    const auto cut_short = [&](std::string_view text) { return ask(text)->substr(0, length); };
    EXPECT_FALSE(fetch({}, cut_short)) << length;
  }
  EXPECT_FALSE(ask(""));
  EXPECT_FALSE(ask(Question{}.encode() + "more"));
  const std::uint64_t most = ~std::uint64_t{0};
  for (const auto topic : {Question::Topic::stints, Question::Topic::samples})
    EXPECT_TRUE(
        ask(Question{.topic = topic, .last = Nanos::max(), .item = most, .offset = most}.encode()));
}

}  // namespace
}  // namespace ct::trace
