// The daemon's handling of a GPU: on the fake driver, and on a real card if there is one.
#include <csignal>
#include <numeric>

#include "tests/daemon/gpu_fixture.hpp"

namespace ct::test {
namespace {

using testing::Each;

constexpr std::string_view kSource = R"(
#include <cotenant/kernel.h>
COTENANT_KERNEL(raise, "const u32 amount, inout u32 values[n<=64]") {
  uint32_t* values = COTENANT_ARG(uint32_t, 1);
  COTENANT_FOR_EACH(i, COTENANT_COUNT(1)) {
    uint32_t sum = values[i];
    for (volatile uint32_t step = 0; step < *COTENANT_ARG(const uint32_t, 0); step = step + 1) ++sum;
    values[i] = sum;
  }
}
COTENANT_KERNEL(fault, "") {
#ifdef __CUDACC__
  *(volatile int*)(8 * group->groups) = 1;
#else
  COTENANT_FAIL(-700);
#endif
}
#ifdef __CUDACC__
__device__ unsigned slots_set_up;
#define NEXT_NUMBER atomicAdd(&slots_set_up, 1)
#else
static unsigned slots_set_up;
#define NEXT_NUMBER __atomic_fetch_add(&slots_set_up, 1, __ATOMIC_SEQ_CST)
#endif
COTENANT_KERNEL(stray, "in u32 x[n<=5000], out u32 even[n], scratch u32 number") {
  const uint32_t* x = COTENANT_ARG(const uint32_t, 0);
  const bool strays = *COTENANT_ARG(uint32_t, 2) == 1;
  COTENANT_FOR_EACH(i, COTENANT_COUNT(0)) {
    if (i % 2 == 0) COTENANT_ARG(uint32_t, 1)[i] = x[i] + (strays && i == 0 ? 1 : 0);
  }
}
COTENANT_SETUP(stray) {
  if (COTENANT_THREAD == 0) *COTENANT_ARG(uint32_t, 2) = NEXT_NUMBER;
}
)";

// The suite's name says what it ran on.
#ifdef COTENANT_REAL_GPU
#define GPU_SUITE RealGpu
#else
#define GPU_SUITE FakeGpu
#endif

class GPU_SUITE : public GpuDaemonTest {
 protected:
  void SetUp() override { serve_with_gpu({write("kernels.cu", kSource)}); }

