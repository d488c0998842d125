// Several variants of one kernel: how they are kept, and which a job gets.
#include "tests/daemon/fixture.hpp"
#include "tests/fake_cuda/image.hpp"

namespace ct::test {
namespace {

using testing::HasSubstr;

class Variants : public DaemonTest {
 protected:
  // It adds `mark` to each count, and sleeps for each group.
  void add_variant(const std::string& label, int mark, int micros) const {
    const std::string source = fmt::format(R"(
      #include <cotenant/kernel.h>
      #include <unistd.h>
      COTENANT_KERNEL(mark, "inout u32 count") {{
        *COTENANT_ARG(uint32_t, 0) += {};
        if ({} != 0) usleep({});
      }})",
                                           mark, micros, micros);
    succeed({"kernel", "add", write("mark.c", source), "--variant", label});
  }

  std::uint32_t mark_of(const std::string& name) const {
    const auto count = client().buffer<std::uint32_t>(1);
    client().kernel(name)(count).get();
    return count[0];
  }

  std::vector<std::string> labels_of(int jobs, std::size_t groups) const {
    std::vector<std::string> labels;
    const cotenant::Kernel kernel = client().kernel("mark");
    const auto counts = client().buffer<std::uint32_t>(groups);
    for (int job = 1; job <= jobs; ++job) {
      labels.emplace_back(kernel(counts).get().variant);
      EXPECT_EQ(std::count(counts.begin(), counts.end(), job), groups);
    }
    return labels;
  }
};

TEST_F(Variants, AreNamedReplacedAndRemovedByLabelAndOutlastTheDaemon) {
  add_variant("", 1, 0);
  add_variant("b", 2, 0);
  add_variant("c", 3, 0);
  add_variant("b", 4, 0);
  kill_daemon();
  start_daemon({"--no-gpu"});
  EXPECT_THAT(succeed({"kernel", "list"}), HasSubstr("cpu, cpu:b, cpu:c"));
  EXPECT_THAT((std::array{mark_of("mark:"), mark_of("mark:b"), mark_of("mark:c")}),
              testing::ElementsAre(1, 4, 3));
  EXPECT_THAT(cotenant({"kernel", "test", "mark"}).out, HasSubstr("cpu (b)  FAILED"));
  succeed({"kernel", "remove", "mark:", "mark:b"});
  EXPECT_EQ(mark_of("mark"), 3U);
  EXPECT_THAT(failure_of([&] { mark_of("mark:b"); }),
              fails_with(COTENANT_NOT_FOUND, "no variant 'b'"));
  EXPECT_THAT(refusal({"kernel", "add", path("mark.c"), "--variant", "../up"}),
              HasSubstr("no label"));
  const std::string other =
      write("other.c", "#include <cotenant/kernel.h>\nCOTENANT_KERNEL(mark, \"\") {}");
  EXPECT_THAT(refusal({"kernel", "add", other, "--variant", "d"}), HasSubstr("make them agree"));
  succeed({"kernel", "remove", "mark"});
  EXPECT_THAT(succeed({"kernel", "list"}), testing::Not(HasSubstr("cpu:c")));
}

TEST_F(Variants, ThePlannerSettlesOnTheQuickOneAndOtherPoliciesKeepTheFirst) {
  add_variant("a_slow", 1, 20'000);
  add_variant("quick", 1, 0);
  const std::vector<std::string> labels = labels_of(20, 4);
  EXPECT_EQ(labels.front(), "a_slow");
  EXPECT_GE(std::ranges::count(labels, "quick"), 16);
  EXPECT_EQ(json_of({"ps", "--all", "--json"}).front()["variant"], "a_slow");
  succeed({"policy", "serial"});
  EXPECT_THAT(labels_of(3, 4), testing::Each("a_slow"));
}

// All of it on the slow variant would take a quarter of an hour.
TEST_F(Variants, ATrialThatGoesBadlyMovesOnAndRunsEachGroupOnce) {
  add_variant("quick", 1, 0);
  add_variant("slow", 1, 20'000);
  const auto counts = client().buffer<std::uint32_t>(100'000);
  const cotenant::Kernel kernel = client().kernel("mark");
  kernel(counts).get();
  const cotenant_job_info tried = kernel(counts).get();
  EXPECT_STREQ(tried.variant, "quick");
  EXPECT_GE(tried.busy_ns, 20'000'000);
  EXPECT_EQ(std::count(counts.begin(), counts.end(), 2U), counts.size());
  expect_healthy();
}

// The card's variant asks for more scratch than the card has.
TEST_F(Variants, OneThatDoesNotFitItsDeviceLeavesTheJobToAnother) {
  add_variant("", 1, 0);
  const std::string driver = "COTENANT_CUDA_DRIVER=" COTENANT_FAKE_CUDA_LIBRARY;
  finish_daemon();
  start_daemon({}, {driver});
  const std::string greedy = write("greedy.cu", R"(#include <cotenant/kernel.h>
      COTENANT_KERNEL(mark, "inout u32 count, scratch u64 all[68719476736]") {})");
  ASSERT_EQ(start({"kernel", "add", greedy}, {driver}).finish().exit_code, 0);
  const Client later = connect();
  const auto count = later.buffer<std::uint32_t>(1);
  EXPECT_STREQ(later.kernel("mark")(count).get().device, "cpu");
  EXPECT_EQ(count[0], 1U);
  EXPECT_THAT(failure_of(later.kernel("mark").with({.device = "gpu"})(count)),
              fails_with(COTENANT_LIMIT, "512"));
}

}  // namespace
}  // namespace ct::test
