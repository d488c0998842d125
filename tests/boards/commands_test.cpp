// `cotenant bitstream` and `cotenant doctor --fpga`.
#include <sys/stat.h>

#include <filesystem>

#include "fpga/boards/board_file.hpp"
#include "tests/boards/examples.hpp"
#include "tests/boards/fake_kernel.hpp"
#include "tests/support/command.hpp"

namespace ct::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

using BitstreamCommand = CommandTest;

TEST_F(BitstreamCommand, Inspects) {
  const std::string bit = write(
      "a.bit", partial_for(kZynq7020).bit("7z020clg400", "sobel;PARTIAL=TRUE;Version=2020.1"));
  const Json facts = json_of({"bitstream", "inspect", bit, "--json", "--part", "xc7z020"});
  EXPECT_EQ(facts["part"], "xc7z020");
  EXPECT_EQ(facts["idcode"], "0x03727093");
  EXPECT_EQ(facts["design"], "sobel");
  EXPECT_EQ(facts["partial"], true);
  EXPECT_THAT(succeed({"bitstream", "inspect", bit}), HasSubstr("tool version   2020.1"));

  const std::string bin = write("b.bin", partial_for(0x04ABC093).swapped());
  const Json unknown = json_of({"bitstream", "inspect", bin, "--json"});
  EXPECT_EQ(unknown["byte_order"], "swapped");
  EXPECT_EQ(unknown["idcode"], "0x04ABC093");
  EXPECT_TRUE(unknown["part"].is_null() && unknown["partial"].is_null());
}

TEST_F(BitstreamCommand, ConvertsBetweenAllForms) {
  const Stream stream = full_for(kZynq7020);
  const std::string file = write("design", stream.bit("7z020clg400"));
  succeed({"bitstream", "convert", file, "--part", "xc7z020", "-o", file});
  EXPECT_EQ(read("design"), stream.swapped());
  succeed({"bitstream", "convert", file, "--to", "bit", "-o", file});
  EXPECT_EQ(json_of({"bitstream", "inspect", file, "--json"})["header_part"], "7z020");
  succeed({"bitstream", "convert", file, "--to", "plain", "-o", file});
  EXPECT_EQ(read("design"), stream.bin());
}

TEST_F(BitstreamCommand, WritesNothingOfWhatItRefuses) {
  const std::string whole = full_for(kZynq7020).bit("7z020clg400");
  const std::string out = write("out.bin", "kept");
  const auto convert = [&](const std::string& file, const std::string& part) {
    return refusal({"bitstream", "convert", file, "--part", part, "-o", out});
  };
  EXPECT_THAT(convert(write("cut.bit", whole.substr(0, 150)), "xc7z020"),
              HasSubstr("cut.bit: it is cut short"));
  EXPECT_THAT(convert(write("a.bit", whole), "xczu9eg"),
              AllOf(HasSubstr("wrong part"), HasSubstr("xc7z020"), HasSubstr("xczu9eg")));
  EXPECT_THAT(convert(path("a.bit"), "xc7z02"), HasSubstr("does not know the part xc7z02"));
  EXPECT_THAT(convert(path("none.bit"), "xc7z020"), HasSubstr("No such file"));
  std::filesystem::resize_file(path("a.bit"), fpga::kMaxBitstreamBytes + 1);
  EXPECT_THAT(convert(path("a.bit"), "xc7z020"), HasSubstr("limit of 512"));
  EXPECT_EQ(read("out.bin"), "kept");
}

class BoardDoctor : public CommandTest {
 protected:
  void attach(const std::string& yaml) {
    kernel.emplace(value_of(fpga::parse_board(yaml)), shell);
    kernel->write("board.yaml", yaml);
  }

  // The details of the checks of FPGAs that have this status.
  std::string findings(const std::string& status, Arguments options, const Caller& caller = {}) {
    options.insert(options.begin(), {"doctor", "--json", "--sysfs", kernel->path("sys")});
    const Ran ran = start(options, {}, caller).finish();
    exit_code = ran.exit_code;
    std::string details;
    for (const Json& finding : Json::parse(ran.out)) {
      if (finding["status"] == status && finding["check"].get<std::string>().starts_with("fpga"))
        details += finding["detail"].get<std::string>() + "\n";
    }
    return details;
  }

  std::string problems(const Caller& caller = {}) {
    return findings("problem", {"--fpga", kernel->path("board.yaml")}, caller);
  }

  EchoShell shell;
  std::optional<FakeKernel> kernel;
  int exit_code = 0;
};

TEST_F(BoardDoctor, FindsNothingAmissWithEachBoardAndTouchesNothing) {
  for (const ExampleBoard& example : example_boards()) {
    attach(example.yaml);
    EXPECT_EQ(problems(), "") << example.name;
    EXPECT_EQ(exit_code, 0);
    EXPECT_FALSE(fpga::is_there(kernel->path("lib/firmware/cotenant")));
  }
}

TEST_F(BoardDoctor, NamesEveryProblemAtOnce) {
  attach(kZynq + kCdma + "static: system.bin\n");
  kernel->write("system.bin", full_for(kZynq7020).bin().substr(0, 99));
  for (const char* file : {"sys/class/fpga_manager/fpga0/flags", "lib", "sys/class/uio",
                           "sys/module", "sys/class/u-dma-buf"}) {
    kernel->remove(file);
  }
  EXPECT_THAT(problems(),
              AllOf(HasSubstr("cut short"), HasSubstr("mainline"), HasSubstr("sudo install -d"),
                    HasSubstr("modprobe uio_pdrv_genirq"), HasSubstr("modprobe u-dma-buf")));
  EXPECT_EQ(exit_code, 1);

  attach(kZynq);
  kernel->write(kManager + "state", "write error");
  EXPECT_THAT(problems(), HasSubstr("'write error'"));
  EXPECT_THAT(findings("problem", {"--fpga", "alveo-u250"}), HasSubstr("dma_ip_drivers"));
  EXPECT_THAT(findings("problem", {"--fpga", "pynq"}), HasSubstr("neither a board file nor"));
}

TEST_F(BoardDoctor, NamesNodesThatAreNotOurs) {
  attach(kCard);
  ::chmod(kernel->path("").c_str(), 0755);
  ::chmod(kernel->path("dev/xdma0_h2c_1").c_str(), 0444);
  const Caller caller = ::geteuid() == 0 ? Caller{.user = 54321} : Caller{};
  EXPECT_THAT(problems(caller), HasSubstr("xdma0_h2c_1: Permission denied; give it to"));
}

TEST_F(BoardDoctor, ChecksTheBoardsOfAConfiguration) {
  attach(kCard);
  kernel->remove("dev/xdma0_c2h_0");
  kernel->write("cotenant.yaml", "fpgas: [board.yaml]");
  EXPECT_THAT(findings("problem", {"--config", kernel->path("cotenant.yaml")}),
              HasSubstr("xdma0_c2h_0"));
}

TEST_F(BoardDoctor, SaysInALineWhatIsThere) {
  attach(kZynq);
  EXPECT_THAT(findings("ok", {}), HasSubstr("fpga0 (Xilinx Zynq FPGA Manager, operating)"));
  attach(kCard);
  EXPECT_THAT(findings("ok", {}), HasSubstr("XDMA card xdma0"));
  kernel->remove("dev");
  EXPECT_THAT(findings("absent", {}), HasSubstr("no FPGA manager or XDMA device"));
  EXPECT_THAT(findings("problem", {"--fpga", "sim:slots=2"}), HasSubstr("from 4 to 16"));
}

}  // namespace
}  // namespace ct::test
