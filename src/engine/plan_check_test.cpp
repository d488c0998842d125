#include "engine/plan_check.hpp"

#include <gmock/gmock.h>

namespace ct {
namespace {

using ::testing::ElementsAre;

std::vector<std::uint32_t> legal(std::vector<JobView> jobs, std::vector<std::uint32_t> proposal) {
  Plan plan{.slots = std::move(proposal)};
  make_legal({.device_slots = 4, .slots = 4, .jobs = std::move(jobs)}, plan);
  return plan.slots;
}

TEST(PlanCheck, CutsAGreedyPlanFromTheBack) {
  EXPECT_THAT(
      legal({{.max_slots = 2}, {.max_slots = 4}, {.min_slots = 1, .max_slots = 4}}, {9, 9, 9}),
      ElementsAre(2, 1, 1));
}

TEST(PlanCheck, RestoresWhatMayNotBeTakenAway) {
  EXPECT_THAT(legal({{.max_slots = 4}, {.min_slots = 3, .max_slots = 3}}, {4}), ElementsAre(1, 3));
}

TEST(PlanCheck, GivesAJobThatMustBeAloneNoCompany) {
  EXPECT_THAT(legal({{.max_slots = 4}, {.max_slots = 4, .alone = true}}, {1, 2}),
              ElementsAre(0, 2));
}

TEST(PlanCheck, StartsNobodyAheadOfAnOverdueJob) {
  EXPECT_THAT(legal({{.max_slots = 4, .overdue = true}, {.max_slots = 4}}, {0, 1}),
              ElementsAre(0, 0));
}

}  // namespace
}  // namespace ct
