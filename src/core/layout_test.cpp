#include "core/layout.hpp"

#include <gmock/gmock.h>

namespace ct {
namespace {

using testing::AllOf;
using testing::FieldsAre;
using testing::HasSubstr;

Result<Layout> lay(std::string_view parameters, const std::vector<std::uint64_t>& bytes,
                   std::uint64_t groups = 0) {
  Layout layout{};
  CT_TRY(lay_out(parse_parameters(parameters).value().signature, bytes, groups, layout));
  return layout;
}

TEST(Layout, FixedSlicesGiveTheGroups) {
  const Layout layout =
      lay("const f32 a[2], in f32 x[10], out u8 y", {8, 120, kUnknownBytes}).value();
  EXPECT_EQ(layout.groups, 3U);
  EXPECT_THAT(layout.args[0], FieldsAre(8, 0, 2, 2));
  EXPECT_THAT(layout.args[1], FieldsAre(120, 40, 10, 10));
  EXPECT_THAT(layout.args[2], FieldsAre(3, 1, 1, 1));
}

TEST(Layout, BoundedRowsAreDealtOutWithAShortLastGroup) {
  for (std::uint64_t rows = 0; rows <= 25; ++rows) {
    const Layout layout =
        lay("in u16 x[n<=8][3], out u8 y[n], out u8 sums", {rows * 6, kUnknownBytes, kUnknownBytes})
            .value();
    ASSERT_EQ(layout.groups, (rows + 7) / 8);
    EXPECT_EQ(layout.args[1].bytes, rows);
    EXPECT_EQ(layout.args[2].bytes, layout.groups);
    if (rows == 0) continue;
    EXPECT_EQ((layout.groups - 1) * layout.args[0].count + layout.args[0].last_count, rows * 3);
    EXPECT_EQ(layout.args[0].stride, 48U);
  }
}

TEST(Layout, OpenSlicesDivideAmongTheGroups) {
  EXPECT_EQ(lay("in u8 x[n]", {12}).value().groups, 1U);
  EXPECT_THAT(lay("in u8 x[n], out u32 y[n]", {12, kUnknownBytes}, 4).value().args[1],
              FieldsAre(48, 12, 3, 3));
  EXPECT_EQ(lay("in u8 x[], out u8 y", {12, 6}).value().args[0].count, 2U);
  EXPECT_EQ(lay("", {}, 5).value().groups, 5U);
}

TEST(Layout, RefusalsNameTheArgumentAndTheRemedy) {
  const auto complaint = [](const Result<Layout>& layout) {
    return layout ? "accepted" : layout.error().message;
  };
  EXPECT_THAT(complaint(lay("in u8 x, out u8 y", {1})),
              AllOf(HasSubstr("takes 2"), HasSubstr("(in u8 x, out u8 y)")));
  EXPECT_THAT(complaint(lay("in f32 x[4]", {20})),
              HasSubstr("'in f32 x[4]' has 20 bytes; pass a multiple of 16"));
  EXPECT_THAT(complaint(lay("const f32 a", {8})), HasSubstr("exactly 4"));
  EXPECT_THAT(complaint(lay("in u8 x, out u8 y", {2, 3})), HasSubstr("'in u8 x' holds 2"));
  EXPECT_THAT(complaint(lay("in u8 x", {2}, 3)), HasSubstr("the job asks for 3"));
  EXPECT_THAT(complaint(lay("in u8 x[n<=8], out u8 y[n]", {7, 6})), HasSubstr("one size"));
  EXPECT_THAT(complaint(lay("in u8 x[n]", {7}, 2)), HasSubstr("do not divide among 2"));
  EXPECT_THAT(complaint(lay("in u8 x, out u8 y[m]", {1, kUnknownBytes})), HasSubstr("give it"));
  EXPECT_THAT(complaint(lay("", {}, kMaxGroups + 1)), HasSubstr("at most"));
  EXPECT_THAT(complaint(lay("out f64 y[60000000000]", {kUnknownBytes}, kMaxGroups)),
              HasSubstr("larger than any"));
}

}  // namespace
}  // namespace ct
