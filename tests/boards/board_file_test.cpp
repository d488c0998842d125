#include "fpga/boards/boards.hpp"
#include "fpga/boards/simulation_settings.hpp"
#include "tests/boards/fixture.hpp"

namespace ct::test {
namespace {

TEST(SimulatedBoards, TakeSettings) {
  const fpga::SimulationSettings settings = value_of(fpga::parse_simulation(
      "SIM: Slots = 8:pace=1.5kHz:load=0:hang=20M:net=veth1:waveform=/tmp/10:30:00/a=b.vcd"));
  EXPECT_EQ(settings.slots, 8U);
  EXPECT_EQ(settings.pace_hz, 1500);
  EXPECT_EQ(settings.load_cycles, 0U);
  EXPECT_EQ(settings.hang_cycles, 20'000'000U);
  EXPECT_EQ(settings.network_interface, "veth1");
  EXPECT_EQ(settings.waveform, "/tmp/10:30:00/a=b.vcd");
  EXPECT_EQ(value_of(fpga::parse_simulation("sim:waveform=a:b:slots=5")).slots, 5U);
}

TEST(SimulatedBoards, RefuseBadSettings) {
  for (const auto& [board, advice] : {std::pair{"sim:slots=3", "from 4 to 16"},
                                      {"sim:slots=4.5", "whole number"},
                                      {"sim:slot=8", "did you mean 'slots'"},
                                      {"sim:8", "KEY=VALUE"},
                                      {"sim:hang=0", "from 1 to"},
                                      {"sim:pace=fast", "such as 2000"},
                                      {"sim:net=", "network interface"},
                                      {"sim:load=1:load=2", "set twice"},
                                      {"simm", "did you mean sim"}}) {
    EXPECT_THAT(refusal_of(fpga::check_board(board)).message, HasSubstr(advice));
  }
}

TEST_F(FakeBoard, OpensAsEachPreset) {
  for (const std::string& name : fpga::preset_names()) {
    attach(value_of(os::read_file(COTENANT_SOURCE_DIR "/boards/" + name + ".yaml", 1U << 16U)));
    board = value_of(fpga::find_board(name));
    value_of(open());
    EXPECT_THAT(fabric->info().model, testing::StartsWith(board.name));
  }
  EXPECT_EQ(value_of(fpga::find_board("PYNQ_Z1")).control.address, 0x7AA00000U);
  EXPECT_THAT(refusal_of(fpga::find_board("zcu104")).message, HasSubstr("did you mean zcu102"));
}

TEST(BoardFiles, ReadAsPeopleWriteThem) {
  const fpga::Board board = value_of(fpga::parse_board(
      "\xEF\xBB\xBFVersion: 1\r\nPart: XCZU9EG\r\nClock-MHz: 187.5\r\nAccess: ARTICo3\r\n"
      "artico3: {device: /dev/a3}\r\ntimeouts: {run: 250 ms}\r\n"
      "windows:\r\n  control: 0X00_A000_0000\r\n  data: {address: '0xb0000000', size: 1M}\r\n"));
  EXPECT_EQ(board.name, "XCZU9EG");
  EXPECT_EQ(board.clock_hz, 187.5e6);
  EXPECT_EQ(board.control.address, 0xA0000000U);
  EXPECT_EQ(board.data.address, 0xB0000000U);
  EXPECT_EQ(board.artico3_device, "a3");
  EXPECT_EQ(board.timeouts.run, std::chrono::milliseconds(250));
}

TEST(BoardFiles, FindTheStaticDesignBesideThemselves) {
  const os::TempFolder folder = value_of(os::TempFolder::create());
  const std::string file = folder.path() + "/lab.yaml";
  value_of(os::write_file(file, {kZynq, "static: bits/system.bin\n"}));
  EXPECT_EQ(value_of(fpga::find_board(file)).static_bitstream, folder.path() + "/bits/system.bin");
}

TEST(BoardFiles, AreRefusedWithTheCause) {
  const std::string start = "version: 1\npart: xc7z020\n";
  const auto windows = [&](const std::string& more) {
    return start + "windows: {data: 0x8AA00000, " + more + "}";
  };
  const std::pair<std::string, const char*> cases[] = {
      {"", "version"},
      {"version: 2\nnovelty: 1", "line 1: version is '2'; this release reads 1"},
      {"version: 1", "part is missing"},
      {"version: 1\npart: zynq", "line 2: part is 'zynq'"},
      {start, "windows.control is missing"},
      {windows("control: 70000000"), "in hexadecimal"},
      {windows("control: 0x7AA00002"), "multiple of 4"},
      {windows("control: 0xFFFFFFFFFFFFFFFC"), "in hexadecimal"},
      {windows("control: {size: 1MiB}"), "give it an address"},
      {windows("control: {address: 0x0, size: 4KiB}"), "always has 1MiB"},
      {windows("control: 0x8AA80000"), "the control window at 0x8aa80000 overlaps the data window"},
      {windows("control: 0x0, monitor: 0x7AB00000"), "give all of monitor"},
      {kZynq + "acess: uio", "line 5: unknown key 'acess'; did you mean 'access'?"},
      {kZynq + "cdma: 0x7E200000", "it belongs under uio"},
      {kZynq + "access: pcie", "write one of auto, uio, artico3, xdma"},
      {kZynq + "uio: {cdma: 0x7E200000}", "only with 'access: uio'"},
      {kZynq + "access: uio\nuio: {buffer: b}", "only with 'cdma: ADDRESS'"},
      {kZynq + "manager: ../fpga0", "without a folder"},
      {kZynq + "reconfiguration: hbicap", "only together"},
      {kZynq + "reconfiguration: overlay", "overlay.regions must list"},
      {kZynq + "reconfiguration: overlay\noverlay: {regions: [/a, /a]}", "/a is there twice"},
      {kZynq + "reconfiguration: overlay\noverlay: {regions: [a]}", "whole paths"},
      {kZynq + "access: xdma", "hbicap.control is missing"},
      {kZynq + "gates: 0x41200000", "write a list"},
      {kZynq + "gates: [{slot: 0}]", "one address"},
      {kZynq + "gates: [{decoupler: 0x0, slot: 16}]", "from 0 to 15"},
      {kZynq + "gates: [{decoupler: 0x0, slot: 0}, {decoupler: 0x0, slot: 1}]", "overlaps"},
      {kZynq + "timeouts: {load: 0}", "from 1ms"},
      {kCard + "gates: [{decoupler: 0x2000}]", "below xdma.user_base"}};
  for (const auto& [yaml, cause] : cases)
    EXPECT_THAT(refusal_of(fpga::parse_board(yaml)).message, HasSubstr(cause));
}

}  // namespace
}  // namespace ct::test
