#include "formats/npy.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <limits>

#include "core/rng.hpp"
#include "formats/elements.hpp"

namespace ct::formats {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

template <typename T>
std::string bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

std::string npy(std::string_view descr, std::string_view shape, std::string_view data,
                bool fortran = false, char version = 1) {
  const std::string dict = fmt::format("{{'descr': {}, 'fortran_order': {}, 'shape': {}, }}\n",
                                       descr, fortran ? "True" : "False", shape);
  std::string length(version == 1 ? 2 : 4, '\0');
  length[0] = static_cast<char>(dict.size());
  return std::string("\x93NUMPY") + version + '\0' + length + dict + std::string(data);
}

std::string npy_refusal(std::string_view bytes) {
  const auto array = parse_npy(bytes);
  return array ? "accepted" : array.error().message;
}

TEST(Npy, ReadsEachVersionAndByteOrder) {
  for (const char version : {'\1', '\2', '\3'}) {
    const std::string expected = bytes_of<std::uint16_t>({0x0102, 0x0304});
    EXPECT_EQ(parse_npy(npy("'<u2'", "(2,)", "\2\1\4\3", false, version)).value().data, expected);
    EXPECT_EQ(parse_npy(npy("'>u2'", "(2L,)", "\1\2\3\4", false, version)).value().data, expected);
  }
}

TEST(Npy, TurnsFortranOrderIntoC) {
  const Array array = parse_npy(npy("'|u1'", "(2, 3, 2)", "agciekbhdjfl", true)).value();
  EXPECT_EQ(array.data, "abcdefghijkl");
  EXPECT_THAT(array.shape, ElementsAre(2, 3, 2));
}

TEST(Npy, WidensBoolsAndHalves) {
  EXPECT_EQ(parse_npy(npy("'|b1'", "()", "\1")).value().type, ElementType::u8);
  const std::string halves = bytes_of<std::uint16_t>({0x3c00, 0xc100, 0x0001, 0x7c00});
  EXPECT_EQ(parse_npy(npy("'=f2'", "(4,)", halves)).value().data,
            bytes_of<float>({1, -2.5, 0x1p-24, std::numeric_limits<float>::infinity()}));
}

TEST(Npy, RefusesEachOtherKindByName) {
  EXPECT_THAT(npy_refusal(npy("'<f4'", "(2,)", "1234567")), HasSubstr("truncated"));
  EXPECT_THAT(npy_refusal(npy("'<f4'", "(1,)", "12345")), HasSubstr("too long"));
  EXPECT_THAT(npy_refusal(npy("'<f4'", "(4294967296, 4294967296)", "")),
              HasSubstr("larger than any memory"));
  EXPECT_THAT(npy_refusal(npy("'<f4'", "(-1,)", "")), HasSubstr("shape"));
  EXPECT_THAT(npy_refusal(npy("'|O'", "(1,)", "")), HasSubstr("pickled"));
  EXPECT_THAT(npy_refusal(npy("[('shape', '<f4')]", "(1,)", "1234")), HasSubstr("structured"));
  EXPECT_THAT(npy_refusal(npy("'<c8'", "(0,)", "")), HasSubstr("complex"));
  EXPECT_THAT(npy_refusal(npy("'<U3'", "(0,)", "")), HasSubstr("'U3'"));
  EXPECT_THAT(npy_refusal(npy("'<f4'", "(0,)", "", false, 4)), HasSubstr("version 4"));
  EXPECT_THAT(npy_refusal("PK\3\4"), HasSubstr(".npz"));
  EXPECT_THAT(npy_refusal("1,2,3\n"), HasSubstr("not in .npy form"));
}

TEST(Npy, WritesTheHeaderThatNumpyDoes) {
  const std::string header = npy_header(ElementType::u8, Shape{5});
  EXPECT_THAT(header, HasSubstr("{'descr': '|u1', 'fortran_order': False, 'shape': (5,), }"));
  EXPECT_EQ(header.size() % 64, 0);
  EXPECT_EQ(header.back(), '\n');
}

// Includes 0-d and empty arrays.
TEST(Npy, ReadsWhatItWritesAndNoPartOfIt) {
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(seed);
    Rng rng(seed);
    const auto type = static_cast<ElementType>(rng.below(10));
    Shape shape(rng.below(4));
    std::uint64_t bytes = size_of(type);
    for (std::uint64_t& size : shape) bytes *= size = rng.below(4);
    std::string data(bytes, '\0');
    for (char& byte : data) byte = static_cast<char>(rng.next());
    std::string file = npy_header(type, shape) + data;
    const Array array = parse_npy(file).value();
    ASSERT_TRUE(array.type == type && array.shape == shape && array.data == data);
    ASSERT_FALSE(parse_npy(file.substr(0, rng.below(file.size()))));
    file[rng.below(64)] = static_cast<char>(rng.next());
    if (const auto damaged = parse_npy(file)) {
      ASSERT_LE(damaged->data.size(), 2 * file.size());
    }
  }
}

TEST(Elements, ConvertOnlyWithoutLoss) {
  using enum ElementType;
  EXPECT_EQ(convert_exactly(bytes_of<std::int64_t>({0, 255}), i64, u8).value(),
            bytes_of<std::uint8_t>({0, 255}));
  EXPECT_EQ(convert_exactly(bytes_of<double>({-3, 16777216}), f64, i32).value(),
            bytes_of<std::int32_t>({-3, 16777216}));
  EXPECT_TRUE(convert_exactly(bytes_of<double>({0.5, std::nan(""), HUGE_VAL}), f64, f32));
  EXPECT_THAT(convert_exactly(bytes_of<double>({1, 0.1}), f64, f32).error().message,
              HasSubstr("element 1 is 0.1"));
  EXPECT_FALSE(convert_exactly(bytes_of<double>({1e300}), f64, f32));
  EXPECT_FALSE(convert_exactly(bytes_of<double>({std::nan("")}), f64, i32));
  EXPECT_FALSE(convert_exactly(bytes_of<double>({0x1p63}), f64, i64));
  EXPECT_FALSE(convert_exactly(bytes_of<std::int64_t>({-1}), i64, u64));
  EXPECT_FALSE(convert_exactly(bytes_of<std::int64_t>({(1LL << 53) + 1}), i64, f64));
  EXPECT_FALSE(convert_exactly(bytes_of<std::uint64_t>({UINT64_MAX}), u64, f64));
  EXPECT_EQ(convert_exactly(bytes_of<std::uint64_t>({INT64_MAX}), u64, i64).value(),
            bytes_of<std::int64_t>({INT64_MAX}));
  EXPECT_EQ(convert_exactly(bytes_of<double>({-0x1p63}), f64, i64).value(),
            bytes_of<std::int64_t>({INT64_MIN}));
}

TEST(Elements, LiteralsRoundOnlyAsReals) {
  using enum ElementType;
  EXPECT_EQ(parse_literal("0.1, -2", f32).value(), bytes_of<float>({0.1F, -2}));
  EXPECT_EQ(parse_literal("18446744073709551615", u64).value(), std::string(8, '\xff'));
  EXPECT_EQ(parse_literal("1e3", i16).value(), bytes_of<std::int16_t>({1000}));
  EXPECT_FALSE(parse_literal("2.5", i32));
  EXPECT_FALSE(parse_literal("256", u8));
  EXPECT_FALSE(parse_literal("1e39", f32));
  EXPECT_FALSE(is_literal("1.npy"));
  EXPECT_FALSE(is_literal("1,"));
}

}  // namespace
}  // namespace ct::formats
