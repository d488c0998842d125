// A user's Verilog, from `kernel new` to a job on the simulated FPGA.
#include "fpga/design.hpp"
#include "samples/bytes.hpp"
#include "tests/support/command.hpp"

namespace ct::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

constexpr const char* kDotVerilog = COTENANT_SOURCE_DIR "/examples/verilog/dot.sv";
constexpr const char* kDotC = COTENANT_SOURCE_DIR "/examples/verilog/dot.c";

std::string raw_words(const std::vector<std::uint32_t>& words) {
  const samples::Bytes bytes = samples::to_bytes(words);
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

// The least that a loader takes, in the swapped order, with one word of frame data.
std::string partial_bitstream(std::uint32_t idcode, std::uint32_t frame) {
  return raw_words({0xFFFFFFFF, 0x000000BB, 0x11220044, 0xFFFFFFFF, 0xAA995566, 0x20000000,
                    0x30018001, idcode, 0x30004001, frame, 0x30008001, 0x0000000D, 0x20000000});
}

class VerilogCommands : public CommandTest {
 protected:
  void SetUp() override { ::setenv("XDG_CACHE_HOME", COTENANT_DESIGN_CACHE, 1); }

  // The template of kernel `name`, with one change. Returns its path.
  std::string changed_template(const std::string& name, const std::string& old,
                               const std::string& with) const {
    succeed({"kernel", "new", path(name), "--verilog"});
    std::string text = read(name + ".sv");
    return write(name + ".sv", text.replace(text.find(old), old.size(), with));
  }
};

TEST_F(VerilogCommands, TheTemplateServesATenantUnderANameThatVerilogReserves) {
  EXPECT_EQ(succeed({"kernel", "new", path("buf"), "--verilog"}), path("buf.sv") + "\n");
  succeed({"kernel", "export", path("buf.sv"), "--image", path("buf.fpga")});
  start_daemon({"--cpu-slots", "1", "--fpga", "sim"});
  EXPECT_EQ(json_of({"kernel", "add", path("buf.fpga"), "--json"}).at(0)["variants"],
            Json::array({"fpga"}));
  std::vector<std::uint32_t> input(2500);
  std::vector<std::uint32_t> doubled(input.size());
  for (std::uint32_t i = 0; i < input.size(); ++i) {
    input[i] = i * 2654435761U;
    doubled[i] = 2 * input[i];
  }
  succeed({"call", "buf", "--on", "fpga", "--in", "x=" + write("x.raw", raw_words(input)), "--out",
           "y=" + path("y.raw")});
  EXPECT_TRUE(read("y.raw") == raw_words(doubled));
  EXPECT_THAT(refusal({"kernel", "add", write("cut.fpga", read("buf.fpga").substr(0, 999))}),
              HasSubstr("cut short"));
}

TEST_F(VerilogCommands, TheExampleAgreesWithItsReferenceAndFailsAsItDoes) {
  start_daemon({"--cpu-slots", "1", "--fpga", "sim"});
  succeed({"kernel", "add", kDotVerilog, kDotC});
  EXPECT_THAT(succeed({"kernel", "test", "dot"}), HasSubstr("and as cpu, in simulation"));
  const std::string row = write("row.raw", raw_words(std::vector<std::uint32_t>(16, 1)));
  EXPECT_THAT(refusal({"call", "dot", "--on", "fpga", "--in", "shift=32", "--in", "weights=" + row,
                       "--in", "rows=" + row, "--out", "products=" + path("p")}),
              HasSubstr("code 1"));
  for (const Json& trial : json_of({"kernel", "test", "vadd", "aes", "sobel", "--json"}))
    EXPECT_EQ(trial["passed"], true) << trial;
}

TEST_F(VerilogCommands, TestFindsWhereTheReferenceDiffers) {
  const std::string reference =
      write("k.c",
            "#include <cotenant/kernel.h>\n"
            "COTENANT_KERNEL(k, \"in i32 x[n<=1024], out i32 y[n]\") {\n"
            "  COTENANT_FOR_EACH(i, COTENANT_COUNT(0))\n"
            "    COTENANT_ARG(int, 1)[i] = 2 * COTENANT_ARG(int, 0)[i];\n}\n");
  const Ran ran =
      cotenant({"kernel", "test", changed_template("k", "2 * x_dout", "3 * x_dout"), reference});
  EXPECT_EQ(ran.exit_code, 1);
  EXPECT_THAT(ran.out, HasSubstr("'y' differs from cpu")) << ran.err;
}

TEST_F(VerilogCommands, AnImageHasTheFilesOfReadmem) {
  const std::string source = write("k.v", R"(
    // cotenant kernel: k(in u32 x[1], out u32 y[1])
    module k #(parameter FILE = "C:/Users/me/high.mem")
        (input clk, start, output ready, y_we, output [31:0] y_din);
      reg [7:0] low[0:1], high[0:1];
      initial $readmemh("low.hex", low);
      initial $readmemb(FILE, high);
      assign {ready, y_we, y_din} = {2'b11, high[1], high[0], low[1], low[0]};
    endmodule)");
  write("low.hex", "11\r\n22");
  write("high.mem", "00110011 01000100\n");
  succeed({"kernel", "export", source, "--image", path("k.fpga")});
  write("low.hex", "0 0");
  start_daemon({"--cpu-slots", "1", "--fpga", "sim"});
  succeed({"kernel", "add", path("k.fpga")});
  succeed({"call", "k", "--on", "fpga", "--in", "x=0", "--out", "y=" + path("y.raw")});
  EXPECT_EQ(read("y.raw"), raw_words({0x44332211}));
}

TEST_F(VerilogCommands, TestFindsAKernelThatIsHeldInReset) {
  const Ran ran = cotenant({"kernel", "test", changed_template("k", "reset: high", "reset: low")});
  EXPECT_EQ(ran.exit_code, 1);
  EXPECT_THAT(ran.out, HasSubstr("it seems to write nothing; see that `reset`")) << ran.err;
}

TEST_F(VerilogCommands, TestReportsAHungKernelAndStillWritesItsWaveform) {
  const Ran ran = cotenant({"kernel", "test", changed_template("k", "!running;", "0;"),
                            "--max-cycles", "5000", "--waveform", path("k.vcd")});
  EXPECT_EQ(ran.exit_code, 1);
  EXPECT_THAT(ran.out, HasSubstr("it hung: `ready` did not rise within 5000 cycles")) << ran.err;
  const std::string waveform = read("k.vcd");
  for (const char* part : {"$scope module kernel", " y_din ", "\n#50000\n"})
    EXPECT_NE(waveform.find(part), std::string::npos) << part;
}

TEST_F(VerilogCommands, BitstreamsMakeAnImageForABoard) {
  constexpr std::uint32_t kZynq7020 = 0x03727093;
  const std::string first = write("0.bin", partial_bitstream(kZynq7020, 1));
  const std::string second = write("a=b.bin", partial_bitstream(kZynq7020, 2));
  const auto with = [&](const std::string& entry, const std::string& part = "xc7z020") {
    return Arguments{"kernel",         "export",      kDotVerilog, "--image",
                     path("dot.fpga"), "--part",      part,        "--bitstream",
                     "0=" + first,     "--bitstream", entry};
  };
  succeed(with("3=" + second));
  const fpga::Design design = fpga::parse_image(read("dot.fpga")).value();
  EXPECT_EQ(design.part, "xc7z020");
  EXPECT_EQ(design.bitstreams.size(), 2U);
  EXPECT_THAT(design.bitstreams.at(3), HasSubstr(raw_words({0x30004001, 2})));

  EXPECT_THAT(refusal(with("1=" + second, "xczu9eg")),
              AllOf(HasSubstr("0.bin"), HasSubstr("7z020")));
  EXPECT_THAT(refusal(with("1=" + write("cut.bin", read("0.bin").substr(0, 36)))),
              HasSubstr("cut.bin"));
  EXPECT_THAT(refusal(with("0=" + second)), HasSubstr("slot 0 twice"));
  EXPECT_THAT(refusal(with("1=" + first)), HasSubstr("the same bitstream"));
  EXPECT_THAT(refusal(with("16=" + second)), HasSubstr("SLOT=FILE"));
  EXPECT_THAT(refusal(with("1=" + second, " ")), HasSubstr("go together"));
}

TEST_F(VerilogCommands, ExportWritesTheWrapperAndRefusalsSayWhatToDo) {
  EXPECT_THAT(succeed({"kernel", "export", kDotVerilog, "--wrapper", path("rtl")}),
              HasSubstr("rtl/cotenant_bank.sv"));
  EXPECT_THAT(read("rtl/cotenant_slot.sv"), HasSubstr("k_bram_2_din"));
  EXPECT_THAT(refusal({"kernel", "export", kDotVerilog}), HasSubstr("--wrapper"));
  EXPECT_THAT(
      refusal({"kernel", "export", write("m.v", "module m; endmodule"), "--image", path("m")}),
      HasSubstr("no kernel is declared"));
  EXPECT_THAT(refusal({"kernel", "test", "vadd", "--waveform", path("w.vcd")}),
              HasSubstr(".sv file"));
}

}  // namespace
}  // namespace ct::test
