// The parts that need no daemon; tests/commands has the rest.
#include <gmock/gmock.h>

#include <algorithm>

#include "replay/comparison.hpp"
#include "replay/memory.hpp"
#include "replay/plan.hpp"
#include "replay/summary.hpp"

namespace ct::replay {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Optional;

constexpr std::size_t kCipher = 2;
constexpr std::size_t kBlock = 16;

Catalog catalog() {
  return {.devices = {{"gpu0", DeviceKind::cuda}, {"cpu", DeviceKind::cpu}},
          .kernels = {
              {"aes", "in u8 key[32], in u8 plain[16], out u8 cipher[16]", {"cpu", "cuda"}, true},
              {"scale", "const f32 a, inout f32 x[n<=100]", {"cpu"}},
              {"Scale", "in f32 x[n]", {"cpu"}}}};
}

Result<Plan> plan_of(const std::vector<formats::JobRow>& rows, const PlanOptions& options = {}) {
  return make_plan(rows, catalog(), options);
}

// Its samples have the output equal to the input, so filling one gives the right other.
Material copying() {
  std::vector<samples::Sample> made;
  for (std::uint8_t value = 0; value < 6; ++value) {
    const samples::Bytes slice(kBlock, std::byte{value});
    made.push_back({slice, slice, slice});
  }
  return {"copy", "cpu",
          parse_parameters("in u8 a[16], in u8 b[16], out u8 c[16]").value().signature, made};
}

TEST(Material, CatchesGroupsThatAreUnwrittenMisplacedOrDamaged) {
  const Material material = copying();
  samples::Bytes right(40 * kBlock);
  material.fill(0, 3, right);
  EXPECT_EQ(material.check(kCipher, 3, right), std::nullopt);

  samples::Bytes output = right;
  material.fill(kCipher, 3 + 39, std::span(output).last(kBlock));
  EXPECT_THAT(material.check(kCipher, 3, output),
              Optional(HasSubstr("group 39 was never written")));

  output = right;
  output[20 * kBlock + 15] ^= std::byte{1};
  EXPECT_THAT(material.check(kCipher, 3, output), Optional(HasSubstr("group 20 is wrong")));

  for (std::uint64_t shift = 1; shift <= 1024; ++shift) {
    ASSERT_NE(material.check(kCipher, 3 + shift, right), std::nullopt) << shift;
  }
}

TEST(Plan, StartsAtTheFirstArrivalAndSpeedsOnlyArrivalsUp) {
  const Plan plan =
      plan_of({{2, 100, "a", "AES", 1}, {3, 104, "b", "aes", 1, 0, 0, 0.5}}, {.speed = 8}).value();
  EXPECT_EQ(plan.jobs[0].arrival, 0s);
  EXPECT_EQ(plan.jobs[1].arrival, 500ms);
  EXPECT_EQ(plan.jobs[1].deadline, 500ms);
  EXPECT_EQ(plan.cast.materials.size(), 1);
}

TEST(Plan, FoldsTenantsBeyondTheProcesses) {
  const Plan plan =
      plan_of({{2, 0, "a", "aes"}, {3, 0, "b", "aes"}, {4, 0, "c", "aes"}, {5, 0, "b", "aes"}},
              {.max_processes = 2})
          .value();
  EXPECT_THAT(plan.cast.labels, ElementsAre("a+", "b"));
  EXPECT_EQ(plan.tenants, 3);
  EXPECT_EQ(plan.jobs[2].process, 0);
  EXPECT_EQ(plan.jobs[3].process, 1);
}

TEST(Plan, PutsEachKernelOnTheBestDeviceThatRunsIt) {
  const Plan plan = plan_of({{2, 0, "a", "aes"}, {3, 0, "a", "scale"}}).value();
  EXPECT_EQ(plan.cast.materials[0].device(), "gpu0");
  const Material& own = plan.cast.materials[1];
  EXPECT_EQ(own.device(), "cpu");
  EXPECT_FALSE(own.has_reference());
  EXPECT_EQ(own.read_bytes(3), 4);
  EXPECT_EQ(own.written_bytes(3), 1200);
}

TEST(Plan, NamesTheLineOfAKernelThatCannotRun) {
  const auto refusal = [](const char* kernel, const char* device) {
    return plan_of({{7, 0, "a", kernel}}, {.device = device}).error().message;
  };
  EXPECT_THAT(refusal("aez", ""), AllOf(HasSubstr("line 7"), HasSubstr("try 'aes'")));
  EXPECT_THAT(refusal("SCALE", ""), HasSubstr("could be scale or Scale"));
  EXPECT_THAT(refusal("Scale", ""), HasSubstr("does not follow"));
  EXPECT_THAT(refusal("scale", "cuda"), HasSubstr("runs only on cpu"));
  EXPECT_THAT(refusal("aes", "tpu"), HasSubstr("gpu0, cpu"));
}

TEST(Memory, IsSharedByNeedOrRefused) {
  const std::vector<Material> materials = {copying()};
  const std::vector<Job> jobs = {{.line = 2, .groups = 3000},
                                 {.line = 3, .process = 1, .groups = 1000}};
  EXPECT_TRUE(share_memory(jobs, materials, 2, 100'000, 1'000'000).value().all_fit);
  const Allowances tight = share_memory(jobs, materials, 2, 4000, 1'000'000).value();
  EXPECT_FALSE(tight.all_fit);
  EXPECT_NEAR(tight.output_bytes[0], 3000, 20);
  EXPECT_NEAR(tight.output_bytes[1], 1000, 20);
  EXPECT_THAT(share_memory(jobs, materials, 2, 0, 100'000).error().message, HasSubstr("line 2"));
  EXPECT_THAT(share_memory(jobs, materials, 2, 0, 150'000).error().message, HasSubstr("together"));
}

TEST(Summary, CountsFromArrivalAndLeavesFailedJobsOut) {
  const std::vector<Job> jobs = {
      {.deadline = 3s}, {.arrival = 1s, .deadline = 3s}, {.deadline = 9s}};
  const std::vector<Outcome> outcomes = {
      {Verdict::verified, 0s, 1s, 3s}, {Verdict::wrong, 2s, 4s, 6s}, {Verdict::failed}};
  const Summary summary = summarise(jobs, outcomes);
  const Timing timing = summary.timing.value_or(Timing{});
  EXPECT_DOUBLE_EQ(timing.makespan_s, 6);
  EXPECT_DOUBLE_EQ(timing.mean_wait_s, 2);
  EXPECT_DOUBLE_EQ(timing.max_wait_s, 3);
  EXPECT_DOUBLE_EQ(timing.mean_response_s, 4);
  EXPECT_DOUBLE_EQ(timing.max_late_s, 1);
  EXPECT_EQ(summary.deadlines_missed, 2);
  EXPECT_EQ(summary.tally.verified, 1);
  EXPECT_FALSE(summary.tally.all_well());
  EXPECT_FALSE(summarise(std::span(jobs).last(1), std::span(outcomes).last(1)).timing);
}

TEST(Comparison, ClaimsOnlyWhatTheRunsShow) {
  using Runs = std::vector<double>;
  EXPECT_EQ(compare(Runs{1, 2, 3}, Runs{4, 5, 6}).standing, Standing::better);
  EXPECT_EQ(compare(Runs{4, 5, 6}, Runs{1, 2, 3}).standing, Standing::worse);
  EXPECT_EQ(compare(Runs{1, 2, 5}, Runs{4, 5, 6}).standing, Standing::within_noise);
  EXPECT_EQ(compare(Runs{100, 100, 100}, Runs{101, 101, 101}).standing, Standing::within_noise);
  EXPECT_EQ(compare(Runs{1, 1}, Runs{9, 9}).standing, Standing::too_few_runs);
  EXPECT_EQ(compare(Runs{9, 1, 2, 4}, Runs{6}).ratio, 0.5);
}

}  // namespace
}  // namespace ct::replay
