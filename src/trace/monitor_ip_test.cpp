// No file from real hardware is at hand, so these are made from the monitor's description.
#include "trace/monitor_ip.hpp"

#include <gmock/gmock.h>

namespace ct::trace {
namespace {

using namespace std::chrono_literals;
using testing::_;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;

std::string words(const std::vector<std::uint32_t>& values) {
  std::string bytes;
  for (const std::uint32_t value : values) {
    for (const unsigned shift : {0, 8, 16, 24}) bytes += static_cast<char>(value >> shift);
  }
  return bytes;
}

MonitorSetup board(std::string_view name) { return MonitorSetup::of_board(name).value(); }

Result<Trace> read_bins(const std::optional<std::string>& con,
                        const std::optional<std::string>& sig,
                        const MonitorSetup& setup = board("zcu102")) {
  const auto file = [](const char* name, const std::optional<std::string>& bytes) {
    return bytes ? std::optional(MonitorFile{name, *bytes}) : std::nullopt;
  };
  CT_ASSIGN(MonitorReading reading,
            read_monitor_files(file("first", con), file("second", sig), setup));
  return std::move(reading.trace);
}

auto is_run(SlotIndex slot, Nanos begin, Nanos end) {
  return FieldsAre(begin, end, _, _, _, 0U, slot, Activity::run);
}

// The milliwatts per code are those published for each set-up.
TEST(MonitorIp, TurnsCodesIntoWatts) {
  const Trace two = read_bins(words({1000, 100, 2000, 4095, 7, 50'000}), {}).value();
  EXPECT_EQ(two.end, 500us);
  EXPECT_THAT(
      two.series,
      ElementsAre(FieldsAre(Quantity::rail_power, "PS", ElementsAre(0us, 250us),
                            ElementsAre(DoubleNear(1.0376, 1e-4), DoubleNear(2.0752, 1e-4))),
                  FieldsAre(Quantity::rail_power, "PL", ElementsAre(0us, 250us),
                            ElementsAre(DoubleNear(0.2594, 1e-4), DoubleNear(10.6224, 1e-3)))));
  EXPECT_NEAR(read_bins(words({1000, 9000}), {}, board("USB"))->series.at(0).values.at(0), 1.2110,
              1e-4);
  MonitorSetup kria = board("kria");
  kria.clock_mhz = 250;
  EXPECT_THAT(read_bins(words({3200, 5100, 1'000'000}), {}, kria)->series,
              ElementsAre(FieldsAre(Quantity::power, _, ElementsAre(0ms, 2ms),
                                    ElementsAre(DoubleNear(3.2, 1e-9), DoubleNear(5.1, 1e-9)))));
}

TEST(MonitorIp, TurnsTogglesIntoRunsAndSignals) {
  const std::string sig =
      words({0, 0b0'00'00'10,                       // slot 0 is ready, and 1 is running
             100, 0b0'00'00'11,                     // 0 starts, and is ready no longer
             101, 0b0'00'00'01, 200, 0b1'00'10'00,  // 1 is ready, and probe 6 rises
             300, 0b0'00'11'10,                     // 0 is ready, and 1 starts
             400, 0b1'00'01'00, 0, 0xffffffff,      // padding
             0, 0});
  const Trace trace = read_bins(words({1, 1, 5000}), sig).value();
  EXPECT_THAT(trace.devices, ElementsAre(FieldsAre("fpga", 2)));
  EXPECT_THAT(trace.spans,
              ElementsAre(is_run(1, 0us, 2us), is_run(0, 1us, 3us), is_run(1, 3us, 50us)));
  EXPECT_THAT(trace.signals,
              ElementsAre(FieldsAre("probe 6", ElementsAre(0us, 2us, 4us), ElementsAre(0, 1, 0))));

  MonitorSetup no_slots = board("zcu102");
  no_slots.slots = 0;
  EXPECT_EQ(read_bins({}, sig, no_slots)->signals.size(), 5U);
}

TEST(MonitorIp, ReadsAxiBits) {
  MonitorSetup setup = board("zcu102");
  setup.has_axi_bits = true;
  const Trace trace =
      read_bins({}, words({0, 99, 1U << 31U, 1, 100, 99, 1U << 31U, 3}), setup).value();
  EXPECT_THAT(trace.spans, ElementsAre(is_run(0, 0us, 1us)));
  EXPECT_THAT(trace.signals,
              ElementsAre(FieldsAre("axi 31", ElementsAre(0us, 1us), ElementsAre(1, 0))));
}

TEST(MonitorIp, FollowsTheCounterAcrossItsWrap) {
  const Trace trace =
      read_bins(words({1, 1, 10'704}), words({0, 2, 4'294'967'000, 3, 704, 3})).value();
  EXPECT_THAT(trace.spans, ElementsAre(is_run(0, 42'949'670us, 42'949'680us)));
  EXPECT_EQ(trace.end, 42'949'780us);
}

TEST(MonitorIp, RefusesEachBadFileByName) {
  const std::string con = words({900, 300, 880, 310, 870, 320, 860, 100'000});
  const std::string sig = words({0, 2, 20'000, 3, 20'001, 1, 90'000, 2});
  const auto refusal = [](const auto& result) {
    return result ? "(accepted)" : result.error().message;
  };
  ASSERT_TRUE(read_bins(con, sig));
  EXPECT_THAT(refusal(read_bins("", sig)), HasSubstr("first is empty"));
  EXPECT_THAT(refusal(read_bins(con, "")), HasSubstr("second is empty"));
  EXPECT_THAT(refusal(read_bins(con.substr(0, 30), sig)), HasSubstr("first has 30 bytes"));
  EXPECT_THAT(refusal(read_bins(con, sig.substr(0, 28))), HasSubstr("second has 28 bytes"));
  EXPECT_THAT(refusal(read_bins(con.substr(0, 4), sig)), HasSubstr("first holds no sample"));
  EXPECT_THAT(refusal(read_bins(words(std::vector<std::uint32_t>(5000, 900)), {})),
              HasSubstr("cut short"));
  EXPECT_THAT(refusal(read_bins(sig, {})), HasSubstr("first is no CON.BIN"));
  EXPECT_THAT(refusal(read_bins(sig, {}, board("kria"))), HasSubstr("is a SIG.BIN"));
  EXPECT_THAT(refusal(read_bins({}, con)), HasSubstr("second is no SIG.BIN"));
  EXPECT_THAT(refusal(read_bins(std::string(9 << 20, 0), {})), HasSubstr("first is larger"));
  MonitorSetup shorted = board("usb");
  shorted.rails[0].shunt_milliohms = 0;
  EXPECT_THAT(refusal(read_bins(con, {}, shorted)), HasSubstr("a shunt is 0"));
}

}  // namespace
}  // namespace ct::trace
