// Raw Ethernet frames on one network interface.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "device/fpga/stream_address.hpp"
#include "os/fd.hpp"

namespace ct::fpga {

class PacketSocket {
 public:
  enum class Hears : bool { own_frames, all_frames };

  // Needs CAP_NET_RAW, and an Ethernet interface that is up.
  static Result<PacketSocket> open(const std::string& interface, Hears hears);

  int fd() const { return fd_.get(); }
  const MacAddress& address() const { return address_; }

  // False once the interface has been deleted, even if another has taken its name.
  bool is_bound() const;

  // Neither blocks. A frame of over 2,048 bytes is cut to that.
  Result<void> send(std::string_view frame) const;
  std::optional<std::string> receive() const;

 private:
  PacketSocket(os::Fd fd, MacAddress address) : fd_(std::move(fd)), address_(address) {}

  os::Fd fd_;
  MacAddress address_;
};

}  // namespace ct::fpga
