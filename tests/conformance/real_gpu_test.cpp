// The suite on the first real GPU, and what only a real one can show.
#include <algorithm>

#include "device/cuda/cuda.hpp"
#include "os/file.hpp"
#include "tests/conformance/harness.hpp"

namespace ct::conformance {
namespace {

std::string why_missing() {
  if (!os::environment("COTENANT_CUDA_DRIVER").empty()) return "COTENANT_CUDA_DRIVER is set";
  if (const auto count = cuda::count_devices(); !count) return count.error().message;
  if (const auto compiler = cuda::find_compiler(); !compiler) return compiler.error().message;
  return "";
}

Result<std::string> compile_kernels(std::string_view /*kernel*/) {
  static const auto ptx = cuda::compile_to_ptx(conformance_source(), "kernels.cu", 0);
  return ptx;
}

const Target kGpu{"cuda", [](std::uint32_t slots) { return cuda::open_device(0, slots); },
                  compile_kernels, DeviceKind::cuda, why_missing};

class RealGpu : public Conformance {};

TEST_P(RealGpu, SlotsRunOnDisjointSms) {
  reopen(0);
  const DeviceInfo& info = device().info();
  if (info.slots == 1) GTEST_SKIP() << info.slot_description;
  constexpr std::size_t kMaxSms = 1024;
  LoadedKernel& survey = load("survey");
  const Arg used = zeros(info.slots * kMaxSms);
  on_slots(info.slots, [&](Slot& slot, SlotIndex index) {
    must(drive(slot, make_work(survey, {used.slice(index * kMaxSms, kMaxSms)})));
  });

  std::vector<int> users(kMaxSms);
  for (SlotIndex index = 0; index < info.slots; ++index) {
    const auto marks = used.slice(index * kMaxSms, kMaxSms).read<std::uint8_t>();
    EXPECT_EQ(fmt::format("{} SMs in a green context", std::ranges::count(marks, 1)),
              info.slot_description);
    for (std::size_t sm = 0; sm < kMaxSms; ++sm) users[sm] += marks[sm];
  }
  EXPECT_EQ(std::ranges::max(users), 1);
}

INSTANTIATE_TEST_SUITE_P(On, Conformance, testing::Values(kGpu), testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(On, GpuConformance, testing::Values(kGpu),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(On, RealGpu, testing::Values(kGpu), testing::PrintToStringParamName());

}  // namespace
}  // namespace ct::conformance
