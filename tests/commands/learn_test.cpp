#include <sys/stat.h>

#include <array>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <set>

#include "core/rng.hpp"
#include "formats/csv.hpp"
#include "formats/observation_writer.hpp"
#include "tests/support/command.hpp"

namespace ct::test {
namespace {

using formats::ObservationRecord;
using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

using Records = std::vector<ObservationRecord>;

// Synthetic: three kernels that slow each other, with noise. Every fifth mix has no power reading.
Records make_records(std::uint64_t mixes) {
  Rng rng(7);
  Records records;
  for (std::uint64_t mix = 0; mix < mixes; ++mix) {
    const auto draw = [&] { return static_cast<std::uint32_t>(rng.below(3)); };
    const std::vector<std::uint32_t> slots = {1 + draw(), draw(), draw()};
    const double busy = slots[0] + slots[1] + slots[2];
    const double watts = mix % 5 == 4 ? NAN : 100 + 20 * busy + rng.uniform();
    const double load = rng.uniform();
    for (std::size_t kernel = 0; kernel < slots.size(); ++kernel) {
      if (slots[kernel] == 0) continue;
      const double group_ms = (1.0 + kernel) * (1 + 0.2 * busy) * (1 + 0.1 * rng.uniform());
      records.push_back({.mix = mix,
                         .kernel = kernel,
                         .slots = slots,
                         .context = {load},
                         .watts = {watts},
                         .group_ms = group_ms});
    }
  }
  return records;
}

std::string to_csv(const Records& records) {
  return formats::write_observations({{"a", "b", "=c"}, {"load"}, {"pl"}}, records);
}

class Learn : public CommandTest {
 protected:
  std::string input(const Records& records = make_records(60)) const {
    return write("in.csv", to_csv(records));
  }

  // Of out.csv.
  std::vector<double> column(std::string_view name) const {
    const std::array layouts = {formats::CsvLayout{name}};
    const auto table = formats::CsvTable::parse(read("out.csv"), layouts).value();
    const formats::Numbers numbers = table.numbers(name, {}).value();
    std::vector<double> values;
    for (const auto& number : numbers) values.push_back(*number);
    return values;
  }

  std::set<std::string> hidden_files() const {
    std::set<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(path(""))) {
      if (entry.path().filename().string().starts_with('.')) names.insert(entry.path());
    }
    return names;
  }
};

class LearnEachModel : public Learn, public testing::WithParamInterface<const char*> {
 protected:
  Json run(const Records& records) const {
    return json_of({"learn", input(records), "--model", GetParam(), "--predictions",
                    path("out.csv"), "--json"});
  }

