// Code that cannot run is refused, and the device goes on working.
#include "tests/conformance/harness.hpp"

namespace ct::conformance {

TEST_P(Conformance, BadImagesAreRefusedAndHarmNothing) {
  const std::string code = must(GetParam().code("twice"));
  const std::string declaration = "cotenant-kernel/1 twice 1x256 (in u32 x)";
  const std::string broken_ptx = ".version 7.0\n.entry nonsense\n// " + declaration + "\n";

  EXPECT_EQ(error_of(device().load({"absent", ""})).status, COTENANT_NOT_FOUND);
  EXPECT_EQ(error_of(device().load({"absent", code})).status, COTENANT_NOT_FOUND);
  for (const std::string& bad : {std::string("some text"), "\177ELF " + declaration, broken_ptx}) {
    const Error error = error_of(device().load({"twice", bad}));
    EXPECT_THAT(error.status, testing::AnyOf(COTENANT_INVALID, COTENANT_KERNEL_FAILED)) << bad;
  }

  const Arg y = zeros(sizeof(std::uint32_t));
  run(make_work(load("twice"), {holding(Words{21}), y}));
  EXPECT_EQ(y.read<std::uint32_t>(), Words{42});
}

TEST_P(Conformance, ADeclarationWithoutCodeIsRefused) {
  std::string code = must(GetParam().code("twice"));
  const std::string_view declared = "cotenant-kernel/1 twice";
  code.replace(code.find(declared), declared.size(), "cotenant-kernel/1 ghost");
  if (GetParam().can.ghost != nullptr) code = GetParam().can.ghost();
  const Error error = error_of(device().load({"ghost", code}));
  EXPECT_NE(error.status, COTENANT_OK);
  EXPECT_NE(error.status, COTENANT_DEVICE_LOST);
  EXPECT_THAT(error.message, testing::HasSubstr("ghost"));
}

}  // namespace ct::conformance
