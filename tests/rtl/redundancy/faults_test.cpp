// Upsets and hangs, injected into the simulated FPGA of a real daemon.
#include <algorithm>
#include <numeric>

#include "client/control.hpp"
#include "tests/daemon/fixture.hpp"

namespace ct::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

// Each of vadd's three banks has this many words, and the sum is in the last.
constexpr std::size_t kBankWords = 1024;

struct VectorSum {
  VectorSum(const Client& client, std::size_t groups, cotenant::JobOptions options)
      : terms(client.buffer<std::int32_t>(groups * kBankWords - 3)),
        sum(client.buffer<std::int32_t>(terms.size())) {
    std::iota(terms.begin(), terms.end(), 0);
    options.device = "fpga";
    job = client.kernel("vadd").with(options)(terms, terms, sum);
  }

  std::size_t wrong_words() const {
    return std::ranges::count_if(terms, [&](std::int32_t term) { return sum[term] != 2 * term; });
  }

  Numbers terms;
  Numbers sum;
  Future job;
};

class FpgaFaults : public DaemonTest {
 protected:
  void SetUp() override {
    serve({"--cpu-slots", "1", "--no-gpu", "--fpga", "sim:slots=4:hang=50000"});
  }

  std::string ask_fpga(const std::string& request) const {
    const auto control = client::Control::connect(path("socket"), "test").value();
    const Result<std::string> answer = control->tell(wire::AskDevice{}, request);
    EXPECT_TRUE(answer) << answer.error().message;
    return answer.value_or("");
  }

  void upset(SlotIndex slot, std::size_t element, std::uint32_t bits) const {
    ask_fpga(fmt::format("fault upset {} {} {}", slot, 2 * kBankWords + element, bits));
  }

  static std::vector<int> of_each(const Json& slots, const char* counter) {
    std::vector<int> counts;
    for (const Json& slot : slots) counts.push_back(slot[counter]);
    return counts;
  }
  std::vector<int> mismatches() const {
    return of_each(ask("devices")[0]["slot_states"], "mismatches");
  }
  std::vector<int> resets() const {
    return of_each(Json::parse(ask_fpga("status"))["slots"], "resets");
  }
};

TEST_F(FpgaFaults, AnUpsetOfAnyReplicaIsCorrectedUnderTmr) {
  succeed({"drain", "fpga0:1"});
  for (const SlotIndex slot : {0, 2, 3}) {
    for (SlotIndex word = 0; word <= slot; ++word) upset(slot, word, 0x11);
    const VectorSum run(client(), 3, {.redundancy = 3});
    const cotenant_job_info info = run.job.get();
    EXPECT_EQ(run.wrong_words(), 0);
    EXPECT_THAT(info.mismatches,
                ElementsAre(slot == 0 ? 1 : 0, slot == 2 ? 3 : 0, slot == 3 ? 4 : 0));
  }
  EXPECT_THAT(mismatches(), ElementsAre(1, 0, 3, 4));
}

TEST_F(FpgaFaults, AnUpsetIsReportedUnderDmr) {
  succeed({"drain", "fpga0:0", "fpga0:2"});
  upset(3, 5, 0x100);
  const VectorSum run(client(), 3, {.redundancy = 2});
  EXPECT_THAT(failure_of(run.job),
              fails_with(COTENANT_MISMATCH, "1 word on fpga0:1, 1 word on fpga0:3"));
  EXPECT_EQ(run.wrong_words(), 1);
  EXPECT_EQ(run.sum[5], 10 ^ 0x100);

  const VectorSum again(client(), 3, {.redundancy = 2});
  EXPECT_THAT(again.job.get().mismatches, Each(0));
  EXPECT_EQ(again.wrong_words(), 0);
}

TEST_F(FpgaFaults, AHungSlotIsResetAloneAndEveryJobEndsRight) {
  ask_fpga("fault hang 3");
  std::vector<VectorSum> runs;
  runs.reserve(3);
  for (int i = 0; i < 3; ++i) runs.emplace_back(connect(), 6, cotenant::JobOptions{.replicas = 1});
  for (const VectorSum& run : runs) {
    run.job.get();
    EXPECT_EQ(run.wrong_words(), 0);
  }
  EXPECT_THAT(resets(), ElementsAre(0, 0, 0, 1));
  EXPECT_THAT(finish_daemon().err, Not(HasSubstr("quarantined")));
}

