// The suite on PoCL: split into sub-devices, as queues on the whole, and from its own binaries.
#include "device/opencl/opencl.hpp"

#include <cstdlib>

#include "device/opencl/image.hpp"
#include "tests/conformance/harness.hpp"

namespace ct::conformance {
namespace {

using testing::HasSubstr;

constexpr const char* kPocl = "Portable Computing Language";

// Otherwise a small machine would have fewer compute units than the suite has slots.
const bool kHasUnits = ::setenv("POCL_MAX_PTHREAD_COUNT", "3", 1) == 0;

Result<std::string> source_image(std::string_view /*kernel*/) {
  return opencl::make_image(conformance_source());
}

// With all of the suite's kernels, PoCL would take seconds to make a binary.
Result<std::string> binary_image(std::string_view name) {
  const std::string_view all = conformance_source();
  const std::size_t first = all.rfind("\n\n", all.find(fmt::format("({}", name)));
  const std::size_t end = all.find("\n\n", all.find(fmt::format("({},", name)));
  const std::string_view source = all.substr(first, end - first);
  CT_ASSIGN(const std::string image, opencl::make_image(source));
  CT_ASSIGN(const std::string binary, opencl::compile(image, kPocl));
  return opencl::make_image(source, binary);
}

Target on_pocl(std::string name, std::uint32_t fewest_slots,
               Result<std::string> (*code)(std::string_view)) {
  return {.name = std::move(name),
          .open = [](std::uint32_t slots) { return opencl::open_device(kPocl, 0, slots); },
          .code = code,
          .variants = DeviceKind::opencl,
          .can = {.fewest_slots = fewest_slots,
                  .builtins = {"empty", "spin", "vadd", "matmul", "sgemm", "binomial", "fdtd",
                               "spmv"}}};
}

INSTANTIATE_TEST_SUITE_P(On, Conformance,
                         testing::Values(on_pocl("pocl_sub_devices", 1, source_image),
                                         on_pocl("pocl_queues", kSlots + 1, source_image)),
                         testing::PrintToStringParamName());
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(GpuConformance);

class OpenCl : public Conformance {};
INSTANTIATE_TEST_SUITE_P(On, OpenCl, testing::Values(on_pocl("pocl_binaries", 1, binary_image)),
                         testing::PrintToStringParamName());

TEST_P(OpenCl, ABinaryRunsOnEverySlotWithoutItsSource) {
  EXPECT_THAT(must(binary_image("twice")), testing::Not(HasSubstr("2 * x[i]")));
  const Arg y = zeros(9000 * sizeof(std::uint32_t));
  run(make_work(load("twice"), {holding(Words(9000, 21)), y}), kSlots, 1);
  EXPECT_EQ(y.read<std::uint32_t>(), Words(9000, 42));
}

TEST_P(OpenCl, AnotherVendorsBinaryIsRefused) {
  const std::string image =
      must(opencl::make_image("COTENANT_KERNEL(a, \"\") {}", std::string(99, 'x')));
  const Error error = error_of(device().load({"a", image}));
  EXPECT_EQ(error.status, COTENANT_KERNEL_FAILED);
  EXPECT_THAT(error.message, HasSubstr("another device"));
}

TEST_P(OpenCl, AResidentBufferChangesOnTheHostOnlyWhenDownloaded) {
  const Arg y = zeros(sizeof(std::uint32_t), Residence::device);
  run(make_work(load("twice"), {holding(Words{21}), y}));
  EXPECT_EQ(y.read<std::uint32_t>(), Words{0});
  must(y.memory->download());
  EXPECT_EQ(y.read<std::uint32_t>(), Words{42});
}

TEST_P(OpenCl, ScratchBeyondTheDeviceFailsOnlyItsJob) {
  const auto image = opencl::make_image("COTENANT_KERNEL(a, \"scratch u64 all[68719476736]\") {}");
  const Work greedy = make_work(load_code({"a", must(image)}), {});
  const Work modest = make_work(load_builtin("empty"), {});
  on_slots(1, [&](Slot& slot, SlotIndex) {
    const Error error = error_of(drive(slot, greedy));
    EXPECT_EQ(error.status, COTENANT_LIMIT);
    EXPECT_THAT(error.message, HasSubstr("scratch 'all' needs 512"));
    must(drive(slot, modest));
  });
}

TEST(OpenClSlots, AreSubDevicesWhereThereAreEnoughComputeUnits) {
  ASSERT_TRUE(kHasUnits);
  const auto describe = [](std::uint32_t slots) {
    const DeviceInfo info = must(opencl::open_device(kPocl, 0, slots))->info();
    return fmt::format("{} of {}", info.slots, info.slot_description);
  };
  EXPECT_EQ(describe(0), "3 of 1 compute unit in a sub-device");
  EXPECT_EQ(describe(2), "2 of 1 compute unit in a sub-device");
  EXPECT_EQ(describe(1), "1 of a queue on all 3 compute units");
  EXPECT_EQ(describe(5), "5 of a queue on all 3 compute units");
  EXPECT_THAT(error_of(opencl::open_device("nonesuch", 0, 0)).message, HasSubstr(kPocl));
}

TEST(OpenClSources, ThatDoNotCompileComeBackWithTheLineAndTheCause) {
  const std::string source =
      "#include <cotenant/kernel.h>\r\nCOTENANT_KERNEL(a, \"\") {\r\n nonesuch; }";
  EXPECT_THAT(error_of(opencl::compile(must(opencl::make_image(source)), kPocl)).message,
              testing::ContainsRegex("kernel.cl:3:.*nonesuch"));
}

TEST(OpenClSources, DeclareWhatIsOutsideCommentsAndDirectives) {
  const auto declarations = must(find_declarations(must(opencl::make_image(R"(
    // COTENANT_KERNEL(line, "")
    /* COTENANT_KERNEL(block, "") */
    #define MINE(name) \
      COTENANT_KERNEL(name, "")
    constant char quote = '"', text[] = "COTENANT_KERNEL(\"";
    COTENANT_KERNEL_GRID ( real , 3, 64, "in f32 x[4], " // the input
                                         "out f32 y") {}
  )"))));
  ASSERT_EQ(declarations.size(), 1U);
  EXPECT_EQ(declarations[0].blocks, 3U);
  EXPECT_EQ(to_string(declarations[0].signature), "in f32 x[4], out f32 y");
  EXPECT_THAT(error_of(opencl::make_image("COTENANT_KERNEL(a, LIST) {}")).message,
              HasSubstr("literals"));
  EXPECT_THAT(error_of(opencl::make_image("kernel void a() {}")).message,
              HasSubstr("declares no kernel"));
}

TEST(OpenClSources, MayEndTheirLinesInAnyWay) {
  for (const std::string_view end : {"\n", "\r\n", "\r"}) {
    const auto image = opencl::make_image(fmt::format(
        "// A{0}#define B \\{0}COTENANT_KERNEL(b, \"\"){0}COTENANT_KERNEL(c, \"\") {{}}", end));
    const auto declarations = must(find_declarations(must(image)));
    ASSERT_EQ(declarations.size(), 1U);
    EXPECT_EQ(declarations[0].name, "c");
    const auto broken = opencl::make_image(fmt::format(
        "#include <cotenant/kernel.h>{0}COTENANT_KERNEL(c, \"\") {{ undeclared; }}", end));
    EXPECT_THAT(error_of(opencl::compile(must(broken), kPocl)).message, HasSubstr("kernel.cl:2"));
  }
}

TEST(OpenClImages, OfVersionOneOpenAndLaterOnesAreRefused) {
  const std::string rest = " source\ncotenant-kernel/1 a 1x256 ()\n\nCOTENANT_KERNEL(a, \"\") {}";
  const auto device = must(opencl::open_device(kPocl, 0, 1));
  EXPECT_EQ(must(device->load({"a", "cotenant-opencl/1" + rest}))->declaration().name, "a");
  EXPECT_EQ(error_of(device->load({"a", "cotenant-opencl/2" + rest})).status, COTENANT_VERSION);
}

}  // namespace
}  // namespace ct::conformance
