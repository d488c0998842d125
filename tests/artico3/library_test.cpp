#include <algorithm>
#include <atomic>
#include <span>
#include <thread>

#include "tests/artico3/fixture.hpp"
#include "tests/artico3/model.hpp"

namespace ct::test {
namespace {

using testing::ElementsAre;

class Artico3Library : public Artico3Test {
 protected:
  void SetUp() override {
    Artico3Test::SetUp();
    become_application("hls", {"--cpu-slots", "2"});
  }

  static std::span<a3data_t> port(const char* kernel, const char* name, a3pdir_t direction,
                                  std::size_t words) {
    return {static_cast<a3data_t*>(artico3_alloc(4 * words, kernel, name, direction)), words};
  }

  static void run(const char* kernel, std::size_t rounds) {
    ASSERT_EQ(artico3_kernel_execute(kernel, rounds, 1), 0);
    ASSERT_EQ(artico3_kernel_wait(kernel), 0);
  }

  // Its output then begins with the constant that the kernel declares first, and the other.
  static std::span<a3data_t> prepare_probe(const char* one, const char* two, std::size_t rounds) {
    EXPECT_EQ(artico3_kernel_create("probe", 64, 4, 0), 0);
    port("probe", one, A3_P_C, 1)[0] = 1;
    port("probe", two, A3_P_C, 1)[0] = 2;
    std::ranges::fill(port("probe", "divisor", A3_P_I, rounds), 1);
    EXPECT_EQ(artico3_load("probe", 0, 0, 0, 0), 0);
    return port("probe", "out", A3_P_O, 4 * rounds);
  }

  // A round then turns its word into `mixed`.
  static std::span<a3data_t> prepare_mixer(std::size_t rounds) {
    EXPECT_EQ(artico3_kernel_create("mixer", 130, 5, 3), 0);
    for (const char* name : {"a", "b", "c"}) port("mixer", name, A3_P_I, 0);
    port("mixer", "out", A3_P_O, 0);
    EXPECT_EQ(artico3_load("mixer", 1, 0, 0, 0), 0);
    return port("mixer", "data", A3_P_IO, rounds);
  }

