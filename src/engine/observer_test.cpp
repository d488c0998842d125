#include "engine/observer.hpp"

#include <gmock/gmock.h>

#include "sched/policy.hpp"

namespace ct {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

constexpr WorkKey kA{1};
constexpr WorkKey kB{2};

std::vector<Observation> flush(Observer& observer, Nanos now) {
  std::vector<Action> actions;
  observer.flush(now, actions);
  std::vector<Observation> observations;
  observations.reserve(actions.size());
  for (const Action& action : actions) {
    observations.push_back(std::get<action::Observe>(action).observation);
  }
  return observations;
}

TEST(Observer, LateChunksGoToTheMixTheyRanIn) {
  Observer observer(0, 2);
  observer.lease_began(0ms, 0, kA);
  observer.lease_began(10ms, 1, kB);
  observer.lease_ended(20ms, 1);
  observer.chunk_done(0, 1, 0ms, 4ms);  // cold
  observer.chunk_done(0, 2, 4ms, 6ms);
  observer.chunk_done(0, 2, 6ms, 8ms);
  observer.chunk_done(0, 1, 8ms, 12ms);  // straddles two mixes
  observer.chunk_done(0, 2, 12ms, 18ms);

  const std::vector<Observation> seen = flush(observer, 25ms);
  ASSERT_EQ(seen.size(), 2);
  EXPECT_THAT(seen[0].mix, ElementsAre(MixEntry{kA, 1}));
  EXPECT_DOUBLE_EQ(seen[0].group_ms, 1);
  EXPECT_DOUBLE_EQ(seen[0].busy_ms, 4);
  EXPECT_THAT(seen[1].mix, ElementsAre(MixEntry{kA, 1}, MixEntry{kB, 1}));
  EXPECT_DOUBLE_EQ(seen[1].group_ms, 3);
}

TEST(Observer, ASlotIsNoCompanyWhileItLoads) {
  Observer observer(0, 2);
  observer.lease_began(0ms, 0, kA);
  observer.lease_began(0ms, 1, kB, 10ms);
  observer.chunk_done(0, 1, 0ms, 4ms);  // cold
  observer.chunk_done(0, 2, 4ms, 8ms);
  observer.chunk_done(0, 1, 8ms, 14ms);
  observer.chunk_done(0, 2, 14ms, 20ms);

  const std::vector<Observation> seen = flush(observer, 25ms);
  ASSERT_EQ(seen.size(), 2);
  EXPECT_THAT(seen[0].mix, ElementsAre(MixEntry{kA, 1}));
  EXPECT_THAT(seen[1].mix, ElementsAre(MixEntry{kA, 1}, MixEntry{kB, 1}));
}

TEST(Observer, JobsOfOneChunkTeachInFewObservations) {
  Observer observer(0, 1);
  std::vector<Observation> seen;
  for (Nanos now{}; now < 10ms; now += 10us) {
    observer.lease_began(now, 0, kA);
    observer.chunk_done(0, 1, now + 1us, now + 3us);
    observer.lease_ended(now + 5us, 0);
    for (const Observation& one : flush(observer, now + 5us)) seen.push_back(one);
    ASSERT_FALSE(seen.empty()) << "new work is reported at once";
  }
  EXPECT_LE(seen.size(), 4);
  EXPECT_NEAR(seen.back().group_ms, 0.002, 1e-9);
}

TEST(Observer, StreamsAreCompanyButAreNotObserved) {
  Observer observer(0, 2);
  observer.lease_began(0ms, 0, kStreamWork);
  observer.lease_began(0ms, 1, kA);
  observer.chunk_done(0, 5, 1ms, 30ms);
  EXPECT_THAT(flush(observer, 30ms), IsEmpty());
  observer.chunk_done(1, 5, 1ms, 30ms);
  const std::vector<Observation> seen = flush(observer, 30ms);
  ASSERT_EQ(seen.size(), 1);
  EXPECT_THAT(seen[0].mix, ElementsAre(MixEntry{kA, 1}, MixEntry{kStreamWork, 1}));
}

TEST(Observer, AChunkOlderThanTheHistoryStillTeaches) {
  Observer observer(0, 2);
  observer.lease_began(0ms, 0, kA);
  for (Nanos now = 1ms; now < 20ms; now += 2us) {
    observer.lease_began(now, 1, kB);
    observer.lease_ended(now + 1us, 1);
  }
  observer.chunk_done(0, 1, 1ms, 2ms);
  observer.lease_ended(20ms, 0);
  const std::vector<Observation> seen = flush(observer, 20ms);
  ASSERT_EQ(seen.size(), 1);
  EXPECT_EQ(seen[0].work, kA);
}

}  // namespace
}  // namespace ct
