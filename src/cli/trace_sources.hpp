// Where `cotenant trace` gets its trace: the daemon's ring, a capture, or a monitor IP's files.
#pragma once

#include <string>

#include "trace/fetch.hpp"

namespace ct::cli {

// As typed; empty if not given.
struct MonitorIpOptions {
  bool describes_a_board() const;

  std::string con;
  std::string sig;
  std::string board;
  std::string clock_mhz;
  std::string channels;
  std::string vref;
  std::string gain;
  std::string shunt;
  std::string vdd;
  std::string slots;
  bool axi = false;
};

// Of the usual daemon.
Result<trace::Ask> connect_for_traces();

// From now on. Ctrl-C ends it early.
Result<trace::Trace> record_trace(Nanos length);

// `id` is a number, or "latest".
Result<trace::Trace> fetch_stored_capture(const std::string& id);
Result<trace::Trace> read_capture_file(const std::string& path);

// trace_monitor_ip.cpp. Sets `con` and `sig`, whatever their letter case.
Result<void> find_monitor_files(const std::string& folder, MonitorIpOptions& options);

// Prints what was assumed.
Result<trace::Trace> read_monitor_ip(const MonitorIpOptions& options);

}  // namespace ct::cli
