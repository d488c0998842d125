#include <gmock/gmock.h>

#include <cmath>

#include "core/rng.hpp"
#include "variants/methods_file.hpp"

namespace ct::variants {
namespace {

using Jobs = std::vector<SimulatedJob>;

const std::vector<SimulatedKernel>& paper_kernels() {
  static const auto kernels = parse_methods(minhas_methods()).value();
  return kernels;
}

Jobs random_jobs(std::size_t count, std::uint64_t seed) {
  Rng rng(seed);
  Jobs jobs(count);
  for (SimulatedJob& job : jobs)
    job = {static_cast<std::uint32_t>(rng.below(4)),
           static_cast<std::uint64_t>(std::exp2(18 * rng.uniform()))};
  return jobs;
}

double by_trying_everything(std::span<const SimulatedJob> jobs, const Method* loaded) {
  if (jobs.empty()) return 0;
  double least = INFINITY;
  for (const Method& method : paper_kernels()[jobs[0].kernel].methods) {
    least = std::min(
        least, (&method == loaded ? 0 : method.load_ms) + method.group_ms * jobs[0].groups +
                   by_trying_everything(jobs.subspan(1), method.load_ms == 0 ? loaded : &method));
  }
  return least;
}

std::string last_method(const Jobs& jobs) {
  const auto ends = run_chosen(paper_kernels(), jobs, 0.02, 1);
  return paper_kernels()[jobs.back().kernel].methods[ends.back().method].name;
}

TEST(Hindsight, IsTheBestOfAllSequencesOfChoices) {
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    const Jobs jobs = random_jobs(7, seed);
    EXPECT_NEAR(best_in_hindsight_ms(paper_kernels(), jobs), by_trying_everything(jobs, nullptr),
                1e-6)
        << seed;
  }
}

TEST(Methods, TheChoiceFromColdIsWithinFivePercentOfHindsight) {
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    const Jobs jobs = random_jobs(2000, seed);
    double total = 0;
    for (const SimulatedEnd& end : run_chosen(paper_kernels(), jobs, 0.05, seed)) total += end.ms;
    const double best = best_in_hindsight_ms(paper_kernels(), jobs);
    EXPECT_GE(total, best);
    EXPECT_LE(total, 1.05 * best) << seed;
    for (const char* method : {"whole", "partial", "static", "soft"})
      EXPECT_LT(total, with_one_method_ms(paper_kernels(), jobs, method)) << method;
  }
}

TEST(Methods, LargerJobsTakeSlowerLoads) {
  const auto by_turns = [](std::uint32_t kernel, std::uint64_t groups) {
    Jobs jobs;
    for (int i = 0; i < 20; ++i) jobs.insert(jobs.end(), {{3, 1'000'000}, {kernel, groups}});
    return last_method(jobs);
  };
  EXPECT_EQ(by_turns(2, 5), "soft");
  EXPECT_EQ(by_turns(0, 100), "static");
  EXPECT_EQ(by_turns(0, 5000), "partial");
  EXPECT_EQ(by_turns(0, 200'000), "whole");
}

TEST(Methods, ALoadThatNoOneJobRepaysIsMadeForARunOfThem) {
  Jobs jobs;
  for (int i = 0; i < 10; ++i) jobs.insert(jobs.end(), {{3, 1'000'000}, {0, 100}});
  EXPECT_EQ(last_method(jobs), "static");
  jobs.insert(jobs.end(), 1000, {0, 100});
  EXPECT_EQ(last_method(jobs), "whole");
}

TEST(MethodsFile, ReadsWhatPeopleSaveAndNamesWhatIsWrong) {
  const auto kernels =
      parse_methods("\xef\xbb\xbfKernels:\r\n  FFT:\r\n    Big:\r\n      Group_ms: 0,5\r\n")
          .value();
  EXPECT_THAT(kernels, testing::ElementsAre(testing::FieldsAre(
                           "fft", testing::ElementsAre(testing::FieldsAre("big", 0, 0.5)))));
  for (const auto& [text, words] : {std::pair{"version: 2", "version 2"},
                                    {"kernels: {}", "needs `kernels`"},
                                    {"kernels: {a: 3}", "name its methods"},
                                    {"kernels: {a: {b: {load_ms: 1}}}", "needs group_ms"},
                                    {"kernels: {a: {b: {group_ms: 1, lod_ms: 1}}}", "load_ms"}}) {
    EXPECT_THAT(parse_methods(text).error().message, testing::HasSubstr(words));
  }
}

}  // namespace
}  // namespace ct::variants
