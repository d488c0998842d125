#include <gmock/gmock.h>

#include "engine/engine.hpp"

namespace ct {
namespace {

// Under `serial`, one job runs at a time, so a job waits while a slot is free.
class Preloading : public ::testing::Test {
 protected:
  void SetUp() override { ASSERT_TRUE(engine.set_policy("serial")); }

  std::vector<Lease> send(const Event& event) {
    std::vector<Action> actions;
    engine.handle({}, event);
    engine.decide({}, actions);
    std::vector<Lease> granted;
    for (const Action& action : actions) {
      if (const auto* grant = std::get_if<action::Grant>(&action)) granted.push_back(grant->lease);
    }
    return granted;
  }

  std::vector<Lease> submit(std::uint64_t id, std::uint64_t work, std::uint64_t groups = 1) {
    return send(event::Submitted{{.id = JobId{id}, .work = WorkKey{work}, .groups = groups}});
  }

  std::vector<Lease> complete(const Lease& lease) {
    send(event::ChunkDone{lease, 1});
    return send(event::Released{lease, true});
  }

  Engine engine{{.device_slots = {3}, .with_one_loader = {0}}};
};

TEST_F(Preloading, FillsAFreeSlotOnceAndThenGrantsThatSlot) {
  const Lease first = submit(1, 10).at(0);
  EXPECT_FALSE(engine.take_preload(0));
  ASSERT_TRUE(submit(2, 20).empty());
  const Preload preload = engine.take_preload(0).value();
  EXPECT_EQ(preload.job, JobId{2});
  EXPECT_TRUE(preload.is_free);
  EXPECT_NE(preload.slot, first.slot);
  EXPECT_FALSE(engine.take_preload(0));
  EXPECT_EQ(complete(first).at(0).slot, preload.slot);
}

TEST_F(Preloading, LeavesOutWorkThatIsResident) {
  const Lease first = submit(1, 10).at(0);
  submit(2, 10);
  EXPECT_FALSE(engine.take_preload(0));
  complete(complete(first).at(0));
  submit(3, 20);
  submit(4, 10);
  EXPECT_FALSE(engine.take_preload(0));
}

TEST_F(Preloading, OnlyStagesWhileEverySlotIsBusy) {
  ASSERT_EQ(submit(1, 10, 100).size(), 3U);
  submit(2, 20);
  EXPECT_FALSE(engine.take_preload(0).value().is_free);
  EXPECT_FALSE(engine.take_preload(0));
}

}  // namespace
}  // namespace ct
