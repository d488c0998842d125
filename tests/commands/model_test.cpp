// `cotenant model`, on made-up evidence whose answers are known.
#include <fcntl.h>

#include <filesystem>

#include "knowledge/model_file.hpp"
#include "knowledge/testing/sealed.hpp"
#include "os/fd.hpp"
#include "os/process.hpp"
#include "store/database.hpp"
#include "tests/support/command.hpp"

namespace ct::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

constexpr WorkKey kHog{1};
constexpr WorkKey kVictim{2};
constexpr WorkKey kSmall{3};
constexpr WorkKey kLarge{4};

class ModelCommand : public CommandTest {
 protected:
  void SetUp() override { serve(); }
  void serve() { start_daemon({"--cpu-slots", "2", "--no-gpu"}); }

  knowledge::Evidence no_evidence(std::uint32_t slots = 2) const {
    return {{"cpu", json_of({"devices", "--json"}).at(0)["model"], slots}, {}, {}};
  }

  static void measure(knowledge::Evidence& evidence, WorkKey work, const Mix& mix, double ms) {
    for (int i = 0; i < 4; ++i) {
      ASSERT_TRUE(evidence.add(work, mix, {evidence.latest_us() + 1, 5, ms, 20}));
    }
  }

  // `hog` makes `victim` three times as slow. `sized` has only run alone, at two sizes.
  std::string example(const std::string& hog = "hog", std::uint32_t slots = 2) const {
    knowledge::Evidence evidence = no_evidence(slots);
    evidence.introduce(kHog, {hog, WorkKey{11}, 8});
    evidence.introduce(kVictim, {"victim", WorkKey{12}, 8});
    evidence.introduce(kSmall, {"sized", WorkKey{13}, 100});
    evidence.introduce(kLarge, {"sized", WorkKey{13}, 800});
    for (const WorkKey work : {kHog, kVictim, kSmall}) measure(evidence, work, {{work, 1}}, 1);
    measure(evidence, kLarge, {{kLarge, 1}}, 8);
    measure(evidence, kHog, {{kHog, 1}, {kVictim, 1}}, 1);
    measure(evidence, kVictim, {{kHog, 1}, {kVictim, 1}}, 3);
    return encode(evidence);
  }

  Json import(const std::string& bytes) const {
    return json_of({"model", "import", write("in.model", bytes), "--json"})["imported"].at(0);
  }
  Json works() const { return json_of({"model", "--json"}); }

  std::string on_terminal(std::vector<std::string> environment) const {
    const os::Fd master(::posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC));
    EXPECT_EQ(::unlockpt(master.get()), 0);
    environment.insert(environment.end(), {"COTENANT_SOCKET=" + path("socket"), "TERM=xterm"});
    {
      const os::Fd terminal(::open(::ptsname(master.get()), O_RDWR | O_NOCTTY | O_CLOEXEC));
      os::wait_for_exit(os::spawn({.argv = {beside_tests("cotenant"), "model", "map"},
                                   .fds = {{STDOUT_FILENO, terminal.get()}},
                                   .environment = environment})
                            .value());
    }
    return os::read_to_end(master);
  }
};

TEST_F(ModelCommand, SaysSoWhenNothingIsLearned) {
  EXPECT_EQ(works(), Json::array());
  EXPECT_EQ(json_of({"model", "pairs", "--json"}), Json::array());
  EXPECT_THAT(cotenant({"model"}).err, HasSubstr("nothing has been learned"));
  EXPECT_THAT(refusal({"model", "export", path("out")}), HasSubstr("nothing has been learned"));
  EXPECT_THAT(refusal({"model", "observations"}), HasSubstr("nothing has been learned"));
  EXPECT_THAT(refusal({"model", "--device", "gpu7"}), HasSubstr("choose from cpu"));
}