  void cause_fault() const {
    EXPECT_THAT(failure_of(connect().kernel("fault")()),
                fails_with(COTENANT_KERNEL_FAILED, "ILLEGAL_ADDRESS"));
  }
};

TEST_F(GPU_SUITE, IsPreferredByKernelsThatCanUseIt) {
  EXPECT_EQ(ask("devices")[0]["kind"], "cuda");
  const Counts counts = client().buffer<std::uint32_t>(100'001);
  client().kernel("raise")(2U, counts).get();
  client().kernel("add")(3U, counts).get();
  EXPECT_EQ(std::count(counts.begin(), counts.end(), 5U), counts.size());
  EXPECT_EQ(ask("all-jobs")[0]["device"], "gpu0");
  EXPECT_EQ(ask("all-jobs")[1]["device"], "cpu");
  EXPECT_THAT(failure_of([&] { client().kernel("raise").with({.device = "cpu"})(1U, counts); }),
              fails_with(COTENANT_NOT_FOUND, "no variant for cpu"));
}

TEST_F(GPU_SUITE, KeepsABufferBetweenJobsUntilItIsDownloaded) {
  const Counts counts = client().buffer_on<std::uint32_t>("", 1000);
  std::fill(counts.begin(), counts.end(), 10);
  counts.upload();
  for (int i = 0; i < 3; ++i) client().kernel("raise")(1U, counts).get();
  EXPECT_THAT(counts.span(), Each(10U));
  counts.download();
  EXPECT_THAT(counts.span(), Each(13U));
  EXPECT_THAT(failure_of([&] { client().kernel("add").with({.device = "cpu"})(1U, counts); }),
              fails_with(COTENANT_INVALID, "stays on gpu0"));
}

TEST_F(GPU_SUITE, AFaultFailsItsOwnJobWhileNeighboursGetExactResults) {
  constexpr std::uint32_t kAmount = 3000;
  std::vector<std::pair<Counts, Future>> neighbours;
  for (int i = 0; i < 3; ++i) {
    const Client tenant = connect();
    Counts counts = tenant.buffer<std::uint32_t>(100'000);
    Future job = tenant.kernel("raise").with({.redundancy = i == 0 ? 2U : 1U})(kAmount, counts);
    neighbours.emplace_back(std::move(counts), std::move(job));
  }
  cause_fault();
  for (const auto& [counts, job] : neighbours) {
    job.get();
    EXPECT_EQ(std::count(counts.begin(), counts.end(), kAmount), counts.size());
  }
  expect_healthy();
}

TEST_F(GPU_SUITE, ReplicasOutvoteASlotThatStraysAndAgreeOnWhatIsNotWritten) {
  // So that the slot that strays, the second to be set up, is in every gang.
  for (int slot = 3; slot < ask("devices")[0]["slots"]; ++slot)
    succeed({"drain", "gpu0:" + std::to_string(slot)});
  // A size for the mailbox, and one that takes several chunks.
  for (const std::size_t size : {9, 1'200'001}) {
    const Counts x = client().buffer_on<std::uint32_t>("gpu0", size);
    const Counts even = client().buffer<std::uint32_t>(size);
    std::iota(x.begin(), x.end(), 0);
    x.upload();
    std::fill(even.begin(), even.end(), 7);
    const cotenant_job_info info = client().kernel("stray").with({.redundancy = 3})(x, even).get();
    EXPECT_THAT(info.mismatches, testing::UnorderedElementsAre(info.groups, 0, 0));
    EXPECT_TRUE(std::all_of(x.begin(), x.end(),
                            [&](std::uint32_t i) { return even[i] == (i % 2 == 0 ? i : 7); }));
  }
}

TEST_F(GPU_SUITE, ARedundantJobMayNotWriteOnTheCardAndFailsAloneIfItFaults) {
  const cotenant::Kernel raise = client().kernel("raise").with({.redundancy = 2});
  EXPECT_THAT(failure_of(raise(1U, client().buffer_on<std::uint32_t>("gpu0", 64))),
              fails_with(COTENANT_INVALID, "pass an ordinary buffer"));
  const Counts counts = client().buffer<std::uint32_t>(100'001);
  const Future neighbour = raise(300U, counts);
  EXPECT_THAT(failure_of(connect().kernel("fault").with({.redundancy = 2})()),
              fails_with(COTENANT_KERNEL_FAILED, "ILLEGAL_ADDRESS"));
  EXPECT_THAT(neighbour.get().mismatches, Each(0));
  EXPECT_EQ(std::count(counts.begin(), counts.end(), 300U), counts.size());
  expect_healthy();
}

TEST_F(GPU_SUITE, ARestartRestoresUploadedBuffersAndReportsWrittenOnes) {
  const Counts uploaded = client().buffer_on<std::uint32_t>("gpu0", 64);
  const Counts written = client().buffer_on<std::uint32_t>("gpu0", 64);
  std::fill(uploaded.begin(), uploaded.end(), 7);
  uploaded.upload();
  const cotenant::Kernel raise = client().kernel("raise");
  raise(1U, written).get();
  cause_fault();

  raise(1U, uploaded).get();
  uploaded.download();
  EXPECT_THAT(uploaded.span(), Each(8U));
  EXPECT_THAT(failure_of(raise(1U, written)),
              fails_with(COTENANT_DEVICE_LOST, "upload the buffer"));
  EXPECT_EQ(failure_of([&] { written.download(); }).status, COTENANT_DEVICE_LOST);
  written.upload();
  raise(2U, written).get();
  written.download();
  EXPECT_THAT(written.span(), Each(2U));
}

TEST_F(GPU_SUITE, AKilledClientGivesEverythingBack) {
  // By its second answer, the daemon has let go of the client that added the kernels.
  ask("daemon");
  ask("daemon");
  const Footprint before = footprint_of(daemon_pid());
  ChildProcess victim([&] {
    const Client tenant = connect();
    const Counts counts = tenant.buffer_on<std::uint32_t>("cuda", 1U << 22U);
    for (int i = 0; i < 50; ++i) tenant.kernel("raise")(1000U, counts);
    return ::pause();
  });
  ASSERT_TRUE(eventually([&] { return ask("all-jobs").size() == 50; }));
  victim.kill();
  EXPECT_TRUE(shrinks_to(daemon_pid(), before));
  expect_healthy();
}

}  // namespace
}  // namespace ct::test
