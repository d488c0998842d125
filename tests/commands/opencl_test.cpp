// A daemon with PoCL's device.
#include <cotenant/graph.hpp>

#include "device/opencl/image.hpp"
#include "device/opencl/opencl.hpp"
#include "tests/support/command.hpp"

namespace ct::test {
namespace {

using testing::HasSubstr;

class OpenClDaemon : public CommandTest {
 protected:
  void SetUp() override {
    start_daemon({"--no-gpu", "--opencl-device", "portable", "--opencl-slots", "2"});
    succeed({"kernel", "new", "twice", "-o", path("twice.cl")});
  }

  void expect_doubling() const {
    const cotenant::Client client({.socket = path("socket")});
    auto graph =
        cotenant::Graph::pipeline(client, {client.kernel("twice"), client.kernel("twice")});
    EXPECT_EQ(graph.home("value_1"), "opencl0");
    graph.push(std::vector<float>(100'001, 1.5F));
    EXPECT_EQ(std::ranges::count(graph.take().output<float>(), 6.0F), 100'001);
  }
};

TEST_F(OpenClDaemon, ListsItAndRunsTheBuiltInKernelsThere) {
  const Json device = json_of({"devices", "--json"}).at(0);
  EXPECT_EQ(device["name"], "opencl0");
  EXPECT_EQ(device["kind"], "opencl");
  EXPECT_EQ(device["slots"], 2);
  EXPECT_THAT(succeed({"kernel", "test", "spmv"}), testing::ContainsRegex("opencl0 +passed"));
  EXPECT_THAT(refusal({"call", "sort", "--on", "opencl", "--in", "values=2,1", "--out",
                       "sorted=" + path("a.npy")}),
              HasSubstr("no variant for opencl0"));
  EXPECT_THAT(cotenant({"doctor"}).out, HasSubstr("--opencl"));
}

TEST_F(OpenClDaemon, TakesTheTemplateAsSourceAndKeepsItThroughABadOneAndARestart) {
  succeed({"kernel", "add", path("twice.cl")});
  const std::string bad =
      write("bad.cl", "COTENANT_KERNEL(twice, \"in f32 x[n<=4096], out f32 y[n]\") { nonesuch; }");
  EXPECT_THAT(refusal({"kernel", "add", bad}),
              testing::AllOf(HasSubstr("bad.cl"), HasSubstr("nonesuch")));
  finish_daemon();
  start_daemon(
      {"--config", write("config.yaml", "opencl: true\nopencl_device: portable\ngpus: false")});
  expect_doubling();
  EXPECT_THAT(succeed({"kernel", "test", path("twice.cl"), write("twice.c", read("twice.cl"))}),
              testing::ContainsRegex("opencl0 +passed .* as cpu"));
}

TEST_F(OpenClDaemon, TakesAVendorsBinary) {
  const std::string binary =
      opencl::compile(opencl::make_image(read("twice.cl")).value(), "portable").value();
  const std::string declared =
      write("declared.cl", "COTENANT_KERNEL(twice, \"in f32 x[n<=4096], out f32 y[n]\");");
  succeed({"kernel", "add", declared, "--binary", write("twice.bin", binary)});
  expect_doubling();
  EXPECT_THAT(refusal({"kernel", "add", write("a.c", ""), "--binary", path("twice.bin")}),
              HasSubstr("one OpenCL source"));
}

TEST_F(OpenClDaemon, AKernelThatCrashesItsWorkerFailsAlone) {
  succeed(
      {"kernel", "add", path("twice.cl"),
       write("wild.cl",
             "COTENANT_KERNEL(wild, \"out u8 y\") { COTENANT_ARG(uint8_t, 0)[1L << 46] = 1; }")});
  const cotenant::Client client({.socket = path("socket")});
  EXPECT_THROW(client.kernel("wild")(client.buffer<std::uint8_t>(1)).get(), cotenant::Error);
  expect_doubling();
}

TEST_F(OpenClDaemon, OneThatIsAskedForAndMissingStopsTheStart) {
  finish_daemon();
  EXPECT_THAT(refusal({"serve", "--state", path("other"), "--opencl-device", "nonesuch"}),
              HasSubstr("no OpenCL device has 'nonesuch'"));
}

}  // namespace
}  // namespace ct::test
