// A byte that chooses the set-up, a CON.BIN and a SIG.BIN. What is read is a sound trace.
#include "trace/monitor_ip.hpp"
#include "fuzz.hpp"
#include "trace/capture_file.hpp"
#include "trace/exports.hpp"

using namespace ct;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size == 0) return 0;
  constexpr std::string_view kBoards[] = {"zcu102", "usb", "kria", "kria"};
  auto setup = trace::MonitorSetup::of_board(kBoards[data[0] & 3U]).value();
  setup.has_axi_bits = (data[0] & 4U) != 0;
  if (data[0] >= 8) setup.slots = data[0] / 8 - 1;
  std::string_view rest = fuzz::text_of(data + 1, size - 1);
  const std::optional con = trace::MonitorFile{"CON.BIN", fuzz::take_part(rest)};
  const std::optional sig = trace::MonitorFile{"SIG.BIN", rest};
  for (const auto& reading :
       {read_monitor_files(con, sig, setup), read_monitor_files(con, {}, setup),
        read_monitor_files({}, sig, setup)}) {
    if (!fuzz::accepted(reading)) continue;
    fuzz::check_notes(reading->notes);
    // The reader of captures checks every index and time.
    const auto again = trace::decode_capture(trace::encode_capture(reading->trace));
    CT_ASSERT(again && trace::to_csv(*again) == trace::to_csv(reading->trace));
  }
  return 0;
}
