// The sieve, the learner and the budget, joined as the daemon joins them, on a made-up clock.
#include <gmock/gmock.h>

#include <cmath>

#include "knowledge/budget.hpp"
#include "knowledge/learner.hpp"
#include "learn/registry/registry.hpp"

namespace ct::knowledge {
namespace {

using namespace std::chrono_literals;

constexpr WorkKey kWorkA{1};
constexpr WorkKey kWorkB{2};
constexpr Nanos kRowCost = 50us;
constexpr Nanos kBatchCost = 80us;

const Mix kTogether{{kWorkA, 1}, {kWorkB, 1}};

class Rig {
 public:
  explicit Rig(Training training = Training::orchestrated, std::uint32_t slots = 2)
      : learner({model_kinds().front().make, training},
                Evidence({"cpu", "x", slots}, {"load"}, {})) {}

  // One observation of each work in the mix, 4 ms after the last.
  void observe(const Mix& mix, const std::function<double(WorkKey)>& group_ms) {
    now += 4ms;
    for (const MixEntry& entry : mix) sieve_.offer(now, {entry.work, mix, group_ms(entry.work), 4});
    for (Report& report : sieve_.take(now)) {
      most_urgent_ = std::max(most_urgent_, report.novelty);
      waiting_.push_back(std::move(report));
    }
    if (waiting_.empty() || now < budget.next_batch(most_urgent_)) return;
    most_urgent_ = Novelty::routine;
    ++batches;
    spend(kBatchCost);
    const auto affords = [&](Novelty novelty) {
      if (!budget.affords(novelty)) return false;
      spend(kRowCost);
      return true;
    };
    const auto label_of = [](WorkKey) { return WorkLabel{"kernel", WorkKey{}, 64}; };
    learner.take(std::exchange(waiting_, {}), {1, {0.5}, label_of, affords});
    sieve_.expect(learner.snapshot(), learner.frozen());
  }

  // With 3% of noise, and one timing in `wild_every` five times as long.
  void run(Nanos length, double a_ms, std::uint64_t wild_every = 1'000'000) {
    for (const Nanos end = now + length; now < end;) {
      observe(kTogether, [&](WorkKey work) {
        return (work == kWorkA ? a_ms : 7) * (0.97 + 0.06 * rng.uniform()) *
               (rng.below(wild_every) == 0 ? 5 : 1);
      });
    }
  }

  double predicted(WorkKey work = kWorkA, const Mix& mix = kTogether) {
    return learner.snapshot()->predict(work, mix).value_or(Prediction{}).group_ms;
  }

  Nanos now{};
  Rng rng{1};
  Learner learner;
  Budget budget{0.008, now};
  Nanos spent{};
  std::size_t batches = 0;

 private:
  void spend(Nanos cost) {
    budget.spend(now, cost);
    spent += cost;
  }

