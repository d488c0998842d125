#include "fpga/design.hpp"

#include <gmock/gmock.h>

namespace ct::fpga {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Role = Register::Role;

Design scale() {
  return {.name = "scale",
          .parameters =
              "out u32 y[n<=8], inout u8 z[4], const u32 a, in u32 x[n], const u8 t[9], "
              "scratch u32 s[2]",
          .banks = 5,
          .bank_words = 8,
          .registers = {{Role::value, 2}, {Role::count, 3}, {Role::status}},
          .has_hold = true,
          .simulation = std::string("a\n\n\0cotenant-kernel/9 other", 27),
          .part = "xc7z020",
          .bitstreams = {{0, "zero"}, {15, "last"}}};
}

std::string refusal_of(const Design& design) { return check_design(design).error().message; }

TEST(Design, GivesBanksToConstantsInputsInoutOutputsAndScratchInTurn) {
  const Design design = scale();
  EXPECT_THAT(banks_of(declaration_of(design).value(), design.registers),
              ElementsAre(3, 2, std::nullopt, 1, 0, 4));
}

TEST(Design, SurvivesItsImage) {
  const std::string image = to_image(scale());
  EXPECT_EQ(parse_image(image).value(), scale());
  EXPECT_EQ(kind_of_code(image), DeviceKind::fpga);
  EXPECT_EQ(find_declarations(image).value().size(), 1U);
}

// Users keep these, so every later release must read it.
TEST(Design, ReadsTheFirstFormat) {
  const Design design =
      parse_image(
          "cotenant-fpga/1\ncotenant-kernel/1 k 1x1 (in u32 x[n<=8])\nconvention native\n"
          "banks 1 8\nregister count(x)\nhold\npart xc7z020\nsimulation 3\nbitstream 1 "
          "4\n\nelfbits")
          .value();
  EXPECT_EQ(design, (Design{"k",
                            "in u32 x[n<=8]",
                            Convention::native,
                            1,
                            8,
                            {{Role::count, 0}},
                            true,
                            "elf",
                            "xc7z020",
                            {{1, "bits"}}}));
}

TEST(Design, RefusesAnImageThatIsCutLongerOrNewer) {
  std::string image = to_image(scale());
  for (std::size_t bytes = 0; bytes < image.size(); ++bytes)
    EXPECT_FALSE(parse_image(image.substr(0, bytes))) << bytes;
  EXPECT_THAT(parse_image(image + "x").error().message, HasSubstr("follow its end"));
  image[kFpgaImageMarker.size()] = '2';
  EXPECT_EQ(parse_image(image).error().status, COTENANT_VERSION);
}

TEST(Design, NamesWhatDoesNotFit) {
  Design design = scale();
  design.bank_words = 7;
  EXPECT_THAT(refusal_of(design), HasSubstr("'y' takes up to 32 bytes"));
  design.bank_words = 4096;
  EXPECT_THAT(refusal_of(design), HasSubstr("64 KiB"));
  design = scale();
  design.banks = 4;
  EXPECT_THAT(refusal_of(design), HasSubstr("none for 's'"));
  design = scale();
  design.registers = {{Role::value, 4}};
  EXPECT_THAT(refusal_of(design), HasSubstr("'t' is not"));
}

TEST(Design, ReadsRolesOfRegisters) {
  const Declaration declaration = declaration_of(scale()).value();
  EXPECT_EQ(parse_register(" Count( x ) ", declaration), (Register{Role::count, 3}));
  for (const char* wrong : {"count", "count(q)", "count(x", "index(x)", "speed", ""})
    EXPECT_FALSE(parse_register(wrong, declaration)) << wrong;
}

}  // namespace
}  // namespace ct::fpga
