// Reads CON.BIN and SIG.BIN, which the monitor IP of an FPGA design leaves. They have no header, so
// the set-up must be told.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/result.hpp"
#include "trace/trace.hpp"

namespace ct::trace {

// Sixteen times what the largest known design holds.
inline constexpr std::size_t kMaxMonitorFileBytes = (std::size_t{8} << 20U) + 4;

struct MonitorSetup {
  static constexpr std::uint32_t kMaxSlots = 16;

  struct Rail {
    std::string name;
    double shunt_milliohms = 0;
  };

  // "zcu102", "usb", "kria", or "sim" for our simulated shell.
  static Result<MonitorSetup> of_board(std::string_view name);

  double clock_mhz = 100;
  std::vector<Rail> rails;  // whose samples take turns
  bool in_milliwatts =
      false;  // and not in an ADC's codes, which need the next three and the shunts
  double vref = 0;
  double gain = 0;
  double vdd = 0;
  bool has_axi_bits = false;
  bool is_simulated = false;
  std::optional<std::uint32_t> slots;  // whose probes come first; without it, the probes tell
};

struct MonitorFile {
  std::string name;  // for messages
  std::string_view bytes;
};

struct MonitorReading {
  Trace trace;
  std::vector<std::string> notes;  // what was assumed
};

// Either file may be absent.
Result<MonitorReading> read_monitor_files(const std::optional<MonitorFile>& con,
                                          const std::optional<MonitorFile>& sig,
                                          const MonitorSetup& setup);

}  // namespace ct::trace
