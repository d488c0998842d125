// The registers of hw/stream/stream_switch.sv.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "device/fpga/stream_address.hpp"
#include "fpga/fabric.hpp"

namespace ct::fpga {

// What became of a frame, in the order of the switch's counters.
enum class Fate : std::uint8_t {
  delivered,
  runt,
  oversize,
  unknown_destination,
  not_connected,
  wrong_key,
  stalled,
  no_sender,
};
inline constexpr std::array<std::string_view, 8> kFateNames{
    "delivered",     "runt",      "oversize", "unknown_destination",
    "not_connected", "wrong_key", "stalled",  "no_sender"};
using FateCounts = std::array<std::uint32_t, kFateNames.size()>;

// Its frames since it was connected.
struct SlotTraffic {
  bool connected = false;
  std::uint32_t entered = 0;
  std::uint32_t emitted = 0;
  std::uint32_t dropped = 0;
};

class StreamSwitch {
 public:
  // For how long a slot may keep the network's frames waiting, unless that is set.
  static constexpr std::uint32_t kPatienceCycles = 32768;

  explicit StreamSwitch(Window& window) : window_(&window) {}

  // Frames for the first address that it returns pass through `slots` in turn, and go back to their
  // sender. Each slot must have been loaded since it was last connected. After a failure, some may
  // be connected, but none has an address that anyone knows.
  Result<std::vector<MacAddress>> connect(std::span<const SlotIndex> slots);

  // The switch forgets all that it holds for the slot, or from it.
  Result<void> disconnect(SlotIndex slot);

  Result<void> set_patience(std::uint32_t cycles);
  Result<FateCounts> fates();
  Result<SlotTraffic> traffic(SlotIndex slot);

 private:
  Result<void> write_address(std::uint32_t offset, const MacAddress& address);

  Window* window_;
};

}  // namespace ct::fpga
