// The CPU variants, called directly.
#include <gtest/gtest.h>

#include <numeric>

#include "core/kernel_image.hpp"
#include "core/layout.hpp"
#include "kernels/builtin.hpp"
#include "kernels/common.h"
#include "samples/bytes.hpp"
#include "samples/machsuite.hpp"
#include "samples/machsuite_data.hpp"

namespace ct {
namespace {

using samples::Bytes;
using samples::Sample;

// One kernel on one slot, whose scratch lasts from group to group.
class Runner {
 public:
  explicit Runner(std::string_view name)
      : kernel_(*find_builtin(name)),
        declaration_(find_declaration(kernel_.declaration, name).value()) {
    std::size_t position = parameters().size();
    for (const Parameter& parameter : declaration_.scratch) {
      scratch_.emplace_back(parameter.row_bytes());
      group_.args[position++] = {scratch_.back().data(), parameter.row_elements};
    }
    if (kernel_.setup != nullptr) kernel_.setup(&group_);
  }

  // Replaces the outputs, and returns the code of a failure or 0.
  std::int32_t run(Sample& arguments) {
    for (std::size_t i = 0; i < parameters().size(); ++i) {
      Bytes& slice = arguments.at(i);
      if (parameters()[i].access == Access::out) slice.assign(slice.size(), std::byte{0xff});
      group_.args[i] = {slice.data(), slice.size() / size_of(parameters()[i].type)};
    }
    status_ = 0;
    kernel_.entry(&group_);
    return status_;
  }

  void expect_right(const Sample& sample) {
    std::vector<std::uint64_t> sizes;
    for (const Bytes& slice : sample) sizes.push_back(slice.size());
    Layout layout{};
    ASSERT_TRUE(lay_out(declaration_.signature, sizes, 0, layout));
    ASSERT_EQ(layout.groups, 1U);
    Sample actual = sample;
    ASSERT_EQ(run(actual), 0);
    for (std::size_t i = 0; i < sample.size(); ++i) {
      EXPECT_EQ(samples::find_mismatch(parameters()[i].type, sample[i], actual[i]), std::nullopt)
          << parameters()[i].name;
    }
  }

 private:
  const std::vector<Parameter>& parameters() const { return declaration_.signature.parameters; }

  const BuiltinKernel& kernel_;
  Declaration declaration_;
  std::vector<Bytes> scratch_;
  std::int32_t status_ = 0;
  cotenant_group group_{.groups = 1, .status = &status_};
};

Sample sample_of(std::string_view kernel, std::uint64_t seed = 1) {
  return samples::generate(kernel, DeviceKind::cpu, seed).value();
}

// The status of a valid sample in which one 32-bit element is replaced.
std::int32_t status_with(std::string_view kernel, std::size_t argument, std::size_t element,
                         std::uint32_t value) {
  Sample sample = sample_of(kernel);
  auto words = samples::from_bytes<std::uint32_t>(sample[argument]);
  words.at(element) = value;
  sample[argument] = samples::to_bytes(words);
  return Runner(kernel).run(sample);
}

Bytes text_of(std::string_view text) {
  return samples::to_bytes(std::vector(text.begin(), text.end()));
}

TEST(Builtins, AreTheKernelsThatHaveSamples) {
  EXPECT_EQ(builtin_kernels().size(), samples::machsuite_kernels().size() +
                                          samples::probe_kernels().size() +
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
