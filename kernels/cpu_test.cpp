// The CPU variants, called directly.
#include <gtest/gtest.h>

#include <numeric>

#include "kernels/common.h"
#include "samples/machsuite.hpp"
#include "samples/machsuite_data.hpp"
#include "tests/support/builtin_runner.hpp"

namespace ct {
namespace {

Bytes text_of(std::string_view text) {
  return samples::to_bytes(std::vector(text.begin(), text.end()));
}

TEST(Builtins, AreTheKernelsThatHaveSamples) {
  EXPECT_EQ(builtin_kernels().size(),
            samples::machsuite_kernels().size() + samples::probe_kernels().size() +
                samples::accelerator_kernels().size() + samples::application_kernels().size() + 2);
  for (const std::string_view name : samples::machsuite_kernels()) {
    const Declaration declaration = find_declaration(find_builtin(name)->declaration, name).value();
    EXPECT_EQ(to_string(declaration.signature), samples::find_problem(name)->parameters);
    EXPECT_TRUE(declaration.scratch.empty()) << name;
  }
  EXPECT_EQ(find_builtin("nonesuch"), nullptr);
}

TEST(CpuVariants, AgreeWithTheReferences) {
  for (const BuiltinKernel& kernel : builtin_kernels()) {
    Runner runner(kernel.name);
    for (std::uint64_t seed = 0; seed < 20; ++seed) {
      SCOPED_TRACE(fmt::format("{}, seed {}", kernel.name, seed));
      runner.expect_right(sample_of(kernel.name, seed));
    }
  }
}

TEST(CpuVariants, AgreeWithMachSuitesFiles) {
  CT_SKIP_WITHOUT_MACHSUITE();
  for (const std::string_view kernel : samples::machsuite_kernels()) {
    SCOPED_TRACE(kernel);
    const auto sample = samples::read_machsuite(kernel);
    ASSERT_TRUE(sample) << sample.error().message;
    Runner(kernel).expect_right(*sample);
  }
}

TEST(CpuVariants, RefuseIndicesOutOfRange) {
  for (const std::string_view search : {"bulk", "queue"}) {
    EXPECT_EQ(status_with(search, 0, 0, 256), kBadIndex);
    EXPECT_EQ(status_with(search, 1, 0, UINT32_MAX), kBadRange);
    EXPECT_EQ(status_with(search, 1, 511, 4097), kBadRange);
    EXPECT_EQ(status_with(search, 2, 4095, 256), kBadIndex);
  }
  EXPECT_EQ(status_with("crs", 1, 1665, 494), kBadIndex);
  EXPECT_EQ(status_with("crs", 1, 0, UINT32_MAX), kBadIndex);
  EXPECT_EQ(status_with("crs", 2, 0, UINT32_MAX), kBadRange);
  EXPECT_EQ(status_with("crs", 2, 494, 1667), kBadRange);
  EXPECT_EQ(status_with("knn", 3, 4095, 256), kBadIndex);
  EXPECT_EQ(status_with("knn", 3, 0, UINT32_MAX), kBadIndex);
}

TEST(CpuVariants, SearchesCountTenLevelsOfALongPath) {
  std::vector<std::uint32_t> nodes;
  std::vector<std::uint32_t> edges(4096);
  for (std::uint32_t node = 0; node < 256; ++node) nodes.insert(nodes.end(), {node, node + 1});
  std::iota(edges.begin(), edges.begin() + 255, 1);
  const Sample path = {samples::scalar_bytes(0U), samples::to_bytes(nodes),
                       samples::to_bytes(edges), samples::to_bytes(std::vector(10, 1U))};
  Runner("bulk").expect_right(path);
  Runner("queue").expect_right(path);
}

TEST(CpuVariants, KmpTakesTextsOfAnyLengthUpToItsLimit) {
  Runner runner("kmp");
  runner.expect_right({text_of("aaaa"), text_of(""), samples::scalar_bytes(0U)});
  runner.expect_right({text_of("aaaa"), text_of("aaaaaa"), samples::scalar_bytes(3U)});
  runner.expect_right({text_of("abab"), text_of("abaababab"), samples::scalar_bytes(2U)});
  Sample too_long = {text_of("aaaa"), Bytes((1U << 24U) + 1), Bytes(4)};
  EXPECT_EQ(runner.run(too_long), kTooLong);
}

TEST(CpuVariants, SpinCapsItsRounds) {
  Sample capped = {samples::scalar_bytes(1U << 25U), Bytes(8)};
  Runner runner("spin");
  ASSERT_EQ(runner.run(capped), 0);
  runner.expect_right({samples::scalar_bytes(UINT32_MAX), capped[1]});
}

}  // namespace
}  // namespace ct
