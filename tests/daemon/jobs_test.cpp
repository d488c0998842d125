// Jobs and buffers through the public API, when nothing goes wrong but the caller's arguments.
#include <set>
#include <thread>

#include "os/process.hpp"
#include "tests/daemon/fixture.hpp"

namespace ct::test {
namespace {

using namespace std::chrono_literals;
using testing::Each;
using testing::HasSubstr;

using Jobs = DaemonTest;

class UnderEachPolicy : public DaemonTest, public testing::WithParamInterface<const char*> {
  void SetUp() override { serve({"--cpu-slots", "3", "--no-gpu", "--policy", GetParam()}); }
};

TEST_P(UnderEachPolicy, EveryGroupRunsOnceWhateverTheSizeAndReplicas) {
  const Client owner = connect(true);
  std::vector<std::tuple<Counts, Future, std::uint32_t>> jobs;
  for (const std::size_t size : {0, 1, 7, 8, 9, 25, 100'003}) {
    for (const std::uint32_t replicas : {1, 2, 3, 0, 99}) {
      Counts values = owner.buffer<std::uint32_t>(size + 1);
      Future job = owner.kernel("add").with({.replicas = replicas})(5U, values.slice(0, size));
      jobs.emplace_back(std::move(values), std::move(job), replicas == 0 ? 3 : replicas);
    }
  }
  for (const auto& [values, job, cap] : jobs) {
    const std::size_t size = values.size() - 1;
    const cotenant_job_info info = job.get();
    EXPECT_EQ(info.groups, (size + 7) / 8);
    EXPECT_LE(info.peak_replicas, cap);
    EXPECT_EQ(std::count(values.begin(), values.end(), 5U), size);
    EXPECT_EQ(values[size], 0U) << "beyond the slice";
  }
  EXPECT_EQ(ask("daemon")["policy"], GetParam());
  expect_healthy();
}

INSTANTIATE_TEST_SUITE_P(, UnderEachPolicy,
                         testing::Values("planner", "fcfs-random", "serial", "one-slot", "backfill",
                                         "sjf", "crow"));

TEST_F(Jobs, RunPinnedInAWorkerOfTheirOwnClient) {
  std::set<std::int32_t> workers;
  for (const Client& tenant : {connect(), connect()}) {
    const Numbers facts = tenant.buffer<std::int32_t>(4);
    tenant.kernel("whereabouts")(facts).get();
    EXPECT_EQ(facts[kCpusAllowed], 1);
    EXPECT_THAT(ask("devices")[0]["cpus"].get<std::vector<int>>(), testing::Contains(facts[kCpu]));
    EXPECT_NE(facts[kPid], daemon_pid());
    workers.insert(facts[kPid]);
  }
  EXPECT_EQ(workers.size(), 2U);
}

TEST_F(Jobs, ShrinkForAnotherTenantAndGrowBack) {
  const Numbers gate = client().buffer<std::int32_t>(1);
  gate[0] = 1;
  const Future wide = client().kernel("busy").with({.groups = 10'000'000})(gate);
  EXPECT_TRUE(comes_to("busy", "running", 2));
  const Gated newcomer(connect());
  EXPECT_TRUE(comes_to("busy", "running", 1));
  newcomer.open();
  newcomer.job.get();
  EXPECT_TRUE(comes_to("busy", "running", 2));
  live(gate) = 0;
  EXPECT_EQ(wide.get().peak_replicas, 2U);
}

TEST_F(Jobs, OfHigherPriorityPauseTheRest) {
  const Numbers gates = client().buffer<std::int32_t>(2);
  std::fill(gates.begin(), gates.end(), 1);
  const Future low = client().kernel("busy").with({.groups = 10'000'000})(gates.slice(0, 1));
  EXPECT_TRUE(comes_to("busy", "running", 2));
  const Numbers entered = client().buffer<std::int32_t>(2);
  const Future high = client().kernel("gated").with({.priority = 1})(gates.slice(1, 1), entered);
  EXPECT_TRUE(comes_to("gated", "running", 2));
  EXPECT_TRUE(comes_to("busy", "waiting", 0));
  live(gates, 0) = live(gates, 1) = 0;
  high.get();
  low.get();
}

TEST_F(Jobs, CanBeCancelledWaitingOrRunning) {
  succeed({"policy", "serial"});
  const Numbers gate = client().buffer<std::int32_t>(1);
  gate[0] = 1;
  const Counts untouched = client().buffer<std::uint32_t>(8);
  const Future running = client().kernel("busy").with({.groups = 1'000'000'000})(gate);
  const Future waiting = client().kernel("add")(1U, untouched);
  EXPECT_FALSE(running.wait_for(5ms));
  waiting.cancel();
  EXPECT_THAT(failure_of(waiting), fails_with(COTENANT_CANCELLED, "cancelled"));
  running.cancel();
  EXPECT_EQ(failure_of(running).status, COTENANT_CANCELLED);
  EXPECT_THAT(untouched.span(), Each(0U));
  for (const Json& job : ask("all-jobs")) EXPECT_EQ(job["state"], "cancelled");

  const Future ended = client().kernel("add")(1U, untouched);
  ended.get();
  ended.cancel();
  EXPECT_EQ(failure_of(ended).status, COTENANT_OK);
}

TEST_F(Jobs, BeyondEveryQueuesSizeAllEnd) {
  const Client tenant = connect(true);
  const cotenant::Kernel add = tenant.kernel("add");
  const Counts one = tenant.buffer<std::uint32_t>(1);
  one[0] = 1;
  const Counts counts = tenant.buffer<std::uint32_t>(20'000);
  std::vector<Future> jobs;
  for (std::size_t i = 0; i < counts.size(); ++i) jobs.push_back(add(one, counts.slice(i, 1)));
  for (auto job = jobs.rbegin(); job != jobs.rend(); ++job) job->get();
  EXPECT_EQ(std::count(counts.begin(), counts.end(), 1U), counts.size());
  EXPECT_EQ(ask("all-jobs").size(), 10'000U) << "the history is bounded";
}

TEST_F(Jobs, FromManyThreadsShareOneClient) {
  std::vector<std::thread> threads;
  for (std::uint32_t amount = 1; amount <= 4; ++amount) {
    threads.emplace_back([&, amount] {
      const cotenant::Kernel add = client().kernel("add");
      for (std::size_t round = 0; round < 300; ++round) {
        const Counts counts = client().buffer<std::uint32_t>(round % 50 == 49 ? 300'000 : 8);
        const Future job = add(amount, counts);
        if (round % 7 == 0) job.cancel();
        if (failure_of(job).status == COTENANT_CANCELLED && round % 7 == 0) continue;
        ASSERT_EQ(std::count(counts.begin(), counts.end(), amount), counts.size());
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  expect_healthy();
}

TEST_F(Jobs, KeepTheirBuffersFromBeingReused) {
  std::optional<Gated> held(client());
  const Numbers gate = std::move(held->gate);
  const std::int32_t* in_use = held->entered.data();
  held.reset();  // drops the future and the buffer
  EXPECT_NE(client().buffer<std::int32_t>(1).data(), in_use);
  live(gate) = 0;
  expect_healthy();
  const Numbers reused = client().buffer<std::int32_t>(1);
  EXPECT_EQ(reused.data(), in_use);
  EXPECT_EQ(reused[0], 0);
}

TEST_F(Jobs, TeachTheModelAndTellSizesApart) {
  for (const std::size_t size : {100, 100'000}) {
    const auto text = client().buffer<char>(size * 8);
    const auto pattern = client().buffer<char>(32);
    const Counts matches = client().buffer<std::uint32_t>(8);
    for (int i = 0; i < 5; ++i) client().kernel("kmp")(pattern, text, matches).get();
  }
  ASSERT_TRUE(eventually([&] { return ask("model").size() == 2; })) << ask("model");
  const Json model = ask("model");
  EXPECT_EQ(model[0]["kernel"], "kmp");
  EXPECT_EQ(model[0]["group_bytes"], 108);
  EXPECT_EQ(model[1]["group_bytes"], 100'008);
  EXPECT_GT(model[1]["group_ms"], 0);
}

TEST_F(Jobs, WithWrongArgumentsAreRefusedWithTheRemedy) {
  const cotenant::Kernel add = client().kernel("add");
  const Counts counts = client().buffer<std::uint32_t>(8);
  const auto refusal = [&](auto... args) { return failure_of([&] { add(args...); }); };
  const cotenant_arg whole = counts.whole();
  EXPECT_THAT(refusal(whole),
              fails_with(COTENANT_INVALID, "takes 2 arguments but got 1; pass (const u32 amount"));
  EXPECT_THAT(refusal(1.0, whole), fails_with(COTENANT_INVALID, "has 8 bytes; pass exactly 4"));
  EXPECT_THAT(refusal(1U, cotenant_arg{whole.buffer, 0, 6}),
              fails_with(COTENANT_INVALID, "multiple of 4"));
  EXPECT_THAT(refusal(1U, cotenant_arg{whole.buffer, 2, 4}),
              fails_with(COTENANT_INVALID, "middle of an element"));
  EXPECT_THAT(refusal(1U, cotenant_arg{whole.buffer, 4, 32}),
              fails_with(COTENANT_INVALID, "beyond its buffer"));
  const Counts foreign = connect().buffer<std::uint32_t>(8);
  EXPECT_THAT(refusal(1U, foreign.whole()), fails_with(COTENANT_INVALID, "own client"));
  EXPECT_THAT(failure_of([&] { add.with({.device = "gpu"})(1U, counts); }),
              fails_with(COTENANT_NOT_FOUND, "choose from cpu"));
  EXPECT_THAT(failure_of([&] { client().kernel("marge"); }),
              fails_with(COTENANT_NOT_FOUND, "did you mean 'merge'"));
  EXPECT_THAT(failure_of([&] { client().buffer<char>(1ULL << 50U); }),
              fails_with(COTENANT_LIMIT, "larger than"));
  EXPECT_EQ(failure_of([&] { client().buffer<double>(SIZE_MAX / 4); }).status, COTENANT_LIMIT);
  EXPECT_EQ(cotenant_submit(nullptr, nullptr, 0, nullptr, nullptr), COTENANT_INVALID);
  EXPECT_THAT(cotenant_last_error(), HasSubstr("null pointer"));
  expect_healthy();
}

TEST_F(Jobs, OfTheExamplesGiveWhatTheyPromise) {
  const auto output_of = [&](const char* program) {
    return os::run({.argv = {beside_tests(program)},
                    .environment = {"COTENANT_SOCKET=" + path("socket")}})
        .value()
        .text;
  };
  EXPECT_EQ(output_of("example_sort_c"), "from 1 to 2048\n");
  EXPECT_EQ(output_of("example_sort_cpp"), "100 lists; the first from 202753 to 204800\n");
  succeed({"kernel", "add", beside_tests("libexample_farm_kernels.so")});
  EXPECT_EQ(output_of("example_farm"),
            "the tone is at 440\nthe book is worth 1045058\nthe area under a sine's arch is 2\n");
}

}  // namespace
}  // namespace ct::test
