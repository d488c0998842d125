#include "scoring/scorer.hpp"

#include <gmock/gmock.h>

#include "scoring/plot.hpp"

namespace ct::scoring {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

const std::string kHeader = "mix,kernel,n_a,n_b,watts,group_ms\n";

constexpr Nanos kClockCost{40};
constexpr Nanos kPredictCost{1000};
constexpr Nanos kRailCost{3000};
constexpr Nanos kLearnCost{20'000};

// What the models were asked, and a clock that their calls advance.
struct Journal {
  std::string calls;
  Nanos now{};
  Estimate answer{2, 1, 4};
};

// Tells rows apart by their measured time, which a real model may not read.
class Spy : public Model {
 public:
  explicit Spy(Journal& journal) : journal_(journal) {}

  void learn(std::span<const Observation> together) override {
    journal_.calls += "learn";
    for (const Observation& row : together) journal_.calls += fmt::format(":{}", row.group_ms);
    journal_.calls += fmt::format("#{} ", ++lessons_);
    journal_.now += kLearnCost * together.size();
  }
  Estimate group_ms(const Observation& row) const override {
    journal_.calls += fmt::format("{} ", row.group_ms);
    journal_.now += kPredictCost;
    return journal_.answer;
  }
  Estimate watts(const Observation& /*row*/, std::size_t /*rail*/) const override {
    journal_.now += kRailCost;
    return {100, 90, 110};
  }
  std::shared_ptr<const Predictor> snapshot() override { return nullptr; }

 private:
  Journal& journal_;
  int lessons_ = 0;
};

class Scoring : public testing::Test {
 protected:
  Scores score(const std::string& text) {
    auto reader = formats::ObservationReader::open(formats::source_of(text)).value();
    settings_.orchestrator.standards = default_standards(reader.summary().rails.size());
    Scorer scorer = Scorer::create(reader.summary(), settings_).value();
    for (formats::ObservedMix mix; reader.next(mix).value();) last_ = scorer.score(mix)[0];
    return scorer.scores();
  }

  // One row a mix, which the spy predicts exactly. Kernel b takes over at `b_from`.
  static std::string steady(int rows, int b_from = -1) {
    std::string text = kHeader;
    for (int row = 0; row < rows; ++row) {
      text += fmt::format("{},{},1,1,100,2\n", row, b_from >= 0 && row >= b_from ? 'b' : 'a');
    }
    return text;
  }

  // Trains for 30 steady rows; then idles for 20 and tests for 5, in turn.
  void orchestrate() { settings_.orchestrator = {.train_base = 10, .test_base = 5, .idle = 20}; }

  Journal journal_;
  Estimate last_;
  ScorerSettings settings_{
      .make_model = [this](const ModelShape&) { return std::make_unique<Spy>(journal_); },
      .orchestrator = {.training = Training::always},
      .clock = [this] { return journal_.now += kClockCost; }};
};

TEST_F(Scoring, PredictsAWholeMixBeforeItLearnsIt) {
  score(kHeader + "1,a,1,1,,1\n1,b,1,1,,2\n2,a,1,0,,3\n");
  EXPECT_EQ(journal_.calls, "1 2 learn:1:2#1 3 learn:3#2 ");
}

TEST_F(Scoring, LearnsAScatteredMixAfterItsLastRow) {
  score(kHeader + "1,a,1,1,,1\n2,a,1,0,,2\n1,b,1,1,,3\n2,a,1,0,,4\n");
  EXPECT_EQ(journal_.calls, "1 2 learn:2#1 3 learn:1:3#2 4 learn:4#3 ");
}

TEST_F(Scoring, GivesEachDeviceItsOwnModel) {
  const Scores scores = score("device," + kHeader + "x,1,a,1,0,,1\ny,1,a,1,0,,2\nx,2,a,1,0,,4\n");
  EXPECT_EQ(journal_.calls, "1 learn:1#1 2 learn:2#1 4 learn:4#2 ");
  EXPECT_EQ(scores.by_device[0][0].all.mape(), 75);
  EXPECT_EQ(scores.by_device[1][0].all.mape(), 0);
}

TEST_F(Scoring, WorksOutTheFigures) {
  const Scores scores =
      score(kHeader + "1,a,1,0,50,1\n2,a,1,0,0,2\n3,b,0,1,,4\n4,b,0,1,,8\n5,a,1,0,,2\n");
  const Accuracy& time = scores.by_target[0];
  EXPECT_EQ(time.all.mape(), (100 + 0 + 50 + 75 + 0) / 5.0);
  EXPECT_EQ(time.all.bias(), 100 * (10 - 17) / 17.0);
  EXPECT_EQ(time.all.coverage(), 80);
  EXPECT_DOUBLE_EQ(*time.all.interval_ratio(), 4);
  EXPECT_EQ(time.second_half.rows(), 3U);
  EXPECT_EQ(time.second_half.mape(), 125 / 3.0);
  EXPECT_EQ(scores.by_kernel[1].all.mape(), 62.5);
  EXPECT_EQ(scores.by_target[1].all.rows(), 1U);
  EXPECT_EQ(scores.by_target[1].all.mape(), 100);
  EXPECT_EQ(scores.by_target[1].second_half.mape(), std::nullopt);
}

TEST_F(Scoring, KeepsTheClockOutOfTheCosts) {
  const Scores scores = score(steady(100));
  for (const Costs& costs : {scores.costs, scores.last_tenth_costs}) {
    EXPECT_DOUBLE_EQ(*costs.predict.us_per_row(), 1);
    EXPECT_DOUBLE_EQ(*costs.predict_rails.us_per_row(), 3);
    EXPECT_DOUBLE_EQ(*costs.learn.us_per_row(), 20);
  }
  EXPECT_EQ(scores.last_tenth_costs.learn.rows, 10U);
  EXPECT_EQ(score("mix,kernel,n_a,group_ms\n1,a,1,1\n").costs.predict_rails.us_per_row(),
            std::nullopt);
}

TEST_F(Scoring, StaysFiniteWhateverTheModelSays) {
  journal_.answer = {NAN, -1, INFINITY};
  const Tally time = score(steady(1)).by_target[0].all;
  for (const double figure :
       {last_.value, last_.low, last_.high, *time.mape(), *time.interval_ratio()}) {
    EXPECT_TRUE(std::isfinite(figure) && figure > 0) << figure;
  }
}

TEST_F(Scoring, LearnsOnlyWhileTrainingButScoresEveryRow) {
  orchestrate();
  const Scores scores = score(steady(80));
  EXPECT_EQ(scores.phases[Phase::train], 30U);
  EXPECT_EQ(scores.phases[Phase::idle], 40U);
  EXPECT_EQ(scores.phases[Phase::test], 10U);
  EXPECT_EQ(scores.costs.learn.rows, 30U);
  EXPECT_EQ(scores.by_target[0].all.rows(), 80U);
}

TEST_F(Scoring, WakesForANewKernelOnlyIfAsked) {
  orchestrate();
  EXPECT_EQ(score(steady(45, 40)).costs.learn.rows, 30U);
  settings_.wake_on_new_kernel = true;
  EXPECT_EQ(score(steady(45, 40)).costs.learn.rows, 35U);
}

TEST_F(Scoring, RefusesMoreColumnsThanAModelTakes) {
  formats::ObservationSummary file{.rails = std::vector<std::string>(kMaxRails + 1)};
  EXPECT_THAT(shape_of(file, 1).error().message, HasSubstr("9 watts columns"));
  file = {.contexts = std::vector<std::string>(kMaxContexts + 1)};
  EXPECT_THAT(shape_of(file, 1).error().message, HasSubstr("17 x_ columns"));
}

TEST_F(Scoring, PlotsThePhasesWhereTheyWere) {
  orchestrate();
  const Scores scores = score(steady(60));
  EXPECT_THAT(plot_text(scores),
              HasSubstr(std::string(30, '#') + std::string(20, '.') + "?????.....\n"));
  // The plot is 720 wide, from 70 on.
  EXPECT_THAT(plot_svg(scores, ""), AllOf(HasSubstr("class='train' x='70.0' y='50' width='360.0'"),
                                          HasSubstr("class='test' x='670.0' y='50' width='60.0'")));
}

TEST_F(Scoring, PlotsALargerErrorHigher) {
  std::string text = "mix,kernel,n_a,group_ms\n";
  for (int row = 0; row < 80; ++row) text += fmt::format("{},a,1,{}\n", row, row < 40 ? 1 : 2.5);
  const std::string half(30, '*');
  EXPECT_THAT(plot_text(score(text)), AllOf(HasSubstr("100% |" + half + "\n"),
                                            HasSubstr("20% |" + std::string(30, ' ') + half)));
}

TEST_F(Scoring, KeepsNamesTextInThePlot) {
  const Scores scores = score("mix,kernel,n_a,watts_<b>&,group_ms\n1,a,1,,2\n");
  EXPECT_THAT(plot_svg(scores, "</text><script>\x01"),
              AllOf(HasSubstr("watts_&#60;b&#62;&#38;"), Not(HasSubstr("<script")),
                    Not(HasSubstr("\x01")), Not(HasSubstr("nan"))));
}

}  // namespace
}  // namespace ct::scoring