TEST_F(ModelCommand, ShowsWhoSlowsWhomAndWhatIsOnlyPredicted) {
  import(example());
  const Json worst = json_of({"model", "pairs", "--json"}).at(0);
  EXPECT_EQ(worst["name"], "victim");
  EXPECT_EQ(worst["beside"], "hog");
  EXPECT_EQ(worst["observations"], 20);
  EXPECT_NEAR(worst["slowdown"], 3, 0.4);
  EXPECT_EQ(json_of({"model", "pairs", "--json"}).size(), 2);
  EXPECT_EQ(json_of({"model", "pairs", "--predicted", "--json"}).size(), 16);
  EXPECT_EQ(json_of({"model", "map", "--kernel", "sized", "--json"}).at(0)["rows"],
            Json({"sized@100", "sized@800"}));
  EXPECT_EQ(json_of({"model", "map", "--top", "2", "--json"}).at(0)["columns"],
            Json({"hog", "victim"}));
  EXPECT_THAT(succeed({"model"}), AllOf(HasSubstr("(n=20)"), HasSubstr(" ~"), HasSubstr("PHASE"),
                                        Not(HasSubstr("\x1b"))));
  EXPECT_THAT(on_terminal({"NO_COLOR="}), HasSubstr("\x1b["));
  EXPECT_THAT(on_terminal({"NO_COLOR=1"}), AllOf(HasSubstr("victim"), Not(HasSubstr("\x1b"))));
}

TEST_F(ModelCommand, GivesASlowdownForNoMoreSlotsThanWereMeasured) {
  kill_daemon();
  start_daemon({"--cpu-slots", "8", "--no-gpu"});
  import(example("hog", 8));
  const Json worst = json_of({"model", "pairs", "--json"}).at(0);
  EXPECT_EQ(worst["slots"], 1);
  EXPECT_NEAR(worst["slowdown"], 3, 0.4);
  EXPECT_EQ(json_of({"model", "pairs", "--predicted", "--json"}).back()["slots"], 7);
  EXPECT_EQ(works().at(0)["ran_alone"], true);
  EXPECT_EQ(works().at(0)["ran_on_all_slots"], false);
}

TEST_F(ModelCommand, NamesStayText) {
  import(example("=<b>&"));
  succeed({"model", "map", "-o", path("map.svg")});
  EXPECT_THAT(read("map.svg"), AllOf(HasSubstr("=&#60;b&#62;&#38;"), Not(HasSubstr("<b>")),
                                     HasSubstr("<circle"), HasSubstr("n=20")));
  EXPECT_THAT(succeed({"model", "observations"}), AllOf(HasSubstr("<b>"), Not(HasSubstr(",="))));
}

TEST_F(ModelCommand, ExplainsAMix) {
  import(example());
  const Json entry = json_of({"model", "explain", "victim", "--mix", "hog", "--json"}).at(0);
  EXPECT_NEAR(entry["group_ms"], 3, 0.4);
  EXPECT_LT(entry["low_ms"], entry["group_ms"]);
  EXPECT_GT(entry["high_ms"], entry["group_ms"]);
  EXPECT_EQ(entry["measured_ms"], Json({3, 3, 3, 3}));
  const Json sizes = json_of({"model", "explain", "sized", "--json"});
  EXPECT_NEAR(sizes.at(0)["group_ms"], 1, 0.2);
  EXPECT_NEAR(sizes.at(1)["group_ms"], 8, 1.5);

  const auto refused = [&](const char* mix) {
    return refusal({"model", "explain", "victim", "--mix", mix});
  };
  EXPECT_THAT(refused("hog=2"), HasSubstr("takes 3 slots"));
  EXPECT_THAT(refused("hog=-1"), HasSubstr("NAME=SLOTS"));
  EXPECT_THAT(refused("hog,hog"), HasSubstr("twice"));
  EXPECT_THAT(refused("sized"), HasSubstr("sized@100, sized@800"));
  EXPECT_THAT(refusal({"model", "explain", "victum"}), HasSubstr("try 'victim'"));
}

TEST_F(ModelCommand, ObservationsGoToLearn) {
  import(example());
  EXPECT_EQ(json_of({"model", "observations", "-o", path("seen.csv"), "--json"})["rows"], 24);
  EXPECT_THAT(read("seen.csv"), HasSubstr("n_hog,n_sized@100,n_sized@800,n_victim"));
  EXPECT_EQ(json_of({"learn", path("seen.csv"), "--json"})["rows"], 24);
  EXPECT_EQ(json_of({"model", "observations", "--json"}).back()["slots"],
            Json({{"hog", 1}, {"victim", 1}}));
}

TEST_F(ModelCommand, AnExportWarmsAnotherNodeOnce) {
  succeed({"call", "empty", "--groups", "7"});
  ASSERT_TRUE(eventually([&] { return works().size() == 1; }));
  succeed({"model", "export", path("out.model")});
  kill_daemon();
  std::filesystem::remove_all(path("state"));
  serve();
  import(example());
  EXPECT_GT(import(read("out.model"))["rows_added"], 0);
  const Json merged = works();
  EXPECT_EQ(merged.size(), 5);
  EXPECT_EQ(import(read("out.model"))["rows_added"], 0);
  EXPECT_EQ(works(), merged);
  kill_daemon();
  serve();
  EXPECT_EQ(works(), merged) << "an import is stored before it is acknowledged";
}

