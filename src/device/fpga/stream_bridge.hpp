// Carries frames between a network interface and a FramePort, on a thread of its own. The fabric's
// time passes on its account only while frames are in flight.
#pragma once

#include <atomic>
#include <memory>
#include <thread>

#include "device/fpga/stream_socket.hpp"
#include "device/fpga/stream_switch.hpp"

namespace ct::fpga {

class StreamBridge {
 public:
  // `fabric` has a switch and a FramePort, and must outlive the bridge.
  static Result<std::unique_ptr<StreamBridge>> start(Fabric& fabric);

  StreamBridge(Fabric& fabric, PacketSocket socket, os::Fd stop);
  ~StreamBridge();

  bool has_interface() const { return socket_.is_bound(); }

  // Frames from the switch that the interface did not take.
  std::uint64_t unsent() const { return unsent_; }

 private:
  void run();
  void carry_until_quiet();
  bool feed();
  bool switch_has_worked();

  Fabric& fabric_;
  PacketSocket socket_;
  os::Fd stop_;
  std::optional<std::string> refused_;  // by a full FramePort, and to be offered again
  FateCounts fates_{};
  std::atomic<std::uint64_t> unsent_ = 0;
  std::atomic<bool> is_stopping_ = false;
  std::thread thread_;
};

}  // namespace ct::fpga
