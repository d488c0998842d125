#include "knowledge/evidence.hpp"

#include <gmock/gmock.h>

#include <cmath>

#include "core/rng.hpp"
#include "knowledge/model_file.hpp"

namespace ct::knowledge {
namespace {

using testing::ElementsAre;
using testing::IsNan;

constexpr WorkKey kA{1};
constexpr WorkKey kB{2};
constexpr WorkKey kC{3};

Evidence with_works(std::uint64_t count, std::vector<std::string> contexts = {}) {
  Evidence evidence({"cuda", "card", 1024}, std::move(contexts), {});
  for (std::uint64_t key = 1; key <= count; ++key) {
    evidence.introduce(WorkKey{key}, {.kernel = fmt::format("k{}", key)});
  }
  return evidence;
}

void add(Evidence& evidence, WorkKey work, const Mix& mix, double group_ms = 1) {
  ASSERT_TRUE(evidence.add(work, mix, {.at_us = evidence.latest_us() + 2, .group_ms = group_ms}));
  evidence.keep_bounded();
}

TEST(Evidence, KeepsTheLastOfEachMixAndCountsAll) {
  Evidence evidence = with_works(2);
  for (int i = 1; i <= 600; ++i) add(evidence, kA, {{kA, 1}, {kB, 1}}, i);
  add(evidence, kA, {{kA, 2}}, 601);
  add(evidence, kA, {{kA, 1}}, 602);
  std::vector<double> times;
  for (const auto& row : evidence.in_time_order()) times.push_back(row.reading->group_ms);
  ASSERT_EQ(times.size(), Evidence::kMaxReadingsPerMix + 2);
  for (std::size_t i = 0; i < times.size(); ++i) ASSERT_EQ(times[i], 603 - times.size() + i);
  EXPECT_EQ(evidence.works().at(kA).samples, 602);
  EXPECT_THAT(evidence.works().at(kA).beside,
              ElementsAre(testing::Pair(kA, 1), testing::Pair(kB, 600)));
}

TEST(Evidence, RefusesWhatItsFileCouldNotHold) {
  Evidence evidence = with_works(2);
  for (const Mix& mix : {Mix{}, Mix{{kB, 1}}, Mix{{kB, 1}, {kA, 1}}, Mix{{kA, 1}, {kB, 0}},
                         Mix{{kA, 1000}, {kB, 25}}}) {
    EXPECT_FALSE(evidence.add(kA, mix, {.group_ms = 1}));
  }
  for (const double time : {0.0, -1.0, HUGE_VAL, std::nan("")}) {
    EXPECT_FALSE(evidence.add(kA, {{kA, 1}}, {.group_ms = time}));
  }
  EXPECT_FALSE(evidence.add(kC, {{kC, 1}}, {.group_ms = 1}));
  EXPECT_EQ(evidence.rows(), 0);
}

TEST(Evidence, AFloodOfMixesPushesOutNeitherRareWorkNorBaselines) {
  Evidence evidence = with_works(3);
  for (std::uint32_t slots = 1; slots <= 20; ++slots) add(evidence, kC, {{kB, slots}, {kC, 1}});
  add(evidence, kA, {{kA, 1}});
  for (std::uint32_t i = 0; i < 20'000; ++i) {
    add(evidence, kA, {{kA, 1 + i % 200}, {kB, 1 + i / 200}});
  }
  EXPECT_LE(evidence.rows(), 13'000);
  EXPECT_EQ(evidence.in_time_order().size(), evidence.rows());
  EXPECT_EQ(evidence.works().at(kC).mixes.size(), 20);
  const auto& flooded = evidence.works().at(kA).mixes;
  EXPECT_TRUE(flooded.contains({{kA, 1}}));
  EXPECT_TRUE(flooded.contains({{kA, 200}, {kB, 100}}));
  EXPECT_FALSE(flooded.contains({{kA, 1}, {kB, 1}}));
}

TEST(Evidence, LosesHistoriesBeforeItLosesMixes) {
  Evidence evidence = with_works(2);
  for (std::uint32_t i = 0; i < 2000; ++i) add(evidence, kA, {{kA, 1 + i % 50}, {kB, 1 + i / 50}});
  for (std::uint32_t i = 0; i < 20'000; ++i) add(evidence, kA, {{kA, 1 + i % 50}});
  EXPECT_LE(evidence.rows(), 13'000);
  EXPECT_EQ(evidence.works().at(kA).mixes.size(), 2050);
}

TEST(Evidence, ForgetsTheWorkSeenLongestAgo) {
  Evidence evidence = with_works(1);
  for (std::uint64_t key = 2; key < 2000; ++key) {
    evidence.introduce(WorkKey{key}, {.kernel = "many"});
    add(evidence, kA, {{kA, 1}, {WorkKey{key}, 1}});
  }
  EXPECT_LT(evidence.works().size(), 560);
  EXPECT_LT(evidence.works().at(kA).beside.size(), 560);
  EXPECT_FALSE(evidence.works().contains(kB));
  EXPECT_TRUE(evidence.works().contains(WorkKey{1999}));
}

TEST(Evidence, MergingTwiceChangesNothingEvenWhenItOverflows) {
  Rng rng(7);
  const auto random_evidence = [&](std::uint64_t first_us) {
    Evidence evidence = with_works(6);
    for (std::uint64_t i = 0; i < 9000; ++i) {
      const auto slots = [&] { return static_cast<std::uint32_t>(1 + rng.below(30)); };
      const WorkKey work{2 + rng.below(5)};
      evidence.add(work, {{kA, slots()}, {work, slots()}}, {first_us + 2 * i, 3, 1.0});
    }
    return evidence;
  };
  Evidence ours = random_evidence(0);
  const Evidence theirs = random_evidence(1);
  const std::uint64_t samples_before = ours.works().at(kB).samples;
  EXPECT_GT(ours.merge(theirs), 0);
  EXPECT_EQ(ours.rows(), Evidence::kMaxRows);
  EXPECT_GT(ours.works().at(kB).samples, samples_before);
  EXPECT_LE(ours.works().at(kB).samples, samples_before + theirs.works().at(kB).samples);
  const std::string once = encode(ours);
  EXPECT_EQ(ours.merge(theirs), 0);
  EXPECT_EQ(ours.merge(Evidence(ours)), 0);
  EXPECT_TRUE(encode(ours) == once);
}

TEST(Evidence, MergesColumnsByName) {
  Evidence theirs({"cuda", "card", 1024}, {"heat", "load"}, {"board"});
  theirs.introduce(kA, {.kernel = "k1"});
  ASSERT_TRUE(theirs.add(kA, {{kA, 1}}, {5, 1, 2.0, 0, {70, 0.5}, {300}}));
  Evidence ours = with_works(1, {"load", "noise"});
  ours.merge(theirs);
  EXPECT_THAT(ours.contexts(), ElementsAre("load", "noise", "heat"));
  const Observation row = ours.in_time_order().at(0).observation();
  EXPECT_THAT(row.context, ElementsAre(0.5, IsNan(), 70));
  EXPECT_THAT(row.watts, ElementsAre(300));
}

TEST(Evidence, RestrictedShowsNoTraceOfHiddenWorkButItsSlots) {
  Evidence evidence = with_works(3);
  add(evidence, kB, {{kA, 2}, {kB, 1}, {kC, 3}});
  add(evidence, kA, {{kA, 2}, {kB, 1}, {kC, 3}});
  const Evidence shown =
      evidence.restricted_to([](const WorkLabel& label) { return label.kernel == "k2"; });
  ASSERT_EQ(shown.works().size(), 1);
  EXPECT_TRUE(shown.works().at(kB).beside.empty());
  ASSERT_EQ(shown.rows(), 1);
  EXPECT_EQ(*shown.in_time_order()[0].mix, (Mix{{Evidence::kOthers, 5}, {kB, 1}}));
}

}  // namespace
}  // namespace ct::knowledge
