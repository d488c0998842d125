// Farms on the CPU and a GPU: the fake driver's, or a real card if there is one.
#include <cotenant/farm.hpp>
#include <set>

#include "tests/daemon/gpu_fixture.hpp"

namespace ct::test {
namespace {

using cotenant::Farm;
using cotenant::FarmShare;
using testing::Each;
using testing::Field;
using Words = std::vector<std::uint32_t>;

constexpr std::string_view kFarmSource = R"(
#include <cotenant/kernel.h>
COTENANT_KERNEL(locate, "in u32 x[n<=100], out u32 facts[n][3]") {
  COTENANT_FOR_EACH(i, COTENANT_COUNT(0)) {
    uint32_t* facts = COTENANT_ARG(uint32_t, 1) + 3 * i;
    facts[0] = COTENANT_ARG(const uint32_t, 0)[i];
    facts[1] = (uint32_t)group->index;
    facts[2] = (uint32_t)group->groups;
  }
}
COTENANT_KERNEL(bump, "const u32 amount, inout u32 values[n<=64]") {
  COTENANT_FOR_EACH(i, COTENANT_COUNT(1)) {
    COTENANT_ARG(uint32_t, 1)[i] += *COTENANT_ARG(const uint32_t, 0);
  }
}
COTENANT_KERNEL(halve, "in u32 x[n<=64], out u32 half[n]") {
  COTENANT_FOR_EACH(i, COTENANT_COUNT(0)) {
    if (COTENANT_ARG(const uint32_t, 0)[i] % 2 != 0) COTENANT_FAIL(9);
    COTENANT_ARG(uint32_t, 1)[i] = COTENANT_ARG(const uint32_t, 0)[i] / 2;
  }
}
)";

// The suite's name says what it ran on.
#ifdef COTENANT_REAL_GPU
#define FARM_SUITE FarmWithRealGpu
#else
#define FARM_SUITE FarmWithFakeGpu
#endif

class FARM_SUITE : public GpuDaemonTest {
 protected:
  void SetUp() override {
    serve_with_gpu({write("farm.cu", kFarmSource), write("farm.c", kFarmSource)});
  }
};

Words counting(std::size_t size, std::uint32_t step = 1) {
  Words words(size);
  for (std::uint32_t i = 0; i < size; ++i) words[i] = i * step;
  return words;
}

TEST_F(FARM_SUITE, GivesWhatOneJobWouldAtAnyLength) {
  for (const std::uint32_t size : {0, 1, 99, 100, 101, 1234, 700'001}) {
    Farm farm(client().kernel("locate"));
    const Words facts = farm.map<std::uint32_t>(counting(size));
    const std::uint32_t groups = (size + 99) / 100;
    Words expected;
    for (std::uint32_t i = 0; i < size; ++i) expected.insert(expected.end(), {i, i / 100, groups});
    EXPECT_TRUE(facts == expected) << size;
    ASSERT_EQ(farm.shares().size(), 2U);
    EXPECT_EQ(farm.shares()[0].groups + farm.shares()[1].groups, groups);
  }
}

TEST_F(FARM_SUITE, UsesBothDevicesAndChangesEachElementOnce) {
  Farm farm(client().kernel("bump"));
  Words ordinary(300'001, 1);
  const Counts shared = client().buffer<std::uint32_t>(300'001);
  farm.run(2U, ordinary);
  farm.run(3U, shared);
  EXPECT_EQ(std::ranges::count(ordinary, 3U), ordinary.size());
  EXPECT_EQ(std::ranges::count(shared, 3U), shared.size());
  std::set<std::string> devices;
  for (const Json& job : ask("all-jobs")) devices.insert(job["device"].get<std::string>());
  EXPECT_THAT(devices, testing::ElementsAre("cpu", "gpu0"));
}

TEST_F(FARM_SUITE, KeepsToTheDevicesNamed) {
  for (const std::string name : {"cpu", "gpu0"}) {
    Farm farm(client().kernel("halve"), {.devices = name});
    EXPECT_EQ(farm.map<std::uint32_t>(counting(6400, 2)), counting(6400));
    EXPECT_THAT(farm.shares(),
                testing::ElementsAre(testing::FieldsAre(name, 100, testing::Gt(0), "")));
  }
  EXPECT_THAT(failure_of([&] { Farm(client().kernel("add"), {.devices = "cpu, gpu"}); }),
              fails_with(COTENANT_NOT_FOUND, "no variant for gpu"));
  EXPECT_THAT(failure_of([&] { Farm(client().kernel("add"), {.devices = "tpu"}); }),
              fails_with(COTENANT_NOT_FOUND, "tpu"));
}

TEST_F(FARM_SUITE, StreamsAndReducesInOrder) {
  Farm farm(client().kernel("halve"));
  std::uint32_t made = 0;
  std::uint32_t taken = 0;
  const auto size_of = [](std::uint32_t batch) { return batch * 7919 % 5000; };
  const auto source = [&]() -> std::optional<Words> {
    if (made == 400) return std::nullopt;
    return counting(size_of(made++), 2);
  };
  farm.stream<std::uint32_t>(
      source, [&](const Words& halves) { EXPECT_TRUE(halves == counting(size_of(taken++))); });
  EXPECT_EQ(taken, 400U);

  const auto mix = [](std::uint64_t total, std::uint32_t next) { return total * 31 + next; };
  const Words all = counting(50'000);
  EXPECT_EQ(farm.reduce<std::uint32_t>(std::uint64_t{0}, mix, counting(all.size(), 2)),
            std::accumulate(all.begin(), all.end(), std::uint64_t{0}, mix));
}

TEST_F(FARM_SUITE, AFailedKernelFailsItsBatchAndTheFarmGoesOn) {
  Farm farm(client().kernel("halve"));
  Words odd = counting(100'000, 2);
  ++odd[77'777];
  EXPECT_THAT(failure_of([&] { farm.map<std::uint32_t>(odd); }),
              fails_with(COTENANT_KERNEL_FAILED, "in groups"));
  EXPECT_THAT(failure_of([&] {
                farm.stream<std::uint32_t>([&] { return std::optional(odd); },
                                           [](const Words&) { ADD_FAILURE(); });
              }),
              fails_with(COTENANT_KERNEL_FAILED, "in groups"));
  EXPECT_EQ(farm.map<std::uint32_t>(counting(1000, 2)), counting(1000));
  expect_healthy();
}

TEST_F(FARM_SUITE, TakesBackWhatADeviceDoesNotStart) {
  succeed({"drain", "gpu0"});
  Farm farm(client().kernel("bump"));
  const Counts counts = client().buffer<std::uint32_t>(100'000);
  farm.run(1U, counts);
  EXPECT_EQ(std::ranges::count(counts, 1U), counts.size());
  EXPECT_THAT(farm.shares()[0], Field(&FarmShare::groups, 0));
}

TEST_F(FARM_SUITE, RefusesWrongArgumentsByName) {
  Farm farm(client().kernel("bump"));
  Words words(10);
  std::vector<float> floats(10);
  const Counts resident = client().buffer_on<std::uint32_t>("gpu0", 10);
  EXPECT_THAT(failure_of([&] { farm.run(1U, floats); }),
              fails_with(COTENANT_INVALID, "'values' holds f32"));
  EXPECT_THAT(failure_of([&] { farm.run(1U, std::as_const(words)); }),
              fails_with(COTENANT_INVALID, "'values' is written"));
  EXPECT_THAT(failure_of([&] { farm.run(words, words); }), fails_with(COTENANT_INVALID, "amount"));
  EXPECT_THAT(failure_of([&] { farm.run(1U); }), fails_with(COTENANT_INVALID, "bump"));
  EXPECT_THAT(failure_of([&] { farm.map<std::uint32_t>(1U); }),
              fails_with(COTENANT_INVALID, "Farm::run"));
  EXPECT_THAT(failure_of([&] { farm.run(1U, resident); }),
              fails_with(COTENANT_INVALID, "stays on one device"));
  EXPECT_THAT(words, Each(0U));
}

}  // namespace
}  // namespace ct::test
