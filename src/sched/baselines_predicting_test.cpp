// The baselines that ask the model: backfill, sjf and crow.
#include <gmock/gmock.h>

#include "sched/crow_search.hpp"
#include "sched/registry.hpp"

namespace ct {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Slots = std::vector<std::uint32_t>;

constexpr WorkKey kQuick{1};  // 1 ms a group
constexpr WorkKey kSlow{10};  // 10 ms
constexpr WorkKey kUnknown{100};
constexpr WorkKey kOtherUnknown{101};

// A key under 100 is its time alone. Each slot of other work adds a share of that.
class Model final : public Predictor {
 public:
  explicit Model(double per_neighbour = 0) : per_neighbour_(per_neighbour) {}

  std::optional<Prediction> predict(WorkKey work, std::span<const MixEntry> mix) const override {
    EXPECT_EQ(std::ranges::count(mix, work, &MixEntry::work), 1);
    if (work >= kUnknown) return std::nullopt;
    double factor = 1;
    for (const MixEntry& entry : mix)
      factor += entry.work == work ? 0 : per_neighbour_ * entry.slots;
    return Prediction{static_cast<double>(raw(work)) * factor};
  }

 private:
  double per_neighbour_;
};

JobView waiting_work(WorkKey work, std::uint64_t groups, std::uint32_t replicas = 0) {
  return {.work = work,
          .groups = groups,
          .groups_left = groups,
          .replicas = replicas,
          .max_slots = replicas > 0 ? replicas : 8};
}

JobView running_work(WorkKey work, std::uint64_t groups, std::uint32_t slots) {
  JobView job = waiting_work(work, groups, slots);
  job.slots = job.min_slots = slots;
  return job;
}

template <typename T>
JobView with(JobView job, T JobView::*field, T value) {
  job.*field = value;
  return job;
}

Slots propose_predicted(std::string_view spec, std::vector<JobView> jobs,
                        const Model& model = Model(), std::uint64_t seed = 1,
                        std::uint32_t stream_slots = 8) {
  Plan plan;
  for (JobView& job : jobs) {
    plan.slots.push_back(job.slots);
    job.id = JobId{plan.slots.size()};
  }
  Rng rng(seed);
  make_policy(spec).value()->propose(
      {.seed = seed, .device_slots = 8, .slots = 8, .stream_slots = stream_slots, .jobs = jobs},
      model, rng, plan);
  return plan.slots;
}

TEST(Backfill, StartsJobsInOrderOnTheirReplicasOrOne) {
  EXPECT_THAT(propose_predicted("backfill", {waiting_work(kUnknown, 9, 3), waiting_work(kSlow, 9),
                                             waiting_work(kSlow, 9, 4), waiting_work(kQuick, 1)}),
              ElementsAre(3, 1, 4, 0));
}

TEST(Backfill, LetsAJobPassOnlyIfItEndsBeforeTheFirstCanStart) {
  const auto passer = [](JobView job, const Model& model = Model()) {
    return propose_predicted(
        "backfill", {running_work(kSlow, 60, 6), waiting_work(kSlow, 99, 8), job}, model)[2];
  };
  EXPECT_EQ(passer(waiting_work(kQuick, 100)), 1);
  EXPECT_EQ(passer(waiting_work(kQuick, 101)), 0);
  EXPECT_EQ(passer(waiting_work(kQuick, 200, 2)), 2);
  EXPECT_EQ(passer(waiting_work(kQuick, 3, 3)), 0) << "only two slots are free";
  EXPECT_EQ(passer(waiting_work(kUnknown, 1)), 0);
  EXPECT_EQ(passer(waiting_work(kQuick, 100), Model(0.1)), 0) << "its neighbours slow it";
}

TEST(Backfill, GivesOutEachSpareSlotOnce) {
  EXPECT_THAT(propose_predicted("backfill", {running_work(kSlow, 50, 5), waiting_work(kSlow, 99, 7),
                                             waiting_work(kUnknown, 1), waiting_work(kUnknown, 1),
                                             waiting_work(kQuick, 5)}),
              ElementsAre(5, 0, 1, 0, 1));
}

TEST(Backfill, CountsSpareSlotsAtTheMomentThatTheFirstCanStart) {
  const auto passer = [](JobView two_slots, JobView four_slots) {
    return propose_predicted("backfill", {two_slots, four_slots, waiting_work(kSlow, 9, 4),
                                          waiting_work(kSlow, 999)})[3];
  };
  EXPECT_EQ(passer(running_work(kQuick, 8, 2), running_work(kSlow, 8, 4)), 0);
  EXPECT_EQ(passer(running_work(kSlow, 8, 2), running_work(kQuick, 8, 4)), 1);
  EXPECT_EQ(passer(running_work(kUnknown, 8, 2), running_work(kQuick, 8, 4)), 0)
      << "either may end first";
  EXPECT_EQ(passer(running_work(kUnknown, 8, 3), running_work(kUnknown, 8, 3)), 1)
      << "both leave one";
}

TEST(Backfill, PrefersTheUrgentAndThenTheShortToPass) {
  const JobView blocker = running_work(kSlow, 700, 7);
  const JobView first = with(waiting_work(kSlow, 9, 8), &JobView::priority, 1);
  const JobView longer = waiting_work(kQuick, 9);
  EXPECT_THAT(propose_predicted("backfill", {blocker, first, longer, waiting_work(kQuick, 2)}),
              ElementsAre(7, 0, 0, 1));
  EXPECT_THAT(propose_predicted("backfill", {blocker, first, with(longer, &JobView::priority, 1),
                                             waiting_work(kQuick, 2)}),
              ElementsAre(7, 0, 1, 0));
}

TEST(Backfill, KeepsTheDeviceForAJobThatIsAloneOrOverdue) {
  const JobView alone = with(waiting_work(kSlow, 9), &JobView::alone, true);
  EXPECT_THAT(propose_predicted("backfill", {running_work(kSlow, 1, 1), alone,
                                             waiting_work(kQuick, 11), waiting_work(kQuick, 10)}),
              ElementsAre(1, 0, 0, 1));
  EXPECT_THAT(
      propose_predicted("backfill", {with(waiting_work(kSlow, 9, 8), &JobView::overdue, true),
                                     running_work(kSlow, 9, 1), waiting_work(kQuick, 1)}),
      ElementsAre(0, 1, 0));
}

TEST(Sjf, TakesTheShortestTimeNotTheFewestGroups) {
  EXPECT_THAT(propose_predicted("sjf", {running_work(kSlow, 9, 6), waiting_work(kSlow, 3),
                                        waiting_work(kQuick, 40), waiting_work(kQuick, 20),
                                        waiting_work(kSlow, 5)}),
              ElementsAre(6, 1, 0, 1, 0));
}

TEST(Sjf, TriesEachUnknownKernelOnceBeforeTheRest) {
  EXPECT_THAT(propose_predicted("sjf", {running_work(kSlow, 9, 5), waiting_work(kQuick, 2),
                                        waiting_work(kUnknown, 900), waiting_work(kUnknown, 800),
                                        waiting_work(kOtherUnknown, 999), waiting_work(kQuick, 3)}),
              ElementsAre(5, 1, 0, 1, 1, 0));
}

TEST(Sjf, PutsOverdueJobsAndPrioritiesBeforeLength) {
  const JobView urgent = with(waiting_work(kSlow, 99), &JobView::priority, 1);
  const JobView overdue = with(waiting_work(kSlow, 999), &JobView::overdue, true);
  const JobView blocker = running_work(kSlow, 9, 7);
  EXPECT_THAT(propose_predicted("sjf", {urgent, blocker, waiting_work(kUnknown, 1)}),
              ElementsAre(1, 7, 0));
  EXPECT_THAT(propose_predicted("sjf", {overdue, urgent, blocker}), ElementsAre(1, 0, 7));
}

TEST(Sjf, ServesStreamsFirstWithinTheirShare) {
  const JobView stream = with(waiting_work(kStreamWork, 1, 1), &JobView::stream, true);
  EXPECT_THAT(
      propose_predicted("sjf", {running_work(kSlow, 9, 6), waiting_work(kQuick, 1), stream, stream},
                        Model(), 1, 1),
      ElementsAre(6, 1, 1, 0));
  EXPECT_THAT(propose_predicted(
                  "sjf", {running_work(kSlow, 9, 6), waiting_work(kQuick, 1), stream, stream}),
              ElementsAre(6, 0, 1, 1));
}

// Times of 100, 120 and 80 alone, and of 130, 150 and 100 together.
class WorkedExample final : public Predictor {
 public:
  std::optional<Prediction> predict(WorkKey work, std::span<const MixEntry> mix) const override {
    constexpr double kTimes[2][3] = {{100, 120, 80}, {130, 150, 100}};
    return Prediction{kTimes[mix.size() > 1][raw(work)]};
  }
};

constexpr crow::Candidate kThree[] = {{WorkKey{0}, 8}, {WorkKey{1}, 8}, {WorkKey{2}, 8}};
constexpr crow::Problem kEmptyDevice{.candidates = kThree, .free = 8, .device_slots = 8};

TEST(CrowFitness, MatchesTheWorkedExampleOfTheThesis) {
  const WorkedExample model;
  EXPECT_NEAR(crow::mean_slowdown({2, 2, 2}, kEmptyDevice, model), 0.2667, 5e-5);
  const crow::Settings printed{.fitness = crow::Fitness::printed};
  EXPECT_NEAR(crow::fitness_of({2, 2, 2}, kEmptyDevice, printed, model), 0.9 * (0.2667 - 0.75),
              1e-4);
  EXPECT_NEAR(crow::fitness_of({8, 0, 0}, kEmptyDevice, printed, model), 0.9 * -1 + 0.1, 1e-9);
  EXPECT_NEAR(crow::fitness_of({2, 2, 2}, kEmptyDevice, {}, model), 0.9 * (0.2667 / 2 + 0.125),
              1e-4);
  EXPECT_NEAR(crow::fitness_of({8, 0, 0}, kEmptyDevice, {}, model), 0.9 * -0.875 + 0.1, 1e-9);
}

TEST(CrowPosition, IsRoundedAndShrunkToFit) {
  const auto settled = [](std::array<double, 3> point, crow::Fitness fitness) {
    const crow::Position position = crow::settle(point, kEmptyDevice, fitness);
    return Slots(position.begin(), position.begin() + 3);
  };
  EXPECT_THAT(settled({2.6, -4, 0.6}, crow::Fitness::printed), ElementsAre(3, 0, 1));
  EXPECT_THAT(settled({40, 1, 4}, crow::Fitness::printed), ElementsAre(4, 1, 3));
  EXPECT_THAT(settled({2.6, 0.9, 5.9}, crow::Fitness::program), ElementsAre(2, 0, 4));
  EXPECT_THAT(settled({4, 6.1, 2}, crow::Fitness::program), ElementsAre(0, 8, 0));
}

TEST(CrowSearch, FindsTheBestPositionGivenTheEffort) {
  const WorkedExample model;
  const crow::Settings settings{
      .fitness = crow::Fitness::printed, .alpha = 0.5, .crows = 20, .iterations = 50};
  double best = 1;
  for (std::uint32_t a = 0; a <= 8; ++a) {
    for (std::uint32_t b = 0; a + b <= 8; ++b) {
      for (std::uint32_t c = 0; a + b + c <= 8; ++c) {
        best = std::min(best, crow::fitness_of({a, b, c}, kEmptyDevice, settings, model));
      }
    }
  }
  Rng rng(1);
  const crow::Position found = crow::search(kEmptyDevice, settings, model, rng);
  EXPECT_DOUBLE_EQ(crow::fitness_of(found, kEmptyDevice, settings, model), best);
}

TEST(Crow, IsFirstComeWhileAKernelIsUnknown) {
  const std::vector jobs{waiting_work(kQuick, 99), waiting_work(kSlow, 99),
                         waiting_work(kUnknown, 99)};
  for (std::uint64_t seed = 1; seed <= 30; ++seed) {
    EXPECT_EQ(propose_predicted("crow", jobs, Model(), seed),
              propose_predicted("fcfs-random", jobs, Model(), seed));
  }
}

TEST(Crow, NeverIdlesTheDeviceNorOverfillsIt) {
  for (const char* spec : {"crow", "crow:fitness=printed", "crow:alpha=0:crows=1:iterations=0"}) {
    for (std::uint64_t seed = 1; seed <= 100; ++seed) {
      const Slots slots = propose_predicted(
          spec, {waiting_work(kQuick, 9, 3), waiting_work(kSlow, 9)}, Model(5), seed);
      EXPECT_THAT(slots[0] + slots[1], testing::AllOf(testing::Ge(1), testing::Le(8))) << spec;
      EXPECT_LE(slots[0], 3) << spec;
    }
  }
}

TEST(Crow, PassesOverAJobThatItsNeighboursWouldSlowButNotAnUrgentOne) {
  const char* thorough = "crow:crows=20:iterations=20";
  const JobView blocker = running_work(kSlow, 99, 4);
  const JobView victim = waiting_work(kQuick, 99);
  const JobView unharmed = waiting_work(kSlow, 99);
  EXPECT_THAT(propose_predicted(thorough, {blocker, victim, unharmed}, Model(1)),
              ElementsAre(4, 0, 4));
  EXPECT_THAT(propose_predicted(thorough, {with(victim, &JobView::priority, 1), blocker, unharmed},
                                Model(1)),
              ElementsAre(0, 4, 0));
  EXPECT_THAT(propose_predicted(
                  thorough, {with(victim, &JobView::overdue, true), blocker, unharmed}, Model(1)),
              ElementsAre(4, 4, 0));
}

TEST(Crow, FillsTheDeviceWithJobsThatCanUseOnlyOneSlot) {
  EXPECT_THAT(propose_predicted("crow", std::vector(9, waiting_work(kQuick, 9, 1))),
              ElementsAre(1, 1, 1, 1, 1, 1, 1, 1, 0));
}

TEST(Crow, NamesABadSetting) {
  EXPECT_THAT(make_policy("crow:alpha=2").error().message, HasSubstr("alpha is '2'"));
  EXPECT_THAT(make_policy("crow:fitness=best").error().message, HasSubstr("program, printed"));
  EXPECT_THAT(make_policy("crow:flihgt=1").error().message, HasSubstr("awareness, flight"));
}

}  // namespace
}  // namespace ct
