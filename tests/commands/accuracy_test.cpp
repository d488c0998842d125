// The default model on measured streams. Its speed is a matter for bench/learn.
#include <filesystem>

#include "samples/machsuite_data.hpp"
#include "tests/support/command.hpp"

namespace ct::test {
namespace {

class Accuracy : public CommandTest {
 protected:
  void expect_within(const std::string& file, const std::map<std::string, double>& most_mape) {
    for (const char* seed : {"1", "2", "3"}) {
      const Json report = json_of({"learn", file, "--json", "--seed", seed});
      for (const auto& [target, mape] : most_mape) {
        SCOPED_TRACE(target + ", seed " + seed);
        const Json& scores = report["targets"][target]["second_half"];
        EXPECT_LT(scores["mape"].get<double>(), mape);
        EXPECT_NEAR(scores["bias"].get<double>(), 0, 5);
        EXPECT_NEAR(scores["coverage"].get<double>(), 90, 5);
      }
    }
  }
};

TEST_F(Accuracy, OnAnH100) {
  expect_within(COTENANT_SOURCE_DIR "/examples/observations/h100.csv",
                {{"group_ms", 6}, {"watts", 3}});
}

TEST_F(Accuracy, OnAnH200) {
  expect_within(COTENANT_SOURCE_DIR "/examples/observations/h200.csv",
                {{"group_ms", 6}, {"watts", 3}});
}

TEST_F(Accuracy, OnPairsOfTrainingJobsOnAV100) {
  const std::string file = samples::data_folder() / "interference/v100-pairs.csv";
  if (!std::filesystem::exists(file)) GTEST_SKIP() << file << " is missing; set COTENANT_DATA";
  expect_within(file, {{"group_ms", 16}});
}

}  // namespace
}  // namespace ct::test
