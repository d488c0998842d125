// Redundant jobs on CPU slots. gpu_test.cpp has those on a GPU, and tests/rtl those on an FPGA.
#include <algorithm>
#include <numeric>

#include "tests/daemon/fixture.hpp"

namespace ct::test {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::UnorderedElementsAre;

// A job of `flaky`.
struct Flaky {
  static constexpr std::uint32_t kBefore = 1'000'001;

  Flaky(const Client& client, std::size_t size, std::uint32_t redundancy,
        Misbehaviour how = kBehave, std::uint32_t faulty = 1)
      : x(client.buffer<std::uint32_t>(size)),
        sum(client.buffer<std::uint32_t>(size)),
        even(client.buffer<std::uint32_t>(size)) {
    std::iota(x.begin(), x.end(), 0);
    std::ranges::fill(sum, kBefore);
    std::ranges::fill(even, kBefore);
    job = client.kernel("flaky").with({.redundancy = redundancy})(std::int32_t{how}, faulty, x, sum,
                                                                  even);
  }

  // In the bits of `mask`.
  std::size_t wrong_words(std::uint32_t mask = ~0U) const {
    std::size_t wrong = 0;
    for (std::uint32_t i = 0; i < x.size(); ++i) {
      wrong += ((sum[i] ^ (kBefore + i)) & mask) != 0 ? 1 : 0;
      wrong += even[i] != (i % 2 == 0 ? i : kBefore) ? 1 : 0;
    }
    return wrong;
  }

  Counts x;
  Counts sum;
  Counts even;
  Future job;
};

constexpr std::size_t kThirtyGroups = std::size_t{30} * 7;

class Redundancy : public DaemonTest {
 protected:
  void SetUp() override {}

  void serve_slots(int slots, const std::string& yaml = {}) {
    const std::string text = fmt::format("version: 1\ngpus: false\ncpu_slots: {}\n{}", slots, yaml);
    serve({"--config", write("config.yaml", text)});
  }

