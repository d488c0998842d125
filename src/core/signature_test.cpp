#include "core/signature.hpp"

#include <gmock/gmock.h>

#include "core/kernel_image.hpp"
#include "core/rng.hpp"

namespace ct {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string complaint(std::string_view text) {
  const auto parsed = parse_parameters(text);
  return parsed ? "accepted" : parsed.error().message;
}

TEST(Signature, ReadsEveryForm) {
  const auto list =
      parse_parameters(
          " const f32 a,in  f64 m[n <= 8][3][4], out f64 r[n],inout u8 b[], scratch i32 s[9],")
          .value();
  const auto& parameters = list.signature.parameters;
  ASSERT_EQ(parameters.size(), 4U);
  EXPECT_EQ(parameters[0].row_bytes(), 4U);
  EXPECT_THAT(parameters[1].dimensions, ElementsAre(3, 4));
  EXPECT_EQ(parameters[1].extent, parameters[2].extent);
  EXPECT_NE(parameters[1].extent, parameters[3].extent);
  EXPECT_EQ(list.scratch.at(0).row_bytes(), 36U);
  const std::string text = to_string(list.signature);
  EXPECT_EQ(text, "const f32 a, in f64 m[n<=8][3][4], out f64 r[n<=8], inout u8 b[]");
  EXPECT_EQ(parse_parameters(text).value().signature, list.signature);
}

TEST(Signature, NamesWhatIsWrong) {
  EXPECT_THAT(complaint("input f32 x"), HasSubstr("'input f32 x': begin with in"));
  EXPECT_THAT(complaint("in float x"), HasSubstr("the type is one of"));
  EXPECT_THAT(complaint("in f32 [4]"), HasSubstr("a name must follow"));
  EXPECT_THAT(complaint("in f32 x[0]"), HasSubstr("'0' is not a size"));
  EXPECT_THAT(complaint("in f32 x[4][n]"), HasSubstr("'n' is not a size"));
  EXPECT_THAT(complaint("in f32 x[4] out f32 y"), HasSubstr("or a comma"));
  EXPECT_THAT(complaint("in f32 x, out f32 x"), HasSubstr("name is taken"));
  EXPECT_THAT(complaint("in f32 x[n], out f32 y[n<=4]"), HasSubstr("where it first appears"));
  EXPECT_THAT(complaint("const f32 x[n<=4]"), HasSubstr("takes no bound"));
  EXPECT_THAT(complaint("scratch f32 s[n]"), HasSubstr("fixed size"));
  EXPECT_THAT(complaint("scratch f32 s, in f32 x"), HasSubstr("scratch last"));
  EXPECT_THAT(complaint("in u8 x[4000000000][4000000000]"), HasSubstr("at most"));
  std::string many;
  for (std::size_t i = 0; i <= kMaxArgs; ++i) many += fmt::format("in u8 a{},", i);
  EXPECT_THAT(complaint(many), HasSubstr("at most 16 parameters"));
}

TEST(Signature, WhateverParsesAlsoPrintsBack) {
  const std::string seed = "const f32 a[m], in f64 x[n<=8][3], out u8 y[n], inout i16 z[]";
  Rng rng(7);
  int accepted = 0;
  for (int round = 0; round < 5000; ++round) {
    std::string text = seed;
    for (int edit = 0; edit < 2; ++edit)
      text[rng.below(text.size())] = seed[rng.below(seed.size())];
    const auto list = parse_parameters(text);
    if (!list) continue;
    ++accepted;
    ASSERT_EQ(parse_parameters(to_string(list->signature)).value().signature, list->signature)
        << text;
  }
  EXPECT_GT(accepted, 50);
}

TEST(Declarations, AreFoundAmongOtherBytes) {
  using namespace std::string_literals;
  const std::string code = "\177ELF\0/src/cotenant-kernel/x.c\0"s +
                           COTENANT_DECLARATION(first, 4, 128, "in u8 x, scratch u8 s[2]") + '\0' +
                           COTENANT_DECLARATION(second, 1, 256, "") +
                           COTENANT_DECLARATION(second, 1, 256, "");
  const auto found = find_declarations(code).value();
  ASSERT_EQ(found.size(), 2U);
  EXPECT_EQ(found[0].name, "first");
  EXPECT_EQ(found[0].blocks, 4U);
  EXPECT_EQ(found[0].threads, 128U);
  EXPECT_EQ(found[0].scratch.size(), 1U);
  EXPECT_EQ(kind_of_code(code), DeviceKind::cpu);
  EXPECT_FALSE(find_declaration(code, "third"));
}

TEST(Declarations, OfAnotherAbiOrShapeAreRefused) {
  const auto error = [](std::string_view code) { return find_declarations(code).error(); };
  EXPECT_EQ(error("cotenant-kernel/2 k 1x1 ()").status, COTENANT_VERSION);
  EXPECT_THAT(error("cotenant-kernel/2 k 1x1 ()").message, HasSubstr("rebuild"));
  EXPECT_THAT(error("cotenant-kernel/1 ../k 1x1 ()").message, HasSubstr("no name"));
  EXPECT_THAT(error("cotenant-kernel/1 k 1x2048 ()").message, HasSubstr("1024 threads"));
  EXPECT_THAT(error("cotenant-kernel/1 k 1x1 (in u8 x").message, HasSubstr("does not end"));
  EXPECT_THAT(error("nothing").message, HasSubstr("COTENANT_KERNEL"));
}

}  // namespace
}  // namespace ct
