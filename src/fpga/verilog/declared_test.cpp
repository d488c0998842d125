#include "fpga/verilog/declared.hpp"

#include <gmock/gmock.h>

#include "fpga/verilog/ports.hpp"

namespace ct::fpga {
namespace {

using testing::HasSubstr;

DeclaredKernel declared_by(std::string_view source) {
  return parse_declared(source).value().value();
}

TEST(Declared, SizesBanksToFitAndGivesRegistersTheirRoles) {
  const auto [kernel, design] = declared_by(
      "/** Cotenant Kernel : scale(const i32 gain, in u8 x[n<=1001],\n"
      " *                          out u8 y[n], scratch u8 s[3]);\n"
      " * cotenant registers: value(gain),\n *   Count(x) */\n"
      "//cotenant\treset:HIGH \nmodule helper; endmodule module scale; endmodule");
  EXPECT_EQ(design.name, "scale");
  EXPECT_EQ(design.banks, 3U);
  EXPECT_EQ(design.bank_words, 251U);
  EXPECT_EQ(design.registers,
            (std::vector<Register>{{Register::Role::value, 0}, {Register::Role::count, 1}}));
  EXPECT_TRUE(kernel.resets_high);
  EXPECT_EQ(kernel.top, "scale");
  EXPECT_EQ(
      declared_by("// cotenant kernel: k(in u8 x[n])\n// cotenant bank: 4 KiB").design.words(),
      1024U);
  EXPECT_EQ(declared_by("// cotenant stream: s").design.convention, Convention::stream);
}

TEST(Declared, FindsTheTopModule) {
  const auto top = [](const char* source) { return declared_by(source).kernel.top; };
  EXPECT_EQ(top("module a; endmodule\n// cotenant kernel: k\nmodule b; endmodule module c;"), "b");
  EXPECT_EQ(top("module a;\n// cotenant kernel: k()\nendmodule\nmodule b; endmodule"), "a");
  EXPECT_EQ(top("// cotenant kernel: k()\n// cotenant module: z\nmodule k; endmodule"), "z");
}

TEST(Declared, IgnoresProseAndStrings) {
  EXPECT_EQ(parse_declared("// cotenant kernel add k.sv, and then: this\n// cotenant: a tool\n"
                           "initial $display(\"\\\" // cotenant kernel: k()\"); /*")
                .value(),
            std::nullopt);
}

TEST(Declared, NamesWhatIsWrong) {
  const std::pair<const char*, const char*> cases[] = {
      {"\n// cotenant kernal: k()", "line 2: `cotenant kernal:` means nothing"},
      {"// cotenant reset: high", "needs one comment"},
      {"// cotenant kernel: a\n// cotenant kernel: b", "line 1 has `cotenant kernel:` already"},
      {"// cotenant kernel: k(in u8 x\n// cotenant reset: low", "NAME(PARAMETERS)"},
      {"// cotenant kernel: k(in float x)", "the type is one of"},
      {"// cotenant kernel: my-k()", "no kernel's name"},
      {"// cotenant kernel: k(in u8 x[n])", "cotenant bank: 4KiB"},
      {"// cotenant kernel: k(in u32 x[9000], out u32 y)", "64 KiB"},
      {"// cotenant kernel: k(in u64 x[68719476736])", "64 KiB"},
      {"// cotenant kernel: k(in u32 x[9])\n// cotenant bank: 32", "a bank holds"},
      {"// cotenant kernel: k()\n// cotenant bank: big", "line 2: 'big' is no size"},
      {"// cotenant kernel: k()\n// cotenant reset: 1", "`high` or `low`"},
      {"// cotenant kernel: k()\n// cotenant registers: count(x)", "names no parameter"},
      {"// cotenant stream: k(in u8 x)", "no parameters"},
      {"// cotenant stream: k\n// cotenant registers: index", "runs no jobs"}};
  for (const auto& [source, complaint] : cases) {
    const auto declared = parse_declared(source);
    ASSERT_FALSE(declared) << source;
    EXPECT_THAT(declared.error().message, HasSubstr(complaint));
  }
}

TEST(Ports, AreMatchedByBankOrParameterAndRefusedWithAReason) {
  using enum Port::Direction;
  const Design design =
      declared_by("// cotenant kernel: k(out u8 y, in u8 x)\n// cotenant registers: status").design;
  const std::vector<Port> least = {{"clk", input, 1},
                                   {"START", input, 1},
                                   {"y_we", output, 1},
                                   {"bram_1_din", output, 32},
                                   {"ready", output, 1}};
  EXPECT_EQ(match_ports(least, design).value()[2].signal, "bram_1_we");
  const auto with = [&](const Port& port) {
    std::vector<Port> ports = least;
    ports.push_back(port);
    const auto matched = match_ports(ports, design);
    return matched ? "fits as '" + matched->back().signal + "'" : matched.error().message;
  };
  EXPECT_EQ(with({"x_addr", output, 3}), "fits as 'bram_0_addr'");
  EXPECT_EQ(with({"debug", output, 3}), "fits as ''");
  EXPECT_THAT(with({"rst_n", input, 1}), HasSubstr("did you mean `reset`?"));
  EXPECT_THAT(with({"xx_addr", output, 8}), HasSubstr("did you mean `x_addr`?"));
  EXPECT_THAT(with({"bram_2_en", output, 1}), HasSubstr("2 banks"));
  EXPECT_THAT(with({"reg_1_i", input, 1}), HasSubstr("1 declared registers"));
  EXPECT_THAT(with({"values", output, 32}), HasSubstr("must be an input"));
  EXPECT_THAT(with({"x_we", output, 4}), HasSubstr("is 4, and must be 1"));
  EXPECT_THAT(with({"bram_1_we", output, 1}), HasSubstr("are both"));
  const auto without = [&](std::ptrdiff_t index) {
    std::vector<Port> ports = least;
    ports.erase(ports.begin() + index);
    return match_ports(ports, design).error().message;
  };
  EXPECT_THAT(without(4), HasSubstr("needs a port `ready`"));
  EXPECT_THAT(without(2), HasSubstr("cannot write 'y'"));
}

}  // namespace
}  // namespace ct::fpga
