// Loads are skipped or made ahead where that is safe, and a job survives losing its slot's design.
#include <thread>

#include "tests/conformance/fpga/harness.hpp"

namespace ct::conformance {
namespace {

void await_prefetches(Device& device, std::uint64_t count) {
  for (int waited_ms = 0; total(device, "prefetched_loads") < count; ++waited_ms) {
    ASSERT_LT(waited_ms, 60'000);
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

}  // namespace

TEST_P(FpgaConformance, ADesignStaysResidentOnlyForItsOwnKernel) {
  const Arg places = zeros(16);
  const Work mine = make_work(load("locate"), {places});
  const Work theirs = make_work(load("locate"), {places});
  for (const Work* work : {&mine, &mine, &mine, &theirs, &mine}) run(*work);
  EXPECT_EQ(count("loads", 0), 3U);
  EXPECT_EQ(count("skipped_loads", 0), 2U);
  EXPECT_EQ(count("runs", 0), 5U);
  EXPECT_GT(count("cycles", 0), 0U);
  EXPECT_EQ(count("loads", 1), 0U);
  EXPECT_THAT(must(device().answer("status", {})), testing::Not(testing::HasSubstr("locate")));
}

TEST_P(FpgaConformance, OnlyAFreeSlotIsPrefetched) {
  LoadedKernel& twice = load("twice");
  device().prefetch(twice, 1, false);
  device().prefetch(twice, kMaxSlots, true);
  device().prefetch(twice, 0, true);
  await_prefetches(device(), 1);
  const Arg y = zeros(4);
  run(make_work(twice, {holding(Words{21}), y}));
  EXPECT_EQ(y.read<std::uint32_t>(), Words{42});
  EXPECT_EQ(total(device(), "loads"), 1U);
  EXPECT_EQ(count("skipped_loads", 0), 1U);
}

TEST_P(FpgaConformance, ALateHintBetweenChunksCostsOnlyLoads) {
  const Arg seen = zeros(2 * 3 * sizeof(std::uint32_t));
  const Work tally = make_work(load("tally"), {seen});
  const auto slot = open(0);
  must(slot->bind(tally));
  for (std::uint64_t group = 0; group < 2; ++group) {
    device().prefetch(load("twice"), 0, true);
    await_prefetches(device(), group + 1);
    must(slot->start({group, 1}));
    must(slot->reap());
  }
  EXPECT_EQ(seen.read<std::uint32_t>(), (Words{1, 1, 0, 1, 2, 0}));
  EXPECT_EQ(count("loads", 0), 5U);
}

TEST_P(FpgaConformance, ASlotThatIsTestedIsLoadedAgain) {
  const Work work = make_work(load("locate"), {zeros(16)});
  run(work);
  ask("test 0");
  run(work);
  EXPECT_EQ(count("skipped_loads", 0), 0U);
}

TEST_P(FpgaConformance, BadRequestsAreExplained) {
  const auto refusal = [&](std::string_view request) {
    const Error error = error_of(device().answer(request, {}));
    EXPECT_EQ(error.status, COTENANT_INVALID) << request;
    return error.message;
  };
  using testing::HasSubstr;
  EXPECT_THAT(refusal("dance"), HasSubstr("dance"));
  EXPECT_THAT(refusal("fault melt 0"), HasSubstr("upset SLOT WORD BITS"));
  EXPECT_THAT(refusal("fault hang 99"), HasSubstr("no FPGA slot 99"));
  EXPECT_THAT(refusal("fault hang -1"), HasSubstr("the slot"));
  EXPECT_THAT(refusal("fault hang 0 1"), HasSubstr("more than"));
  EXPECT_THAT(refusal("fault upset 0 1"), HasSubstr("the bits"));
  EXPECT_THAT(refusal("fault upset 0 16384 1"), HasSubstr("16383"));
  EXPECT_THAT(refusal("fault upset 0 1 0x100000000"), HasSubstr("32 bits"));
  EXPECT_THAT(refusal("test"), HasSubstr("the slot"));
  EXPECT_THAT(must(device().answer(" fault  Upset\t0 0X10 255\r\n", {})),
              HasSubstr("0xff of word 16"));
  EXPECT_EQ(error_of(device().open(device().info().slots)).status, COTENANT_INVALID);
}

}  // namespace ct::conformance
