// Graphs on the CPU and a GPU: the fake driver's, or a real card if there is one.
#include <cotenant/graph.hpp>

#include "os/process.hpp"
#include "tests/daemon/gpu_fixture.hpp"

namespace ct::test {
namespace {

using cotenant::Graph;
using std::chrono::milliseconds;
using testing::ElementsAre;
using Values = std::vector<std::uint32_t>;

constexpr std::string_view kGraphSource = R"(
#include <cotenant/kernel.h>
COTENANT_KERNEL(halve, "in u32 x[n<=64], out u32 half[n]") {
  COTENANT_FOR_EACH(i, COTENANT_COUNT(0)) {
    if (COTENANT_ARG(const uint32_t, 0)[i] % 2 != 0) COTENANT_FAIL(9);
    COTENANT_ARG(uint32_t, 1)[i] = COTENANT_ARG(const uint32_t, 0)[i] / 2;
  }
}
COTENANT_KERNEL(sum, "in u32 a[n<=64], in u32 b[n], out u32 both[n]") {
  COTENANT_FOR_EACH(i, COTENANT_COUNT(0)) {
    COTENANT_ARG(uint32_t, 2)[i] = COTENANT_ARG(uint32_t, 0)[i] + COTENANT_ARG(uint32_t, 1)[i];
  }
}
COTENANT_KERNEL(bump, "const u32 amount, inout u32 values[n<=64]") {
  COTENANT_FOR_EACH(i, COTENANT_COUNT(1)) {
    COTENANT_ARG(uint32_t, 1)[i] += *COTENANT_ARG(const uint32_t, 0);
  }
}
)";

#ifdef COTENANT_REAL_GPU
#define GRAPH_SUITE GraphWithRealGpu
#else
#define GRAPH_SUITE GraphWithFakeGpu
#endif

class GRAPH_SUITE : public GpuDaemonTest {
 protected:
  void SetUp() override {
    serve_with_gpu({write("graph.cu", kGraphSource), write("graph.c", kGraphSource)});
  }

  cotenant::Kernel named(const std::string& name, const std::string& device = "") const {
    return client().kernel(name).with({.device = device});
  }

  // x / 4 + x / 2 + 5, with its stages added backwards.
  Graph diamond(const cotenant::GraphOptions& options = {}, const std::string& middle = "") const {
    Graph graph(client(), options);
    graph.output("total")
        .stage(named("sum"), {"raised", "half", "total"})
        .stage(named("bump", middle), {"five", "quarter>raised"})
        .stage(named("halve"), {"half", "quarter"})
        .stage(named("halve"), {"x", "half"})
        .constant("five", 5U)
        .input("x");
    return graph;
  }