  Sieve sieve_;
  std::vector<Report> waiting_;
  Novelty most_urgent_ = Novelty::routine;
};

TEST(Learning, SteadyWorkComesToCostAlmostNothing) {
  Rig rig;
  rig.run(60s, 1);
  const Learner::Progress& progress = rig.learner.progress();
  EXPECT_NEAR(rig.predicted(), 1, 0.03);
  EXPECT_LT(rig.batches, 5 * 60);
  EXPECT_GT(progress.skipped, 100) << "the orchestrator never rested";
  EXPECT_LT(progress.recent_error_percent.value(), 5);
  EXPECT_NEAR(rig.learner.evidence().works().at(kWorkA).samples, 15'000, 70) << "merged, not lost";
}

TEST(Learning, NewWorkAndNewMixesAreLearnedAtOnceEvenAtRest) {
  Rig rig;
  while (rig.learner.phase() != Phase::idle && rig.now < 100s) rig.run(1s, 1);
  ASSERT_EQ(rig.learner.phase(), Phase::idle);
  const std::uint64_t learned = rig.learner.progress().learned;
  rig.observe({{kWorkA, 2}}, [](WorkKey) { return 1.0; });
  EXPECT_GT(rig.learner.progress().learned, learned);

  const Mix newcomer{{WorkKey{3}, 1}};
  rig.observe(newcomer, [](WorkKey) { return 30.0; });
  EXPECT_NEAR(rig.predicted(WorkKey{3}, newcomer), 30, 10);
  EXPECT_EQ(rig.learner.phase(), Phase::train);
}

TEST(Learning, AChangeIsFollowedWithinASecondEvenAtRest) {
  for (const double changed_ms : {0.3, 1.25, 4.0}) {
    Rig rig;
    while (rig.learner.phase() != Phase::idle && rig.now < 100s) rig.run(1s, 1);
    rig.run(1s, changed_ms);
    EXPECT_NEAR(rig.predicted() / changed_ms, 1, 0.1) << changed_ms;
    EXPECT_NEAR(rig.predicted(kWorkB), 7, 0.7) << changed_ms;
  }
}

TEST(Learning, LoneOutliersAreNotNews) {
  Rig rig;
  rig.run(30s, 1, 100);
  EXPECT_NEAR(rig.predicted(), 1.02, 0.06);
  EXPECT_LT(rig.batches, 6 * 30);
}

TEST(Learning, OnceIgnoresLaterChangesButNotNewWork) {
  Rig rig(Training::once);
  while (!rig.learner.frozen() && rig.now < 100s) rig.run(1s, 1);
  rig.run(5s, 3);
  EXPECT_NEAR(rig.predicted(), 1, 0.05);
  const Mix newcomer{{WorkKey{3}, 1}};
  rig.observe(newcomer, [](WorkKey) { return 30.0; });
  EXPECT_GT(rig.predicted(WorkKey{3}, newcomer), 0);
}

TEST(Learning, AlwaysSkipsNothing) {
  Rig rig(Training::always);
  rig.run(60s, 1);
  EXPECT_EQ(rig.learner.progress().skipped, 0);
  EXPECT_GT(rig.learner.progress().learned, 400);
}

TEST(Learning, EndlessNewMixesStayUnderTheCapAndLeaveRoomForNewWork) {
  Rig rig(Training::always, 1024);
  for (std::uint32_t i = 0; i < 1500; ++i) {
    rig.observe({{kWorkA, 1 + i % 50}, {kWorkB, 1 + i / 50}}, [](WorkKey) { return 1.0; });
  }
  EXPECT_LE(to_seconds(rig.spent), 0.008 * (to_seconds(rig.now) + Budget::kSavingSeconds));
  EXPECT_GT(rig.learner.progress().over_budget, 1000);
  const Mix newcomer{{WorkKey{3}, 1}};
  rig.observe(newcomer, [](WorkKey) { return 30.0; });
  EXPECT_GT(rig.predicted(WorkKey{3}, newcomer), 0);
}

TEST(Learning, EveryLiveModelCanBeRebuiltFromAnothersEvidence) {
  Rig rig;
  rig.run(2s, 1);
  for (const ModelKind& kind : model_kinds()) {
    if (!kind.online) continue;
    Learner other({kind.make}, rig.learner.evidence());
    EXPECT_EQ(other.progress().replayed, rig.learner.evidence().rows());
    const auto prediction = other.snapshot()->predict(kWorkB, kTogether);
    ASSERT_TRUE(prediction) << kind.name;
    if (kind.name == "auto") {
      EXPECT_NEAR(prediction->group_ms, 7, 0.5);
    }
  }
}

TEST(Learning, AReplayGoesThroughTheSameChange) {
  Rig rig;
  const Mix alone{{kWorkA, 1}};
  const Mix pair{{kWorkA, 2}};
  const auto run = [&](const Mix& mix, double group_ms) {
    for (int i = 0; i < 500; ++i) {
      rig.observe(mix, [&](WorkKey) { return group_ms * (0.97 + 0.06 * rig.rng.uniform()); });
    }
  };
  run(alone, 1);
  run(pair, 1);
  run(alone, 10);
  ASSERT_NEAR(rig.predicted(kWorkA, pair), 10, 2);
  Learner restarted({model_kinds().front().make}, rig.learner.evidence());
  EXPECT_NEAR(restarted.snapshot()->predict(kWorkA, pair).value().group_ms, 10, 2);
}

TEST(Learning, ModelsAreToldTheFamilyTheSizeAndTheContext) {
  struct Recorder final : Model {
    explicit Recorder(std::vector<std::vector<Observation>>& into) : calls(into) {}
    void learn(std::span<const Observation> rows) override {
      calls.emplace_back(rows.begin(), rows.end());
    }
    Estimate group_ms(const Observation&) const override { return {1, 1, 1}; }
    Estimate watts(const Observation&, std::size_t) const override { return {1, 1, 1}; }
    std::shared_ptr<const Predictor> snapshot() override { return nullptr; }
    std::vector<std::vector<Observation>>& calls;
  };
  std::vector<std::vector<Observation>> calls;
  Learner learner({[&](const ModelShape&) { return std::make_unique<Recorder>(calls); }},
                  Evidence({"cpu", "x", 2}, {"load"}, {"board"}));
  const auto label_of = [](WorkKey work) { return WorkLabel{"k", WorkKey{9}, 100 * raw(work)}; };
  learner.take(
      {{{.work = kWorkA, .mix = kTogether, .group_ms = 1, .watts = {50}}, Novelty::new_work},
       {{.work = kWorkA, .mix = {{kWorkA, 1}}, .group_ms = 1}, Novelty::new_work},
       {{.work = kWorkB, .mix = kTogether, .group_ms = 2, .watts = {50}}, Novelty::new_work}},
      {1, {0.75}, label_of, [](Novelty) { return true; }});
  learner.rebuild(learner.evidence());
  ASSERT_EQ(calls.size(), 4);
  for (const auto& together : {calls[0], calls[2]}) {
    ASSERT_EQ(together.size(), 2);
    EXPECT_EQ(together[1].family, WorkKey{9});
    EXPECT_EQ(together[1].group_size, 200);
    EXPECT_THAT(together[1].context, testing::ElementsAre(0.75));
    EXPECT_THAT(together[1].watts, testing::ElementsAre(50));
  }
}

TEST(Budget, ADebtIsRepaidByWaiting) {
  Budget budget(0.01, 0s);
  budget.spend(0s, 60ms);  // 50 ms were saved
  EXPECT_FALSE(budget.affords(Novelty::new_work));
  EXPECT_NEAR(to_seconds(budget.next_batch(Novelty::new_work)), 1, 1e-6);
  budget.spend(1100ms, 0s);
  EXPECT_TRUE(budget.affords(Novelty::new_work));
  EXPECT_FALSE(budget.affords(Novelty::surprise));
  budget.spend(1h, 51ms);
  EXPECT_FALSE(budget.affords(Novelty::new_work)) << "savings have a limit";
}

TEST(Budget, GrantsSomeSurprisesWhenOverheadTakesAllTheIncome) {
  Budget budget(0.01, 0s);
  budget.spend(0s, 50ms);
  int granted = 0;
  for (Nanos now = 50ms; now <= 1s; now += 50ms) {
    budget.spend(now, 500us);
    EXPECT_FALSE(budget.grant(Novelty::new_mix));
    granted += budget.grant(Novelty::surprise) ? 1 : 0;
  }
  EXPECT_EQ(granted, 4);
}

}  // namespace
}  // namespace ct::knowledge
