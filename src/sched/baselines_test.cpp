#include "sched/baselines.hpp"

#include <gmock/gmock.h>

#include "sched/registry.hpp"

namespace ct {
namespace {

using ::testing::ElementsAre;

class Unasked final : public Predictor {
 public:
  std::optional<Prediction> predict(WorkKey /*work*/,
                                    std::span<const MixEntry> /*mix*/) const override {
    ADD_FAILURE() << "a baseline asked the model";
    return std::nullopt;
  }
};

JobView waiting(std::uint64_t id, std::uint32_t max_slots = 8) {
  return {.id = JobId{id}, .max_slots = max_slots};
}

JobView running(std::uint32_t slots) {
  return {.slots = slots, .min_slots = slots, .max_slots = slots};
}

std::vector<std::uint32_t> propose(std::string_view policy, const std::vector<JobView>& jobs,
                                   std::uint64_t seed = 1) {
  Plan plan;
  for (const JobView& job : jobs) plan.slots.push_back(job.slots);
  Rng rng(1);
  (*make_policy(policy))
      ->propose({.seed = seed, .device_slots = 8, .slots = 8, .jobs = jobs}, Unasked(), rng, plan);
  return plan.slots;
}

TEST(OneSlot, StartsJobsInOrderWhileSlotsLast) {
  EXPECT_THAT(propose("one-slot", {running(6), waiting(1), waiting(2), waiting(3)}),
              ElementsAre(6, 1, 1, 0));
}

TEST(OneSlot, HoldsTheQueueBehindAJobThatMustBeAlone) {
  EXPECT_THAT(propose("one-slot", {waiting(1), {.max_slots = 8, .alone = true}, waiting(3)}),
              ElementsAre(1, 0, 0));
}

TEST(Serial, RunsOneJobAtATimeOnAllItCanUse) {
  EXPECT_THAT(propose("serial", {waiting(1), waiting(2)}), ElementsAre(8, 0));
  EXPECT_THAT(propose("serial", {waiting(1, 3), waiting(2)}), ElementsAre(3, 0));
  EXPECT_THAT(propose("serial", {running(1), waiting(2, 1)}), ElementsAre(1, 0));
}

TEST(FcfsRandom, DrawsUniformlyAndByTheSeed) {
  std::array<int, 8> counts{};
  int changed_by_seed = 0;
  for (std::uint64_t id = 1; id <= 1600; ++id) {
    const std::uint32_t draw = propose("fcfs-random", {waiting(id)})[0];
    ++counts.at(draw - 1);
    if (propose("fcfs-random", {waiting(id)}, 2)[0] != draw) ++changed_by_seed;
  }
  for (const int count : counts) EXPECT_NEAR(count, 200, 50);
  EXPECT_NEAR(changed_by_seed, 1400, 60);
}

TEST(FcfsRandom, BlocksTheQueueUntilTheDrawIsFree) {
  for (std::uint64_t id = 1; id <= 50; ++id) {
    const std::uint32_t draw = propose("fcfs-random", {waiting(id)})[0];
    EXPECT_THAT(propose("fcfs-random", {running(4), waiting(id), waiting(99, 1)}),
                ElementsAre(4, draw <= 4 ? draw : 0, draw < 4 ? 1 : 0));
    EXPECT_THAT(propose("fcfs-random", {waiting(id, 2)}), ElementsAre(std::min(draw, 2U)));
  }
}

}  // namespace
}  // namespace ct