  static Values values_of(const Graph::Item& item, std::size_t output = 0) {
    const auto values = item.output<std::uint32_t>(output);
    return {values.begin(), values.end()};
  }
};

TEST_F(GRAPH_SUITE, ItemsOfAnySizeComeOutInOrderAndTheSourceIsHeldBack) {
  for (const char* device : {"", "cpu"}) {
    Graph graph = diamond({.depth = 3, .device = device});
    const auto size_of_item = [](std::uint32_t number) { return number * 7919 % 13 * 1001; };
    std::uint32_t pushed = 0;
    std::uint32_t taken = 0;
    graph.stream(
        [&]() -> std::optional<Values> {
          EXPECT_LT(pushed - taken, 3U);
          if (pushed == 40) return std::nullopt;
          const std::uint32_t number = pushed++;
          return Values(size_of_item(number), 4 * number);
        },
        [&](const Graph::Item& item) {
          EXPECT_EQ(item.number(), taken);
          EXPECT_TRUE(values_of(item) == Values(size_of_item(taken), 3 * taken + 5)) << taken;
          ++taken;
        });
    EXPECT_EQ(taken, 40U);
  }
}

TEST_F(GRAPH_SUITE, ValuesStayOnTheCardUnlessTheHostNeedsThem) {
  const auto homes = [](Graph& graph) {
    graph.push(Values{8, 40});
    EXPECT_THAT(values_of(graph.take()), ElementsAre(11, 35));
    std::vector<std::string> all;
    for (const char* value : {"x", "half", "quarter", "five", "total"})
      all.push_back(graph.home(value));
    return all;
  };
  Graph on_card = diamond();
  EXPECT_THAT(homes(on_card), ElementsAre("", "gpu0", "gpu0", "gpu0", ""));
  Graph by_way_of_the_cpu = diamond({}, "cpu");
  EXPECT_THAT(homes(by_way_of_the_cpu), ElementsAre("", "gpu0", "", "", ""));
  by_way_of_the_cpu.push(Values{4});
  const Graph::Item item = by_way_of_the_cpu.take();
  EXPECT_STREQ(item.stage(0).device, "gpu0");
  EXPECT_STREQ(item.stage(1).device, "cpu");
}

TEST_F(GRAPH_SUITE, AFullGraphRefusesAPushUntilAnItemIsTaken) {
  Graph graph = diamond({.depth = 2});
  for (const std::uint32_t x : {4, 8}) graph.push(x);
  EXPECT_FALSE(graph.has_room());
  EXPECT_THAT(failure_of([&] { graph.push(12U); }), fails_with(COTENANT_LIMIT, "depth"));
  const Graph::Item first = graph.take();
  graph.push(12U);
  EXPECT_THAT(values_of(first), ElementsAre(8));
  EXPECT_THAT(values_of(graph.take()), ElementsAre(11));
  EXPECT_THAT(values_of(graph.take()), ElementsAre(14));
  EXPECT_THAT(failure_of([&] { graph.take(); }), fails_with(COTENANT_INVALID, "no item"));
}

TEST_F(GRAPH_SUITE, AFailedStageFailsItsDependantsWithTheCauseAndNothingElse) {
  Graph graph = diamond();
  graph.stage(named("sum"), {"x", "half", "aside"}).output("aside");
  for (const std::uint32_t x : {6, 8}) graph.push(x);
  const Graph::Item spoilt = graph.take();
  EXPECT_THAT(spoilt.failure().value().what(), testing::StartsWith("stage 2 (halve) failed"));
  const Failure failure = failure_of([&] { values_of(spoilt); });
  EXPECT_THAT(failure, fails_with(COTENANT_KERNEL_FAILED,
                                  "stage 0 (sum) did not run, as stage 2 (halve) failed"));
  EXPECT_THAT(failure.message, testing::HasSubstr("code 9"));
  EXPECT_THAT(values_of(spoilt, 1), ElementsAre(9));
  EXPECT_THAT(values_of(graph.take()), ElementsAre(11));
}

TEST_F(GRAPH_SUITE, WhatDoesNotFitTogetherIsRefusedByName) {
  const auto refusal_of = [&](const std::function<void(Graph&)>& build) {
    Graph graph(client());
    return failure_of([&] {
      build(graph.input("x"));
      graph.check();
    });
  };
  const auto refused = [](const std::string& words) { return fails_with(COTENANT_INVALID, words); };
  const cotenant::Kernel halve = named("halve");
  EXPECT_THAT(
      refusal_of([&](Graph& graph) {
        graph.stage(halve, {"b", "tail"})
            .stage(named("sum"), {"x", "b", "a"})
            .stage(halve, {"a", "b"});
      }),
      refused("cycle: stage 2 (halve) needs 'a' from stage 1 (sum), which needs 'b' from stage 2"));
  EXPECT_THAT(refusal_of([&](Graph& graph) { graph.stage(halve, {"a", "a"}); }), refused("cycle"));
  EXPECT_THAT(refusal_of([&](Graph& graph) {
                graph.stage(halve, {"y", "a"});
              }),
              refused("reads value 'y'"));
  EXPECT_THAT(refusal_of([&](Graph& graph) {
                graph.stage(halve, {"a", "x"});
              }),
              refused("two sources"));
  EXPECT_THAT(refusal_of([&](Graph& graph) {
                graph.stage(halve, {"x", "a"}).stage(named("sort"), {"a", "b"});
              }),
              refused("takes f64, but value 'a' holds u32"));
  EXPECT_THAT(refusal_of([&](Graph& graph) {
                graph.stage(named("bump"), {"x", "x>y"});
              }),
              refused("in place"));
  EXPECT_THAT(refusal_of([&](Graph& graph) {
                graph.constant("c", 1.0F).stage(named("bump"), {"c", "x>y"});
              }),
              refused("'c' holds u32, not f32"));
  EXPECT_THAT(refusal_of([](Graph& /*graph*/) {}), refused("no stage"));

  Graph graph(client());
  graph.input("a").input("b").output("c");
  EXPECT_THAT(failure_of([&] {
                graph.stage(named("sum"), {"a", "c", "b"});
              }),
              refused("two sources"));
  graph.stage(named("sum"), {"a", "b", "c"});
  EXPECT_THAT(failure_of([&] { graph.push(Values(2), Values(3)); }),
              refused("stage 0: kernel 'sum'"));
  EXPECT_THAT(failure_of([&] { graph.push(1.0, 2U); }), refused("'a' holds u32, not f64"));
  EXPECT_THAT(failure_of([&] { graph.input("late"); }), refused("cannot change"));
  graph.push(1U, 2U);
  EXPECT_THAT(values_of(graph.take()), ElementsAre(3));
}

TEST_F(GRAPH_SUITE, ALateItemIsMarkedOrElseDropped) {
  const auto slow_graph = [&](const cotenant::GraphOptions& options) {
    Graph graph(client(), options);
    graph.constant("micros", 2000U).input("counts").output("halves");
    graph.stage(named("slow_count"), {"micros", "counts>counted"})
        .stage(named("halve"), {"counted", "halves"});
    return graph;
  };
  Graph marking = slow_graph({.deadline = milliseconds(1)});
  marking.push(Values(4, 1));
  const Graph::Item late = marking.take();
  EXPECT_TRUE(late.late());
  EXPECT_EQ(values_of(late), Values(4, 1));

  Graph patient = slow_graph({.deadline = std::chrono::hours(1), .drop_late = true});
  patient.push(Values(4, 1));
  EXPECT_FALSE(patient.take().late());

  Graph dropping = slow_graph({.deadline = milliseconds(50), .drop_late = true});
  dropping.push(Values(1'000'000, 1));
  const Graph::Item dropped = dropping.take();
  EXPECT_TRUE(dropped.late());
  EXPECT_THAT(failure_of([&] { values_of(dropped); }),
              fails_with(COTENANT_CANCELLED, "dropped at its deadline"));

  std::optional<Graph> abandoned = slow_graph({.deadline = std::chrono::hours(1)});
  abandoned->push(Values(1'000'000, 1));
  EXPECT_FALSE(abandoned->take_for(milliseconds(1)));
  EXPECT_TRUE(eventually(
      [&] { return ask("jobs").dump().find("\"deadline_s\":359") != std::string::npos; }));
  abandoned.reset();
  expect_healthy();
}

#ifndef COTENANT_REAL_GPU
TEST_F(GRAPH_SUITE, ItGoesOnAfterItsDaemonHasBeenReplaced) {
  Graph graph = diamond();
  graph.push(8U);
  EXPECT_THAT(values_of(graph.take()), ElementsAre(11));
  kill_daemon();
  start_daemon({}, {"COTENANT_CUDA_DRIVER=" COTENANT_FAKE_CUDA_LIBRARY});
  graph.push(8U);
  EXPECT_EQ(graph.take().failure().value().status(), COTENANT_DEVICE_LOST);
  graph.push(8U);
  EXPECT_THAT(values_of(graph.take()), ElementsAre(11));
}

// Sobel's line is two pixels wide around a square of 32, and Canny's one around a square of 128.
TEST_F(GRAPH_SUITE, TheExampleFindsTheSquaresEdges) {
  const auto output = os::run({.argv = {beside_tests("example_edges")},
                               .environment = {"COTENANT_SOCKET=" + path("socket")}});
  EXPECT_THAT(
      output.value().text,
      testing::ContainsRegex("Sobel, frame 2: 2[56][0-9] edge.*Canny, frame 2: 5[01][0-9] edge"));
}
#endif

}  // namespace
}  // namespace ct::test
