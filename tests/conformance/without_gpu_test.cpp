// The suite on what every machine has: its CPU, and the fake CUDA driver.
#include <cstdlib>

#include "device/cpu/cpu.hpp"
#include "device/cuda/cuda.hpp"
#include "tests/conformance/harness.hpp"
#include "tests/fake_cuda/image.hpp"

namespace ct::conformance {
namespace {

using testing::HasSubstr;

Result<std::unique_ptr<Device>> open_cpu(std::uint32_t slots) {
  CT_ASSIGN(const cpu::Topology topology, cpu::discover());
  return cpu::open_device(topology.place(slots));
}

Result<std::unique_ptr<Device>> open_fake(std::uint32_t slots, const char* lacks) {
  ::setenv("COTENANT_CUDA_DRIVER", COTENANT_FAKE_CUDA_LIBRARY, 1);
  ::setenv("COTENANT_FAKE_CUDA_LACKS", lacks, 1);
  return cuda::open_device(0, slots);
}

Result<std::string> shared_object(std::string_view /*kernel*/) {
  return std::string(conformance_shared_object());
}
Result<std::string> fake_image(std::string_view /*kernel*/) {
  return fake_cuda::image_of(conformance_shared_object());
}

const Target kCpu{"cpu", open_cpu, shared_object, DeviceKind::cpu};
const Target kFake{"fake_cuda", [](std::uint32_t slots) { return open_fake(slots, ""); },
                   fake_image, DeviceKind::cpu};
const Target kOldFake{
    "fake_cuda_unsplit_unpinned",
    [](std::uint32_t slots) { return open_fake(slots, "green-contexts host-register"); },
    fake_image, DeviceKind::cpu};

INSTANTIATE_TEST_SUITE_P(On, Conformance, testing::Values(kCpu, kFake, kOldFake),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(On, GpuConformance, testing::Values(kFake),
                         testing::PrintToStringParamName());

TEST(FakeCuda, SaysThatItIsFake) {
  EXPECT_THAT(must(open_fake(0, ""))->info().model, HasSubstr("Fake"));
}

TEST(FakeCuda, SplitsIntoTheLargestEqualParts) {
  const auto describe = [](std::uint32_t slots) {
    const DeviceInfo info = must(open_fake(slots, ""))->info();
    return fmt::format("{} of {}", info.slots, info.slot_description);
  };
  EXPECT_EQ(describe(0), "4 of 8 SMs in a green context");
  EXPECT_EQ(describe(1), "1 of the whole card, 32 SMs");
  EXPECT_EQ(describe(3), "3 of 10 SMs in a green context");
  EXPECT_EQ(describe(16), "16 of 2 SMs in a green context");
}

TEST(FakeCuda, ADriverWithoutGreenContextsGivesOneSlotAndSaysWhy) {
  const DeviceInfo info = must(open_fake(4, "green-contexts"))->info();
  EXPECT_EQ(info.slots, 1U);
  EXPECT_THAT(info.slot_description, HasSubstr("no green contexts"));
}

TEST(FakeCuda, CompilesSourceIntoAnImageThatLoads) {
  const auto device = must(open_fake(1, ""));
  const std::string image = must(cuda::compile_to_ptx(conformance_source(), "kernels.cu", 0));
  EXPECT_EQ(must(device->load({"twice", image}))->declaration().name, "twice");
  const Error error = error_of(cuda::compile_to_ptx("int x = undeclared;", "bad.cu", 0));
  EXPECT_EQ(error.status, COTENANT_INVALID);
  EXPECT_THAT(error.message, testing::AllOf(HasSubstr("bad.cu"), HasSubstr("undeclared")));
}

TEST(CudaDriver, AMissingDriverOrCardIsExplained) {
  ::setenv("COTENANT_CUDA_DRIVER", "/nonexistent/libcuda.so", 1);
  EXPECT_THAT(error_of(cuda::count_devices()).message, HasSubstr("no NVIDIA driver"));
  ::setenv("COTENANT_CUDA_DRIVER", "libm.so.6", 1);
  EXPECT_EQ(error_of(cuda::count_devices()).status, COTENANT_VERSION);
  ::setenv("COTENANT_CUDA_DRIVER", COTENANT_FAKE_CUDA_LIBRARY, 1);
  EXPECT_EQ(must(cuda::count_devices()), 1);
  EXPECT_THAT(error_of(cuda::open_device(1, 0)).message, HasSubstr("no GPU 1"));
}

}  // namespace
}  // namespace ct::conformance