  std::vector<std::uint64_t> slot_mismatches() const {
    const Json devices = ask("devices");
    std::vector<std::uint64_t> counts;
    for (const Json& slot : devices[0]["slot_states"]) counts.push_back(slot["mismatches"]);
    return counts;
  }
};

TEST_F(Redundancy, GivesThePlainResultAtEverySize) {
  serve_slots(3);
  // The last has more output than a slot's private copies hold.
  for (const std::size_t size : {0, 1, 6, 7, 8, 22, 700'001}) {
    for (const std::uint32_t redundancy : {1, 2, 3}) {
      const Flaky run(client(), size, redundancy);
      const cotenant_job_info info = run.job.get();
      EXPECT_EQ(run.wrong_words(), 0) << size << " on " << redundancy;
      EXPECT_THAT(info.mismatches, Each(0));
      if (size > 0 && redundancy > 1) {
        EXPECT_EQ(info.peak_replicas, redundancy);
      }
    }
  }
  expect_healthy();
}

TEST_F(Redundancy, OutvotesOneBadSlotAndCountsItsWords) {
  serve_slots(4);
  succeed({"drain", "cpu:1"});
  const Flaky run(client(), kThirtyGroups, 3, kMiscount);
  const cotenant_job_info info = run.job.get();
  EXPECT_EQ(run.wrong_words(), 0);
  ASSERT_THAT(info.mismatches, UnorderedElementsAre(10, 0, 0));
  const std::vector<std::uint64_t> counts = slot_mismatches();
  EXPECT_THAT(counts, ElementsAre(info.mismatches[0], 0, info.mismatches[1], info.mismatches[2]));

  const Json listed = json_of({"ps", "--all", "--json"})[0];
  EXPECT_EQ(listed["redundancy"], 3);
  EXPECT_EQ(listed["mismatches"], Json(info.mismatches));
  const std::string slot = fmt::format("cpu:{}", std::ranges::find(counts, 10) - counts.begin());
  EXPECT_THAT(succeed({"devices"}), HasSubstr(slot + " has differed from other replicas in 10"));
  EXPECT_THAT(finish_daemon().err, HasSubstr("a majority corrected it: 10 words on " + slot));
}

TEST_F(Redundancy, WithoutAMajorityFailsButWritesEveryGroup) {
  serve_slots(3);
  const Client other = connect();
  const Flaky two(client(), kThirtyGroups, 2, kMiscount);
  const Flaky three(other, kThirtyGroups, 3, kMiscount, 2);
  for (const Flaky* run : {&two, &three}) {
    EXPECT_THAT(failure_of(run->job), fails_with(COTENANT_MISMATCH, "10 words on cpu:"));
    EXPECT_EQ(run->wrong_words(0xffffff), 0);
  }
  EXPECT_THAT(two.job.info().mismatches, ElementsAre(10, 10, 0));
  EXPECT_THAT(three.job.info().mismatches, Each(10));
  EXPECT_EQ(ask("all-jobs")[0]["state"], "failed");
  expect_healthy();
}

TEST_F(Redundancy, EndsCleanlyWhenOneReplicaRefusesCrashesOrIsCancelledInAGroup) {
  serve_slots(3);
  for (int round = 0; round < 3; ++round) {
    EXPECT_THAT(failure_of(Flaky(connect(), kThirtyGroups, 3, kRefuse).job),
                fails_with(COTENANT_KERNEL_FAILED, "code 5"));
    EXPECT_THAT(failure_of(Flaky(connect(), kThirtyGroups, 3, kAbort).job),
                fails_with(COTENANT_KERNEL_FAILED, "SIGABRT"));
  }
  const Flaky stalled(client(), kThirtyGroups, 3, kStall);
  ASSERT_TRUE(eventually([&] { return ask("jobs")[0]["groups_done"] > 0; }));
  stalled.job.cancel();
  EXPECT_EQ(failure_of(stalled.job).status, COTENANT_CANCELLED);
  expect_healthy();
}

TEST_F(Redundancy, BlamesOnlyTheSlotThatHangs) {
  serve_slots(3, "slot_timeout: 1s");
  EXPECT_THAT(failure_of(Flaky(client(), kThirtyGroups, 3, kStall).job),
              fails_with(COTENANT_DEVICE_LOST, "inout"));
  EXPECT_TRUE(eventually([&] { return ask("devices")[0]["free"] == 3; }));
  const std::string log = finish_daemon().err;
  EXPECT_THAT(log, HasSubstr("is quarantined"));
  EXPECT_EQ(log.find("is quarantined"), log.rfind("is quarantined")) << log;
}

TEST_F(Redundancy, RunsEachGroupOnceThroughTurnsAndDrains) {
  serve_slots(3);
  const Client other = connect();
  const Numbers micros = client().buffer<std::int32_t>(1);
  micros[0] = 20'000;
  const Counts counts = client().buffer<std::uint32_t>(3000);
  const Counts rivals = other.buffer<std::uint32_t>(500);
  const Future job = client().kernel("slow_count").with({.redundancy = 3})(micros, counts);
  const Future rival = other.kernel("slow_count").with({.redundancy = 2})(200U, rivals);
  ASSERT_TRUE(comes_to("slow_count", "running", 3));
  succeed({"drain", "--wait", "cpu:2"});
  rival.get();
  const Json why = json_of({"why", ask("jobs")[0]["id"].dump(), "--json"});
  EXPECT_EQ(why["cause"], "out_of_service");
  EXPECT_THAT(why["reason"], HasSubstr("takes 3 slots at once"));
  succeed({"drain", "--undo", "cpu:2"});
  other.kernel("slow_count")(200U, rivals).get();
  EXPECT_FALSE(job.ready()) << "the ordinary job should have had its turns";
  live(micros) = 0;
  EXPECT_THAT(job.get().mismatches, Each(0));
  EXPECT_THAT(counts.span(), Each(1U));
  EXPECT_THAT(rivals.span(), Each(2U));
}

TEST_F(Redundancy, NeverTakesTheLane) {
  serve_slots(2);
  const Counts count = client().buffer<std::uint32_t>(1);
  const cotenant::Kernel add = client().kernel("add");
  ASSERT_TRUE(eventually([&] { return add(0U, count).get().id == 0; }));
  for (int i = 0; i < 20; ++i) {
    EXPECT_EQ(add.with({.redundancy = 2})(1U, count).get().peak_replicas, 2);
  }
  EXPECT_EQ(count[0], 20);
}

TEST_F(Redundancy, RefusesAtOnceWhatCouldNeverRun) {
  serve_slots(2);
  EXPECT_THAT(failure_of(Flaky(client(), 1, 3).job), fails_with(COTENANT_LIMIT, "and cpu has 2"));
  for (const std::uint32_t redundancy : {4, 65'538}) {
    EXPECT_THAT(failure_of([&] { Flaky(client(), 1, redundancy); }),
                fails_with(COTENANT_INVALID, "2 replicas to compare, or 3 to vote"));
  }
  const Numbers huge = client().buffer<std::int32_t>((std::size_t{64} << 20U) + 1);
  EXPECT_THAT(failure_of(client().kernel("mark_last").with({.redundancy = 2})(huge)),
              fails_with(COTENANT_LIMIT, "use more groups"));
  const std::size_t large = 3'000'000;
  client().kernel("mark_last").with({.redundancy = 2})(huge.slice(0, large)).get();
  EXPECT_EQ(huge[large - 1], 1);

  write("config.yaml", "version: 1\ngpus: false\ncpu_slots: 2\ndefaults: {max_slots: 1}");
  succeed({"config", "reload"});
  EXPECT_THAT(failure_of(Flaky(client(), 1, 2).job),
              fails_with(COTENANT_LIMIT, "may hold 1 of cpu"));
}

TEST_F(Redundancy, CallSavesItsOutputsWhetherOrNotTheReplicasAgree) {
  serve_slots(3);
  const auto call = [&](const char* redundancy) {
    write("sum", std::string(60, '\0'));
    return cotenant({"call", "flaky", "--redundancy", redundancy, "--json", "--in",
                     fmt::format("how={}", int{kMiscount}), "--in", "faulty=1", "--in",
                     "x=" + write("x", std::string(60, '\2')), "--inout", "sum=" + path("sum"),
                     "--out", "even=" + path(redundancy)});
  };
  const Ran voted = call("3");
  EXPECT_EQ(voted.exit_code, 0);
  EXPECT_THAT(voted.err, HasSubstr("the vote corrected"));
  EXPECT_EQ(read("sum"), read("x"));

  const Ran compared = call("2");
  EXPECT_EQ(compared.exit_code, 1);
  EXPECT_THAT(compared.err, AllOf(HasSubstr("disagreed"), HasSubstr("outputs are saved")));
  EXPECT_EQ(Json::parse(compared.out)["mismatches"], Json({1, 1}));
  EXPECT_EQ(read("2"), read("x"));
}

}  // namespace
}  // namespace ct::test
