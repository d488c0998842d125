// Both ends run as threads of one process here, which is how the thread sanitizer can see them.
#include "wire/ring.hpp"

#include <gtest/gtest.h>

#include <memory>
#include <thread>

#include "core/rng.hpp"
#include "wire/lane.hpp"

namespace ct::wire {
namespace {

struct Entry {
  std::uint64_t number;
  std::uint64_t check;
};
using SmallRing = Ring<Entry, 4>;

// Sleeps without a limit, so a missed ring hangs the test.
template <typename Condition>
void await(Bell& bell, const Condition& condition) {
  while (!condition()) {
    const std::uint32_t armed = bell.arm();
    if (condition()) return;
    bell.sleep(armed);
  }
}

TEST(Ring, HoldsItsCapacityInOrder) {
  SmallRing ring{};
  SmallRing::Writer writer(ring);
  SmallRing::Reader reader(ring);
  Entry entry{};
  EXPECT_FALSE(reader.pop(entry));
  for (std::uint64_t i = 0; i < 4; ++i) EXPECT_TRUE(writer.push({i, 0}));
  EXPECT_FALSE(writer.push({4, 0}));
  for (std::uint64_t i = 0; i < 4; ++i) {
    ASSERT_TRUE(reader.pop(entry));
    EXPECT_EQ(entry.number, i);
  }
  EXPECT_TRUE(ring.looks_empty());
}

TEST(Ring, LosesNoEntryAndNoWakeUpBetweenThreads) {
  constexpr std::uint64_t kEntries = 50'000;
  SmallRing ring{};
  Bell has_entry{};
  Bell has_room{};
  std::thread producer([&] {
    SmallRing::Writer writer(ring);
    for (std::uint64_t i = 0; i < kEntries; ++i) {
      await(has_room, [&] { return writer.push({i, scramble(i)}); });
      has_entry.ring();
    }
  });
  SmallRing::Reader reader(ring);
  std::uint64_t right = 0;
  for (std::uint64_t i = 0; i < kEntries; ++i) {
    Entry entry{};
    await(has_entry, [&] { return reader.pop(entry); });
    has_room.ring();
    right += entry.number == i && entry.check == scramble(i) ? 1 : 0;
  }
  producer.join();
  EXPECT_EQ(right, kEntries);
}

TEST(Ring, ScribblesYieldAtMostOneRingfulEach) {
  const auto ring = std::make_unique<SmallRing>();
  SmallRing::Writer writer(*ring);
  SmallRing::Reader reader(*ring);
  Rng rng(3);
  for (int round = 0; round < 2000; ++round) {
    auto* words = reinterpret_cast<std::uint32_t*>(ring.get());
    for (std::size_t i = 0; i < sizeof(SmallRing) / 4; ++i) words[i] = rng.next() >> rng.below(64);
    std::uint32_t popped = 0;
    for (Entry entry{}; popped <= SmallRing::kCapacity && reader.pop(entry);) ++popped;
    ASSERT_LE(popped, SmallRing::kCapacity);
    std::ignore = writer.push({});
  }
}

TEST(Lane, EachCallIsEitherRunOrWithdrawn) {
  constexpr std::uint32_t kCalls = 3 * Lane::kCapacity + 1;
  const auto lane = std::make_unique<Lane>();
  Bell client{};
  std::thread worker([&] {
    for (std::uint32_t position = 0; position < kCalls; ++position) {
      await(lane->worker, [&] { return lane->has_work(); });
      Call& call = lane->at(position);
      const bool wanted = lane->take(position);
      if (wanted) call.end = Nanos(call.invocation.groups);
      call.finish(wanted ? COTENANT_OK : COTENANT_CANCELLED, "withdrawn");
      client.ring();
    }
  });
  for (std::uint32_t position = 0; position < kCalls; ++position) {
    Call& call = lane->at(position);
    call.invocation.groups = position;
    call.state.store(CallState::queued);
    lane->worker.ring();
    const bool withdrawn = position % 2 == 0 && call.withdraw();
    await(client, [&] { return call.state.load() == CallState::ended; });
    EXPECT_EQ(call.status, withdrawn ? COTENANT_CANCELLED : COTENANT_OK);
    EXPECT_TRUE(withdrawn ? call.message.get() == "withdrawn" : call.end == Nanos(position));
  }
  worker.join();
}

}  // namespace
}  // namespace ct::wire
