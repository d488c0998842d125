// The built-in designs, against the CPU variants.
#include <gmock/gmock.h>

#include "core/rng.hpp"
#include "fpga/verilog/builtin.hpp"
#include "kernels/builtin.hpp"
#include "samples/bytes.hpp"
#include "tests/rtl/designs/slot_bench.hpp"

namespace ct::test {
namespace {

using samples::Bytes;
using samples::Sample;

Sample on_cpu(std::string_view name, Sample arguments) {
  const BuiltinKernel& kernel = *find_builtin(name);
  const Signature signature = find_declaration(kernel.declaration, name).value().signature;
  std::int32_t status = 0;
  cotenant_group group{.groups = 1, .status = &status};
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::uint64_t count = arguments[i].size() / size_of(signature.parameters[i].type);
    group.args[i] = {arguments[i].data(), count};
  }
  kernel.entry(&group);
  return arguments;
}

class BuiltinDesign : public testing::TestWithParam<std::string> {
 protected:
  SlotBench& bench() { return bench_; }
  static Sample sample(std::uint64_t seed) {
    return samples::generate(GetParam(), DeviceKind::fpga, seed).value();
  }

 private:
  SlotBench bench_{fpga::builtin_design(GetParam()).value()};
};

TEST_P(BuiltinDesign, HasTheSignatureAndResultsOfItsCpuVariant) {
  EXPECT_EQ(fpga::declaration_of(bench().design()).value().signature,
            find_declaration(find_builtin(GetParam())->declaration, GetParam()).value().signature);
  for (std::uint64_t seed = 0; seed < 4; ++seed) {
    const Sample given = sample(seed);
    const Sample result = bench().call(given);
    EXPECT_TRUE(result == on_cpu(GetParam(), given)) << "seed " << seed;
    EXPECT_TRUE(result == given) << "seed " << seed;
  }
}

TEST_P(BuiltinDesign, WorksAfterAResetInTheMiddleOfARun) {
  const Sample given = sample(1);
  bench().call(given);
  for (const std::uint32_t cycles : {2U, 3U, 40U}) {
    bench().run(cycles);
    bench().reset();
    const Sample next = sample(cycles);
    EXPECT_TRUE(bench().call(next) == next) << cycles;
  }
}

INSTANTIATE_TEST_SUITE_P(All, BuiltinDesign,
                         testing::Values("vadd", "matmul", "aes", "gaussian", "sobel", "empty",
                                         "spin", "fast", "brief", "hamming"),
                         [](const auto& test) { return test.param; });

// FIPS 197, appendix C.3, which is also MachSuite's vector.
TEST(BuiltinDesigns, AesGivesTheStandardsCipherText) {
  Sample group{Bytes(32), Bytes(16), Bytes(16)};
  for (std::size_t i = 0; i < 32; ++i) group[0][i] = static_cast<std::byte>(i);
  for (std::size_t i = 0; i < 16; ++i) group[1][i] = static_cast<std::byte>(0x11 * i);
  EXPECT_THAT(
      samples::from_bytes<std::uint8_t>(SlotBench(*fpga::builtin_design("aes")).call(group)[2]),
      testing::ElementsAre(0x8e, 0xa2, 0xb7, 0xca, 0x51, 0x67, 0x45, 0xbf, 0xea, 0xfc, 0x49, 0x90,
                           0x4b, 0x49, 0x60, 0x89));
}

TEST(BuiltinDesigns, TakeTheEdgesOfTheirInputs) {
  SlotBench vadd(*fpga::builtin_design("vadd"));
  for (const std::size_t count : {0, 1, 2, 1023}) {
    const Bytes ones(4 * count, std::byte{0xff});
    EXPECT_TRUE(vadd.call({ones, ones, ones}) == on_cpu("vadd", {ones, ones, ones})) << count;
  }
  SlotBench spin(*fpga::builtin_design("spin"));
  for (const std::uint32_t rounds : {0, 1, 2}) {
    const Sample group{samples::scalar_bytes(rounds), Bytes(8)};
    EXPECT_TRUE(spin.call(group) == on_cpu("spin", group)) << rounds;
  }
  Rng rng(1);
  for (const char* filter : {"gaussian", "sobel"}) {
    Sample stark{Bytes(16384), Bytes(16384)};
    for (std::byte& pixel : stark[0]) pixel = rng.below(4) == 0 ? std::byte{0} : std::byte{0xff};
    EXPECT_TRUE(SlotBench(*fpga::builtin_design(filter)).call(stark) == on_cpu(filter, stark));
  }
}

TEST(BuiltinDesigns, AreListedWhenOneIsNotFound) {
  EXPECT_THAT(fpga::builtin_design("nonesuch").error().message, testing::HasSubstr("matmul"));
}

}  // namespace
}  // namespace ct::test
