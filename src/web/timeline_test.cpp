#include "web/timeline.hpp"

#include <gmock/gmock.h>

#include <cmath>

#include "web/json.hpp"

namespace ct::web {
namespace {

using namespace std::chrono_literals;

// So that a bin is a second.
constexpr Nanos kTestWindow = std::chrono::seconds(kBins);

trace::Trace trace_of(std::uint32_t slots) {
  return {.end = kTestWindow + 300ms,
          .devices = {{"cpu", slots}},
          .labels = {{}, {"ana", "triad"}, {"bo", "chase"}}};
}

TEST(Timeline, ABinShowsHowBusyItWasAndWhoHadMost) {
  trace::Trace trace = trace_of(2);
  trace.spans = {{.begin = -5s, .end = 1250ms, .label = 1, .slot = 1},
                 {.begin = 1250ms, .end = 1750ms, .label = 2, .slot = 1},
                 {.begin = 0s, .end = 9s, .label = 2, .activity = trace::Activity::wait},
                 {.begin = 3s, .end = 3s + 1us, .label = 1, .slot = 1},
                 {.begin = kTestWindow - 1s, .end = trace.end, .label = 1, .slot = 0}};
  const Views views = timeline(trace, kTestWindow);
  const Json answer = Json::parse(views.with_token);
  const Json& lanes = answer["devices"][0]["lanes"];
  ASSERT_EQ(lanes.size(), 2);
  const auto busy = lanes[1]["busy"].get<std::vector<int>>();
  EXPECT_THAT(std::vector(busy.begin(), busy.begin() + 5), testing::ElementsAre(100, 75, 0, 1, 0));
  EXPECT_EQ(answer["labels"][lanes[1]["labels"][0].get<std::size_t>()]["tenant"], "ana");
  EXPECT_EQ(answer["labels"][lanes[1]["labels"][1].get<std::size_t>()]["name"], "chase");
  EXPECT_EQ(lanes[1]["labels"][2], -1);
  EXPECT_EQ(lanes[0]["busy"].back(), 100);

  EXPECT_EQ(Json::parse(views.for_anyone)["devices"][0]["lanes"][1]["busy"], lanes[1]["busy"]);
  for (const char* secret : {"ana", "triad", "labels"})
    EXPECT_THAT(views.for_anyone, testing::Not(testing::HasSubstr(secret)));
}

TEST(Timeline, WhoHadMostNeedNotHaveHadHalf) {
  trace::Trace trace = trace_of(1);
  trace.spans = {{.begin = 0ms, .end = 400ms, .label = 1, .slot = 0},
                 {.begin = 400ms, .end = 700ms, .label = 0, .slot = 0},
                 {.begin = 700ms, .end = 1s, .label = 2, .slot = 0}};
  EXPECT_EQ(Json::parse(timeline(trace, kTestWindow).with_token)["labels"].dump(),
            R"([{"name":"triad","tenant":"ana"}])");
}

TEST(Timeline, WorkThatHoldsNoSlotHasALaneOfItsOwn) {
  trace::Trace trace = trace_of(1);
  trace.spans = {{.begin = 0s, .end = 1s, .label = 1}};
  const Json lanes = Json::parse(timeline(trace, kTestWindow).for_anyone)["devices"][0]["lanes"];
  ASSERT_EQ(lanes.size(), 2);
  EXPECT_EQ(lanes[1]["first"], nullptr);
  EXPECT_EQ(lanes[1]["busy"][0], 100);
}

TEST(Timeline, AGapIsNullAndNeverZero) {
  trace::Trace trace = trace_of(1);
  trace.series = {{.name = "m", .times = {1s, 1250ms, 2500ms, 4s}, .values = {40, 80, NAN, 7}}};
  trace.spans_lost_until = 30s;
  const Json answer = Json::parse(timeline(trace, kTestWindow).for_anyone);
  const Json& values = answer["series"][0]["values"];
  EXPECT_EQ(Json(values.begin(), values.begin() + 5).dump(), "[null,70.0,80.0,null,7.0]");
  EXPECT_EQ(values.back(), 7);
  EXPECT_DOUBLE_EQ(answer["lost_s"].get<double>(), 30);
}

TEST(Timeline, StaysSmallWithManySlotsJobsAndNames) {
  trace::Trace trace = trace_of(1024);
  for (std::uint32_t job = 0; job < 100'000; ++job) {
    trace.labels.push_back({"tenant", std::to_string(job) + std::string(200, 'x')});
    trace.spans.push_back(
        {.begin = job * 4ms, .end = job * 4ms + 50us, .label = job + 3, .slot = job % 1024});
  }
  const Views views = timeline(trace, kTestWindow);
  EXPECT_LT(views.with_token.size(), 150'000);
  const Json lanes = Json::parse(views.with_token)["devices"][0]["lanes"];
  EXPECT_EQ(lanes.size(), kMostLanes);
  EXPECT_EQ(lanes.back()["last"], 1023);
}

}  // namespace
}  // namespace ct::web
