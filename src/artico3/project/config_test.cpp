#include "artico3/project/config.hpp"

#include <gmock/gmock.h>

namespace ct::artico3 {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Config with_general(const std::string& lines) {
  return parse_config("[General]\n" + lines + "\n[A3Kernel@K]\nHwSource = hls").value();
}

TEST(BuildConfig, ReadsKernelsWithTheirDefaults) {
  const Config config = parse_config(
                            "[General]\nName = Demo\nTargetBoard = zcu102,1\n"
                            "[A3Kernel@AddVector]\nHwSource = vhdl\n"
                            "[A3Kernel@b]\nHwSource = verilog\nMemBytes = 65536\nMemBanks = 3\n"
                            "Regs = 0\nRstPol = high\n")
                            .value();
  EXPECT_EQ(config.name, "Demo");
  EXPECT_EQ(config.board_slots(), 8U);
  EXPECT_THAT(config.kernels, ElementsAre(KernelConfig{"addvector", HwSource::vhdl, 16384, 2, 4},
                                          KernelConfig{"b", HwSource::verilog, 65536, 3, 0, true}));
}

TEST(BuildConfig, ReadsFilesAsPeopleSaveThem) {
  const Config clean = parse_config("[A3Kernel@k]\nHwSource = hls\nMemBytes = 256\n").value();
  for (const char* text :
       {"\xef\xbb\xbf[A3Kernel@k]\r\nHwSource = hls\r\nMemBytes = 256",
        "; old Mac\r[A3Kernel@k]\rHwSource = hls\rMemBytes = 256\r",
        " [ a3kernel @ K ] # one\n\thwsource=HLS\n\n  MEMBYTES : \"0x100\" # two"})
    EXPECT_EQ(parse_config(text).value(), clean) << text;
}

TEST(BuildConfig, SplitsFlagsWithoutAShell) {
  const Config config = with_general(
      "CFlags = -O2, -DA=\\\"x\\\" '-DB=`y` #z' -DC=1,2\n  -I $(SDK) -g\n"
      "LdLibs = m,-ldl -l rt\nLdFlags = -Wl,-z,-now");
  EXPECT_THAT(config.compile_flags, ElementsAre("-O2", "-DA=\"x\"", "-DB=`y` #z", "-DC=1,2", "-g"));
  EXPECT_THAT(config.link_flags, ElementsAre("-Wl,-z,-now", "-lm", "-ldl", "-l", "rt"));
  EXPECT_THAT(config.notes, ElementsAre(HasSubstr("$(SDK)")));
  EXPECT_THAT(with_general("CFlags = \"-O2 -g\"").compile_flags, ElementsAre("-O2", "-g"));
}

TEST(BuildConfig, NamesTheLineOfAMistake) {
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {"", "declares no kernel"},
           {"Name = x", "line 1: expected a section"},
           {"[General]\nCFlags = 'a", "line 2: CFlags is ''a'; close"},
           {"[A3Kernel@k]\nRegs = 1", "line 1: [A3Kernel@k]: add HwSource"},
           {"[A3Kernel@../k]\nHwSource = hls", "identifier"},
           {"[A3Kernel@k]\nHwSource = chisel", "line 2: HwSource is 'chisel'"},
           {"[A3Kernel@k]\nHwSource = hls\nRegs = -1", "line 3: Regs is '-1'"},
           {"[A3Kernel@k]\nHwSource = hls\nMemBytes = 65537", "1 to 65536 bytes"},
           {"[A3Kernel@k]\nHwSource = hls\n[A3Kernel@K]", "line 3: [A3Kernel@K]: an earlier"}})
    EXPECT_THAT(parse_config(text).error().message, HasSubstr(cause));
  EXPECT_THAT(parse_config("[A3Kernel@k]\nHwSource = hls\nMemByte = 8")->notes,
              ElementsAre(HasSubstr("did you mean MemBytes?")));
}

}  // namespace
}  // namespace ct::artico3
