#include "samples/samples.hpp"

#include <gmock/gmock.h>

#include <cmath>

#include "samples/bytes.hpp"
#include "samples/machsuite.hpp"
#include "samples/machsuite_data.hpp"

namespace ct::samples {
namespace {

using testing::HasSubstr;
using testing::Optional;

TEST(Generate, SeedsDecideTheValuesButNotTheSizes) {
  for (const auto kernels : {machsuite_kernels(), probe_kernels(), accelerator_kernels()}) {
    for (const std::string_view kernel : kernels) {
      for (const DeviceKind kind : {DeviceKind::cpu, DeviceKind::cuda}) {
        SCOPED_TRACE(kernel);
        const Sample first = generate(kernel, kind, 1).value();
        const Sample second = generate(kernel, kind, 2).value();
        EXPECT_TRUE(first == generate(kernel, kind, 1).value());
        EXPECT_FALSE(first.back() == second.back());
        ASSERT_EQ(first.size(), second.size());
        for (std::size_t i = 0; i < first.size(); ++i) EXPECT_EQ(first[i].size(), second[i].size());
      }
    }
  }
}

TEST(Generate, RefusesAnUnknownKernel) {
  EXPECT_EQ(generate("nonesuch", DeviceKind::cpu, 1).error().status, COTENANT_NOT_FOUND);
}

TEST(References, AgreeWithMachSuitesFiles) {
  CT_SKIP_WITHOUT_MACHSUITE();
  for (const std::string_view kernel : machsuite_kernels()) {
    SCOPED_TRACE(kernel);
    const auto sample = read_machsuite(kernel);
    ASSERT_TRUE(sample) << sample.error().message;
    const Problem& problem = *find_problem(kernel);
    const auto parameters = parse_parameters(problem.parameters).value().signature.parameters;
    const Sample generated = generate(kernel, DeviceKind::cpu, 1).value();
    ASSERT_EQ(generated.size(), sample->size());
    for (std::size_t i = 0; i < generated.size(); ++i) {
      EXPECT_EQ(generated[i].size(), (*sample)[i].size());
    }
    const Sample outputs = problem.solve(*sample);
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      const std::size_t position = parameters.size() - outputs.size() + i;
      EXPECT_EQ(find_mismatch(parameters[position].type, (*sample)[position], outputs[i]),
                std::nullopt);
    }
  }
}

TEST(ParseMachSuite, TakesAByteOrderMarkAndCarriageReturns) {
  const auto sample =
      parse_machsuite("kmp", "\xef\xbb\xbf%%\r\nbull\r\n%%\r\nabullb\r\n\r\n%%\r\n", "%%\r\n 1 ");
  ASSERT_TRUE(sample) << sample.error().message;
  EXPECT_EQ(from_bytes<char>((*sample)[1]), (std::vector{'a', 'b', 'u', 'l', 'l', 'b'}));
  EXPECT_EQ((*sample)[2], scalar_bytes<std::uint32_t>(1));
}

TEST(ParseMachSuite, NamesTheFileAndLineOfAMistake) {
  const auto error = [](std::string_view kernel, std::string_view input, std::string_view check) {
    const auto sample = parse_machsuite(kernel, input, check);
    return sample ? "accepted" : sample.error().message;
  };
  constexpr std::string_view kInput = "%%\nbull\n%%\ntext\n";
  EXPECT_THAT(error("kmp", "bull\n", ""), HasSubstr("input.data, line 1: found 'bull'"));
  EXPECT_THAT(error("kmp", "%%\nbull\n", ""), HasSubstr("line 3: the file ends"));
  EXPECT_THAT(error("kmp", kInput, "%%\n\n1x\n"), HasSubstr("check.data, line 3: '1x' is no u32"));
  EXPECT_THAT(error("kmp", kInput, "%%\n1\n%%\n2\n"), HasSubstr("line 3: one section too many"));
  EXPECT_THAT(error("aes", "%%\n1\n256\n", ""), HasSubstr("line 3: '256' is no u8"));
  EXPECT_THAT(error("blocked", "%%\nnan\n", ""), HasSubstr("line 2: 'nan' is no f64"));
  EXPECT_THAT(error("merge", "\n%%\n1\n2\n", ""),
              HasSubstr("line 2: the section for 'values' has 2"));
  EXPECT_THAT(error("triad", "", ""), HasSubstr("choose one of aes, blocked"));
}

template <typename T>
std::optional<std::string> mismatch(ElementType type, T expected, T actual) {
  return find_mismatch(type, to_bytes<T>({0, expected}), to_bytes<T>({0, actual}));
}

TEST(FindMismatch, IntegersMustBeEqual) {
  EXPECT_EQ(mismatch<std::int32_t>(ElementType::i32, -5, -5), std::nullopt);
  EXPECT_EQ(mismatch<std::int8_t>(ElementType::i8, -5, 65), "element 1 is 65, expected -5");
  EXPECT_TRUE(mismatch<std::uint64_t>(ElementType::u64, UINT64_MAX, UINT64_MAX - 1));
}

TEST(FindMismatch, RealsHaveATolerance) {
  EXPECT_FALSE(mismatch(ElementType::f64, 0.0, 9e-7));
  EXPECT_TRUE(mismatch(ElementType::f64, 0.0, 2e-6));
  EXPECT_FALSE(mismatch(ElementType::f64, 1e6, 1e6 + 0.9));
  EXPECT_TRUE(mismatch(ElementType::f64, 1e6, 1e6 + 2));
  EXPECT_FALSE(mismatch(ElementType::f32, 100.0F, 100.009F));
  EXPECT_TRUE(mismatch(ElementType::f32, 100.0F, 100.02F));
}

TEST(FindMismatch, NothingHidesBehindNanOrInfinity) {
  EXPECT_TRUE(mismatch(ElementType::f32, 1.0F, NAN));
  EXPECT_TRUE(mismatch(ElementType::f32, NAN, NAN));
  EXPECT_TRUE(mismatch(ElementType::f32, INFINITY, 1.0F));
  EXPECT_FALSE(mismatch(ElementType::f32, INFINITY, INFINITY));
}

TEST(FindMismatch, SizesMustBeEqual) {
  EXPECT_THAT(find_mismatch(ElementType::u8, Bytes(4), Bytes(3)), Optional(HasSubstr("3 bytes")));
  EXPECT_TRUE(find_mismatch(ElementType::u32, Bytes(3), Bytes(3)));
}

}  // namespace
}  // namespace ct::samples