TEST_F(FpgaFaults, AGangGoesOnAfterOneOfItsSlotsHangs) {
  ask_fpga("fault hang 2");
  const VectorSum run(client(), 4, {.redundancy = 3});
  EXPECT_THAT(run.job.get().mismatches, Each(0));
  EXPECT_EQ(run.wrong_words(), 0);
  EXPECT_THAT(resets(), ElementsAre(0, 0, 1, 0));
}

TEST_F(FpgaFaults, AKernelThatAlwaysHangsFailsItsOwnJobAndCostsNoSlot) {
  const auto result = client().buffer<std::uint64_t>(1);
  for (const std::uint32_t redundancy : {1, 3}) {
    const auto spin = client().kernel("spin").with({.device = "fpga", .redundancy = redundancy});
    EXPECT_THAT(
        failure_of(spin(10'000'000U, result)),
        fails_with(COTENANT_KERNEL_FAILED, redundancy == 1 ? "hung 3 times" : "hung 4 times"));
  }
  const VectorSum run(client(), 8, {});
  run.job.get();
  EXPECT_EQ(run.wrong_words(), 0);
  EXPECT_THAT(finish_daemon().err, Not(HasSubstr("quarantined")));
}

TEST_F(FpgaFaults, ASlotThatHangsUnderOneKernelAfterAnotherIsQuarantinedAndTested) {
  succeed({"drain", "fpga0:0", "fpga0:1", "fpga0:2"});
  const auto result = client().buffer<std::uint64_t>(1);
  const Future spun = client().kernel("spin").with({.device = "fpga"})(10'000'000U, result);
  EXPECT_EQ(failure_of(spun).status, COTENANT_KERNEL_FAILED);
  ask_fpga("fault hang 3");
  const VectorSum run(client(), 2, {});
  run.job.get();
  EXPECT_EQ(run.wrong_words(), 0);
  EXPECT_THAT(finish_daemon().err, testing::AllOf(HasSubstr("fpga0:3 is quarantined"),
                                                  HasSubstr("fpga0:3 has passed its test")));
}

// No run counts as hung here, however long it takes.
class FpgaLongRuns : public DaemonTest {
 protected:
  void SetUp() override {
    serve({"--cpu-slots", "1", "--no-gpu", "--fpga", "sim:slots=4:pace=200k:hang=1000000000"});
  }

  int counted(const char* counter) const {
    const auto control = client::Control::connect(path("socket"), "test").value();
    const Json status = Json::parse(control->tell(wire::AskDevice{}, "status").value());
    int total = 0;
    for (const Json& slot : status["slots"]) total += slot[counter].get<int>();
    return total;
  }
};

TEST_F(FpgaLongRuns, CancellingOneCostsNobodyTheWorker) {
  const std::vector<pid_t> workers = descendants_of(daemon_pid(), "cotenant-worker");
  const auto result = client().buffer<std::uint64_t>(1);
  for (const std::uint32_t redundancy : {1, 3}) {
    const int loads = counted("loads");
    const auto spin = client().kernel("spin").with({.device = "fpga", .redundancy = redundancy});
    const Future endless = spin(30'000'000U, result);
    ASSERT_TRUE(eventually([&] { return std::cmp_equal(counted("loads") - loads, redundancy); }));
    const VectorSum neighbour(client(), 1, {});
    neighbour.job.get();
    endless.cancel();
    EXPECT_EQ(failure_of(endless).status, COTENANT_CANCELLED);
    ASSERT_EQ(descendants_of(daemon_pid(), "cotenant-worker"), workers);
  }
  const VectorSum after(client(), 4, {.redundancy = 3});
  EXPECT_THAT(after.job.get().mismatches, Each(0));
  EXPECT_EQ(after.wrong_words(), 0);
}

}  // namespace
}  // namespace ct::test