  static a3data_t mixed(a3data_t word) { return ~(11 * word + 28); }
};

TEST_F(Artico3Library, AgreesWithAModel) {
  for (std::uint64_t seed = 1; seed <= 3; ++seed) compare_with_model({.seed = seed, .steps = 500});
}

TEST_F(Artico3Library, RefusesWhatTheOriginalDoesAndWhatItLeavesUnchecked) {
  a3data_t word = 0;
  EXPECT_EQ(artico3_init(), -EINVAL);
  for (const int result :
       {artico3_load("x", 0, 0, 0, 0), artico3_kernel_release("x"), artico3_free("x", "a"),
        artico3_kernel_execute("x", 1, 1), artico3_kernel_wait("x"), artico3_kernel_reset("x"),
        artico3_kernel_wcfg("x", 0, &word), artico3_kernel_rcfg("x", 0, &word), artico3_unload(16)})
    EXPECT_EQ(result, -ENODEV);
  EXPECT_EQ(artico3_alloc(4, "x", "a", A3_P_I), nullptr);

  const auto out = prepare_probe("a", "b", 2);
  for (const int result :
       {artico3_kernel_create("probe", 64, 4, 0), artico3_kernel_create("x", 65540, 1, 0),
        artico3_kernel_create("x", 64, 0, 0), artico3_kernel_create(nullptr, 64, 1, 0),
        artico3_load("probe", 1, 1, 1, 0), artico3_load("probe", 1, 16, 0, 0),
        artico3_kernel_execute("probe", 2, 0), artico3_kernel_execute("probe", 5, 2),
        artico3_kernel_execute("probe", 1, 1), artico3_kernel_wait("probe"),
        artico3_kernel_wcfg("probe", 0x400, &word), artico3_kernel_rcfg("probe", 0, nullptr)})
    EXPECT_EQ(result, -EINVAL);
  EXPECT_EQ(artico3_load("probe", 16, 0, 0, 0), -ENODEV);
  EXPECT_EQ(artico3_free("probe", "absent"), -ENODEV);
  EXPECT_EQ(artico3_alloc(4, "probe", "a", A3_P_I), nullptr);

  ASSERT_EQ(artico3_kernel_execute("probe", 2, 1), 0);
  EXPECT_EQ(artico3_kernel_execute("probe", 2, 1), -EBUSY);
  ASSERT_EQ(artico3_kernel_rcfg("probe", 0, &word), 0);
  EXPECT_EQ(word, 0xDEADBEEF);
  ASSERT_EQ(artico3_kernel_wait("probe"), 0);
  EXPECT_GT(artico3_hw_get_pmc_cycles(0), 0U);

  for (int i = 2; i <= 15; ++i)
    ASSERT_EQ(artico3_kernel_create(fmt::format("k{}", i).c_str(), 64, 1, 0), 0);
  EXPECT_EQ(artico3_kernel_create("k16", 64, 1, 0), -EBUSY);
  EXPECT_EQ(artico3_load("k2", 0, 0, 0, 0), -ENODEV);
  ASSERT_EQ(artico3_kernel_release("probe"), 0);
  EXPECT_EQ(out[2], 1000U);
  ASSERT_EQ(artico3_kernel_create("mixer", 130, 4, 0), 0);
  EXPECT_EQ(artico3_load("mixer", 0, 0, 0, 0), -EINVAL);  // five ports, in banks of another size
}

TEST_F(Artico3Library, WiresConstantsAsDeclaredUnlessTheNamesAreTheKernels) {
  const auto by_position = prepare_probe("port0", "port1", 1);
  run("probe", 1);
  EXPECT_THAT(by_position, ElementsAre(1, 2, 1000, 1));
  ASSERT_EQ(artico3_kernel_release("probe"), 0);

  const auto by_name = prepare_probe("first", "second", 1);
  run("probe", 1);
  EXPECT_THAT(by_name, ElementsAre(2, 1, 1000, 2));
}

TEST_F(Artico3Library, OutlivesAKernelThatCrashesOnFiller) {
  const auto out = prepare_probe("a", "b", 2);
  for (const std::uint8_t slot : {1, 2}) ASSERT_EQ(artico3_load("probe", slot, 0, 0, 0), 0);
  run("probe", 2);
  // The accelerator that crashed must have kept its constants.
  ASSERT_EQ(artico3_unload(0), 0);
  std::ranges::fill(out, 0);
  run("probe", 2);
  EXPECT_THAT(out, ElementsAre(1, 2, 1000, 1, 1, 2, 1000, 1));
}

TEST_F(Artico3Library, FinishesAnExecutionBeforeItsLastSlotIsTaken) {
  const auto data = prepare_mixer(100'000);
  prepare_probe("a", "b", 1);
  ASSERT_EQ(artico3_kernel_execute("mixer", data.size(), 1), 0);
  ASSERT_EQ(artico3_load("probe", 1, 0, 0, 0), 0);
  EXPECT_THAT(data, testing::Each(mixed(0)));
  EXPECT_EQ(artico3_kernel_wait("mixer"), 0);
}

TEST_F(Artico3Library, ServesThreadsWhileSlotsChangeHands) {
  const auto data = prepare_mixer(20'000);
  const auto out = prepare_probe("a", "b", 4);
  std::atomic<bool> is_done = false;
  std::jthread mixing([&] {
    EXPECT_EQ(artico3_init(), 0);
    for (a3data_t pass = 0; pass < 10; ++pass) {
      for (a3data_t i = 0; i < data.size(); ++i) data[i] = i + pass;
      run("mixer", data.size());
      a3data_t right = 0;
      for (a3data_t i = 0; i < data.size(); ++i) right += data[i] == mixed(i + pass) ? 1 : 0;
      EXPECT_EQ(right, data.size());
    }
    EXPECT_EQ(artico3_exit(), 0);
    is_done = true;
  });
  std::jthread probing([&] {
    while (!is_done) {
      std::ranges::fill(out, 0);
      run("probe", 4);
      EXPECT_THAT(out.last(4), ElementsAre(1, 2, 1000, 1));
    }
  });
  std::array<a3data_t, 16> words{};
  for (int turn = 0; !is_done; ++turn) {
    EXPECT_EQ(artico3_load("mixer", 2 + turn % 3, 0, 0, 1), 0);
    EXPECT_EQ(artico3_kernel_rcfg("mixer", 1, words.data()), 0);
    EXPECT_EQ(artico3_unload(2 + (turn + 1) % 3), 0);
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

}  // namespace
}  // namespace ct::test
