#include "tests/support/command.hpp"

namespace ct::test {
namespace {

using VariantsCommand = CommandTest;

TEST_F(VariantsCommand, ComparesThePlannerWithHindsightAndEachMethodAlone) {
  const std::string methods = write(
      "methods.yaml", "kernels: {fft: {big: {load_ms: 1000, group_ms: 1}, small: {group_ms: 10}}}");
  const std::string jobs =
      write("jobs.csv", "arrival_s;tenant;kernel;groups\r\n0;a;FFT;1000\r\n1,5;a;fft;2000\r\n");
  const Json result = json_of({"variants", "--methods", methods, "--jobs", jobs, "--json"});
  EXPECT_EQ(result["hindsight_s"], 4);
  EXPECT_EQ(result["methods"][1]["alone_s"], 30);
  EXPECT_GT(result["total_s"], 4);
  EXPECT_LT(result["total_s"], 5);
  EXPECT_THAT(refusal({"variants", "--jobs", jobs}),
              testing::HasSubstr("jobs.csv: line 2: there are no methods for kernel 'FFT'"));
  EXPECT_THAT(succeed({"variants", "--jobs", COTENANT_SOURCE_DIR "/examples/jobs/variants.csv"}),
              testing::ContainsRegex("Simulated: 400 jobs.*planner +[0-9.]+ +1\\.0"));
}

}  // namespace
}  // namespace ct::test