  // The header and the first `rows` rows of the predictions.
  std::string predictions(const Records& records, std::size_t rows) const {
    run(records);
    const std::string text = read("out.csv");
    std::size_t end = 0;
    for (std::size_t line = 0; line <= rows; ++line) end = text.find('\n', end) + 1;
    return text.substr(0, end);
  }
};

INSTANTIATE_TEST_SUITE_P(All, LearnEachModel,
                         testing::Values("auto", "hoeffding-tree", "adaptive-forest", "svr", "tree",
                                         "tree-ensemble"));

TEST_P(LearnEachModel, PredictsFromEarlierMixesOnly) {
  const Records records = make_records(80);
  const auto rows_before = [&](std::uint64_t mix) {
    return static_cast<std::size_t>(std::count_if(
        records.begin(), records.end(), [&](const auto& record) { return record.mix < mix; }));
  };
  for (const std::uint64_t mix : {0, 41}) {
    Records changed = records;
    for (ObservationRecord& record : std::span(changed).subspan(rows_before(mix))) {
      record.group_ms *= 3;
      record.watts[0] *= 2;
    }
    const std::size_t rows = rows_before(mix + 1);
    const std::string expected = predictions(records, rows);
    EXPECT_EQ(predictions(changed, rows), expected) << "from mix " << mix;
    EXPECT_EQ(predictions({records.begin(), records.begin() + rows}, rows), expected);
    EXPECT_NE(predictions(changed, records.size()), predictions(records, records.size()));
  }
}

TEST_P(LearnEachModel, ReportsWhatItsPredictionsShow) {
  const Records records = make_records(81);
  const Json report = run(records);
  EXPECT_EQ(report["rows"], records.size());
  EXPECT_EQ(report["rows_learned"], records.size());
  for (const std::string target : {"group_ms", "watts_pl"}) {
    const std::vector<double> value = column(target);
    const std::vector<double> low = column("low_" + target);
    const std::vector<double> high = column("high_" + target);
    ASSERT_EQ(value.size(), records.size());
    for (const std::size_t first : {std::size_t{0}, records.size() / 2}) {
      double rows = 0, error = 0, predicted = 0, measured = 0, covered = 0;
      for (std::size_t row = first; row < records.size(); ++row) {
        const double truth = target == "group_ms" ? records[row].group_ms : records[row].watts[0];
        if (std::isnan(truth)) continue;
        rows += 1;
        error += std::abs(value[row] / truth - 1);
        predicted += value[row];
        measured += truth;
        covered += low[row] <= truth && truth <= high[row] ? 1 : 0;
      }
      const Json& figures = report["targets"][target][first == 0 ? "all" : "second_half"];
      EXPECT_EQ(figures["rows"], rows);
      EXPECT_NEAR(figures["mape"].get<double>(), 100 * error / rows, 1e-6);
      EXPECT_NEAR(figures["bias"].get<double>(), 100 * (predicted / measured - 1), 1e-6);
      EXPECT_NEAR(figures["coverage"].get<double>(), 100 * covered / rows, 1e-6);
    }
  }
}

TEST_F(Learn, PrintsAReportAndWritesItsFiles) {
  const std::string report =
      succeed({"learn", input(), "--predictions", path("out.csv"), "--plot", path("out.svg")});
  EXPECT_THAT(report, AllOf(StartsWith("auto on "), HasSubstr("watts_pl"),
                            HasSubstr("MAPE over the rows")));
  EXPECT_THAT(read("out.csv"),
              AllOf(StartsWith("mix,kernel,group_ms,watts_pl,"), HasSubstr(",'=c,")));
  EXPECT_THAT(read("out.svg"), AllOf(StartsWith("<svg"), HasSubstr("auto on in.csv")));
  EXPECT_THAT(hidden_files(), testing::IsEmpty());

  const Ran piped = cotenant({"learn", input(), "--predictions", "/dev/stdout"});
  EXPECT_EQ(piped.out, read("out.csv"));
  EXPECT_THAT(piped.err, StartsWith("auto on "));
}

TEST_F(Learn, ReportsUnknownQuantitiesAsNull) {
  const Json report =
      json_of({"learn", write("in.csv", "mix,kernel,n_a,n_b,watts,group_ms\n1,a,1,1,0,2\n"),
               "--json", "--predictions", path("out.csv")});
  EXPECT_TRUE(report["targets"]["watts"]["all"].at("mape").is_null());
  EXPECT_TRUE(report["kernels"][1]["all"].at("bias").is_null());
  EXPECT_TRUE(report["devices"][0].at("name").is_null());
  EXPECT_GT(column("watts").at(0), 0);
}

TEST_F(Learn, ReadsAPipeLikeAFile) {
  const Records records = make_records(2000);
  const Json expected = json_of({"learn", input(records), "--json"})["targets"];
  ASSERT_EQ(::mkfifo(path("pipe").c_str(), 0600), 0);
  Background learn = start({"learn", path("pipe"), "--json"});
  std::ofstream(path("pipe")) << to_csv(records);
  EXPECT_EQ(Json::parse(learn.finish().out)["targets"], expected);
}

TEST_F(Learn, HoldsLittleOfALargeFile) {
  std::ofstream file(path("in.csv"));
  file << "mix,kernel,n_a,group_ms,remark\n";
  for (int mix = 0; mix < 2000; ++mix)
    file << mix << ",a,1,1.5," << std::string(40'000, 'x') << '\n';
  file.close();
  const auto peak = [&](const std::string& name) {
    return json_of({"learn", name, "--json"})["peak_memory_bytes"].get<double>();
  };
  const double usual = peak(write("short.csv", "mix,kernel,n_a,group_ms\n1,a,1,1\n"));
  EXPECT_LT(peak(path("in.csv")) - usual, std::filesystem::file_size(path("in.csv")) / 2.0);
}

TEST_F(Learn, LeavesItsOutputsAloneWhenALineIsBad) {
  const std::string bad = write("bad.csv", "mix,kernel,n_a,group_ms\n1,a,1,2\n2,a,1,-2\n");
  EXPECT_THAT(
      refusal({"learn", bad, "--predictions", write("out.csv", "old"), "--plot", path("out.svg")}),
      HasSubstr("bad.csv: line 3: group_ms is '-2'"));
  EXPECT_EQ(read("out.csv"), "old");
  EXPECT_FALSE(std::filesystem::exists(path("out.svg")));
  EXPECT_THAT(hidden_files(), testing::IsEmpty());
}

TEST_F(Learn, NeverOverwritesItsInput) {
  const std::string in = input();
  const std::string before = read("in.csv");
  std::filesystem::create_symlink(in, path("soft"));
  std::filesystem::create_hard_link(in, path("hard"));
  for (const std::string& same : {in, path("./in.csv"), path("soft"), path("hard")}) {
    for (const char* option : {"--predictions", "--plot"}) {
      EXPECT_THAT(refusal({"learn", in, option, same}), HasSubstr("would overwrite"));
    }
  }
  EXPECT_EQ(read("in.csv"), before);
}

TEST_F(Learn, RefusesBadOptionsByName) {
  const std::pair<Arguments, const char*> cases[] = {
      {{"--model", "forest"}, "adaptive-forest"},
      {{"--training", "never"}, "orchestrated"},
      {{"--training", "once", "--train-epochs", "1.5"}, "--train-epochs has '1.5'"},
      {{"--training", "once", "--test-tolerance", "1,2,3"}, "--test-tolerance has 3 values"},
      {{"--folds", "5"}, "offline models"},
      {{"--model", "tree", "--folds", "0"}, "from 2 to"},
      {{"--model", "tree", "--folds", "5", "--plot", path("p.svg")}, "leave out"},
      {{"--predictions", path("x"), "--plot", path("./x")}, "one file"},
      {{"--predictions", path("absent/out.csv")}, "cannot write"},
      {{"--predictions", path("")}, "directory"}};
  for (auto [arguments, cause] : cases) {
    arguments.insert(arguments.begin(), {"learn", input()});
    EXPECT_THAT(refusal(arguments), HasSubstr(cause));
  }
  EXPECT_THAT(refusal({"learn", path("absent.csv")}), HasSubstr("cannot read"));
}

TEST_F(Learn, PassesItsOptionsToTheOrchestrator) {
  const Records records = make_records(100);
  const auto run = [&](const char* training) {
    return json_of({"learn", input(records), "--json", "--training", training, "--train-base", "20",
                    "--train-epochs", "1,3", "--train-tolerance", "1e6", "--test-tolerance", "1e6",
                    "--test-base", "10", "--idle", "100"});
  };
  const Json orchestrated = run("orchestrated");
  EXPECT_EQ(orchestrated["rows_learned"], 80);
  EXPECT_EQ(orchestrated["rows_tested"], 10);
  EXPECT_EQ(orchestrated["rows_skipped"], records.size() - 90);
  EXPECT_EQ(run("once")["rows_skipped"], records.size() - 80);
}

TEST_F(Learn, ValidatesAnOfflineModelInFolds) {
  const Records records = make_records(100);
  const Json report =
      json_of({"learn", input(records), "--model", "tree", "--folds", "4", "--json"});
  const Json& targets = report["devices"][0]["targets"];
  EXPECT_EQ(targets["group_ms"]["rows"], records.size());
  EXPECT_EQ(targets["watts_pl"]["rows"], 80);
  EXPECT_LT(targets["group_ms"]["mape"].get<double>(), 20);
  EXPECT_THAT(succeed({"learn", input(records), "--model", "tree", "--folds", "4"}),
              HasSubstr(targets["group_ms"]["parameters"].get<std::string>()));
}

}  // namespace
}  // namespace ct::test