TEST_F(ModelCommand, ARefusedImportChangesNothing) {
  const std::string good = example();
  import(good);
  const Json before = works();
  const auto refused = [&](const std::string& bytes) {
    return refusal({"model", "import", write("bad.model", bytes)});
  };
  EXPECT_THAT(refused(example("hog", 4)), AllOf(HasSubstr("4 slots"), HasSubstr("2 slots")));
  EXPECT_THAT(refused(good.substr(0, 100)), AllOf(HasSubstr("bad.model"), HasSubstr("cut short")));
  EXPECT_THAT(refused(std::string(good).replace(90, 1, "\xaa")), HasSubstr("checksum"));
  EXPECT_THAT(refused(knowledge::testing::of_a_later_version(good)), HasSubstr("version 99"));
  EXPECT_THAT(refused(""), HasSubstr("is empty"));
  EXPECT_THAT(refusal({"model", "import", path("missing")}), HasSubstr("No such file"));
  EXPECT_EQ(works(), before);
}

TEST_F(ModelCommand, ResetsOneKernelOrAllForGood) {
  import(example());
  EXPECT_THAT(refusal({"model", "reset", "--kernel", "hig"}), HasSubstr("try 'hog'"));
  EXPECT_THAT(refusal({"model", "reset", "--kernel", ""}), HasSubstr("--kernel"));
  EXPECT_THAT(refusal({"model", "reset", "--device", ""}), HasSubstr("no device"));
  EXPECT_EQ(json_of({"model", "reset", "--kernel", "sized", "--json"}).at(0)["works"], 2);
  succeed({"model", "reset", "--kernel", "hog", "--device", "cpu"});
  ASSERT_EQ(works().size(), 1);
  EXPECT_EQ(works()[0]["kernel"], "victim");
  succeed({"model", "reset"});
  kill_daemon();
  serve();
  EXPECT_EQ(works(), Json::array());
}

TEST_F(ModelCommand, ADamagedFileIsReportedAndLearningStartsAfresh) {
  import(example());
  const std::string file = json_of({"model", "status", "--json"}).at(0)["file"];
  kill_daemon();
  const auto database = store::Database::open(file).value();
  ASSERT_TRUE(database->run("UPDATE models SET file = substr(file, 1, 60)"));
  serve();
  EXPECT_THAT(cotenant({"model"}).err, AllOf(HasSubstr("cut short"), HasSubstr(".damaged-1")));
  Json findings;
  for (const Json& finding : json_of({"doctor", "--json"})) findings[finding["check"]] = finding;
  EXPECT_EQ(findings["model"]["status"], "warning");
  EXPECT_EQ(database->number("SELECT length(file) FROM models WHERE name LIKE '%.damaged-1'"), 60);
  succeed({"call", "empty", "--groups", "7"});
  EXPECT_TRUE(eventually([&] { return works().size() == 1; }));
}

TEST_F(ModelCommand, CopesWith200Works) {
  knowledge::Evidence evidence = no_evidence();
  for (std::uint64_t key = 1; key <= 200; ++key) {
    const WorkKey work{key};
    evidence.introduce(work, {fmt::format("k{:03}", key), work, 8});
    measure(evidence, work, {{work, 1}}, 1);
    if (key > 1) measure(evidence, work, {{kHog, 1}, {work, 1}}, key == 150 ? 9 : 1.1);
  }
  import(encode(evidence));
  EXPECT_EQ(works().size(), 200);
  EXPECT_THAT(succeed({"model", "map"}), AllOf(HasSubstr("of 200"), HasSubstr("k150")));
  succeed({"model", "map", "-o", path("map.svg")});
  EXPECT_THAT(read("map.svg"), HasSubstr("k200 beside k001"));
}

TEST_F(ModelCommand, TheBenchmarkComparesRunsWithAndWithoutLearning) {
  const Json result = json_of({"bench", "learning", "--repeats", "1", "--seconds", "0.05"});
  EXPECT_GT(result["makespan_ratio"], 0);
  EXPECT_GT(result["cpu_percent_of_slot_time"]["training"], 0);
  EXPECT_GT(result["learner"]["rows_learned"], 0);
  EXPECT_EQ(works(), Json::array()) << "it must leave the running daemon alone";
}

}  // namespace
}  // namespace ct::test
