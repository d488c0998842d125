// Building a user's sources at run time.
#include <gmock/gmock.h>

#include <filesystem>

#include "fpga/verilog/declared.hpp"
#include "os/process.hpp"
#include "tests/rtl/designs/slot_bench.hpp"

namespace ct::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class VerilogBuild : public testing::Test {
 protected:
  void SetUp() override { set("XDG_CACHE_HOME", COTENANT_DESIGN_CACHE); }
  void TearDown() override {
    for (const auto& [variable, value] : before_) ::setenv(variable, value.c_str(), 1);
  }

  void set(const char* variable, const std::string& value) {
    before_.emplace(variable, os::environment(variable));
    ::setenv(variable, value.c_str(), 1);
  }

  std::string write(const std::string& name, std::string_view text) const {
    const std::string folder = folder_.path() + "/a b$HOME";
    EXPECT_TRUE(os::make_folders(folder));
    EXPECT_TRUE(os::write_file(folder + "/" + name, {text}));
    return folder + "/" + name;
  }

  static Result<fpga::Design> build(const std::vector<std::string>& files) {
    CT_ASSIGN(const auto declared, fpga::read_declared(files));
    return fpga::build_simulation(declared.at(0).kernel, declared.at(0).design);
  }

  std::string refusal(const std::string& ports, const std::string& body = "") const {
    const auto design = build({write("k.sv", "// cotenant kernel: k(in u32 x)\nmodule k(" + ports +
                                                 ");\n" + body + "\nendmodule\n")});
    return design ? "built" : design.error().message;
  }

  std::string path(const std::string& name) const { return folder_.path() + "/" + name; }

 private:
  os::TempFolder folder_ = os::TempFolder::create().value();
  std::map<const char*, std::string> before_;
};

TEST_F(VerilogBuild, TakesOldUntidyVerilogHoweverItWasSaved) {
  write("step.vh", "\xef\xbb\xbf`define STEP 3\r\n");
  write("adder.v",
        "module adder(input [31:0] a, output [31:0] b); assign b = a + `STEP; endmodule");
  const std::string text =
      "`timescale 1ns/1ps\r\n`default_nettype none\r\n`include \"step.vh\"\r\n"
      "/* COTENANT  Kernel : plus(in u32 x,\r\n *   out u32 y) */\r\n"
      "module Top(input wire CLK, input wire Start, output wire Ready, output reg bit,\r\n"
      "  input wire [31:0] bram_0_din, output reg bram_1_we, output wire [31:0] bram_1_dout);\r\n"
      "  adder add(bram_0_din, bram_1_dout);\r\n"
      "  always @(posedge CLK) bram_1_we <= #1 {3'd0, Start};\r\n"
      "  assign Ready = 1;\r\nendmodule";
  std::string utf16 = "\xff\xfe";
  for (const char c : text) utf16 += {c, '\0'};
  const auto design = build({write("-my $top.V", utf16)});
  ASSERT_TRUE(design) << design.error().message;
  SlotBench slot(*design);
  slot.write(0, {39});
  EXPECT_NE(slot.run(), 0U);
  EXPECT_EQ(slot.read(1, 1), Words{42});
}

TEST_F(VerilogBuild, PassesOnVerilatorsErrorsWithTheUsersPath) {
  EXPECT_THAT(refusal("input clk, start, output ready", "wire [0:3] w = 1;\nassign ready = oops;"),
              AllOf(HasSubstr("/a b$HOME/k.sv:4:"), HasSubstr("oops"), Not(HasSubstr("Warning"))));
  EXPECT_THAT(refusal("input clk, start, output ready", "absent a();"), HasSubstr("absent"));
  EXPECT_THAT(refusal("input clk, start, output ready, input [7:0] x_dout"),
              HasSubstr("module k: the width of its port `x_dout` is 8, and must be 32"));
}

TEST_F(VerilogBuild, SaysWhichToolIsMissing) {
  set("CXX", path("no-compiler"));
  EXPECT_THAT(refusal("input clk, start, output ready"),
              AllOf(HasSubstr("no-compiler"), HasSubstr("install g++")));
  set("VERILATOR", path("no-verilator"));
  EXPECT_THAT(refusal(""), AllOf(HasSubstr("no-verilator"), HasSubstr("install verilator")));
}

TEST_F(VerilogBuild, WritesAWrapperThatIsLintCleanAndThatYosysReads) {
  const std::string source = COTENANT_SOURCE_DIR "/hw/kernels/vadd.sv";
  const fpga::DeclaredKernel vadd = fpga::read_declared({source}).value().at(0);
  std::vector<std::string> files = fpga::write_wrapper(vadd.kernel, vadd.design, path("w")).value();
  files.push_back(source);
  for (std::vector<std::string> command :
       {std::vector<std::string>{"verilator", "--lint-only", "-Wall", "--top-module",
                                 "cotenant_slot"},
        {"yosys", "-q", "-p", "hierarchy -check -top cotenant_slot; proc; check -assert"}}) {
    command.insert(command.end(), files.begin(), files.end());
    const os::Output output = os::run({.argv = command}).value();
    EXPECT_EQ(output.status, 0) << output.text;
  }
}

}  // namespace
}  // namespace ct::test
