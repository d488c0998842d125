// What a board file says. docs/boards.md describes each key.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/ids.hpp"

namespace ct::fpga {

// Addresses on the FPGA's AXI bus.
struct AddressRange {
  std::string name;  // for messages, as "the control window"
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;

  std::uint64_t end() const { return address + bytes; }
};

// Cuts a slot off while it is loaded.
struct Gate {
  enum class Kind : std::uint8_t { decoupler, shutdown_manager };

  Kind kind = Kind::decoupler;
  AddressRange registers;
  std::optional<SlotIndex> slot;  // none: it is in front of them all
};

struct Board {
  // `automatic` is the ARTICo³ driver if its node is there, and else UIO.
  enum class Access : std::uint8_t { automatic, uio, artico3, xdma };
  enum class Loading : std::uint8_t { manager, overlay, hbicap };

  struct Timeouts {
    Nanos run = std::chrono::seconds(1);
    Nanos transfer = std::chrono::seconds(1);
    Nanos gate = std::chrono::seconds(1);
    Nanos load = std::chrono::seconds(10);
    Nanos lock = std::chrono::seconds(2);
  };

  struct Uio {
    std::optional<AddressRange> cdma;  // none: the CPU copies
    std::string buffer = "udmabuf0";
  };

  struct Xdma {
    std::uint32_t card = 0;
    std::uint64_t user_base = 0;  // the address at offset 0 of the node `_user`
    std::uint32_t channel = 0;
    std::optional<std::uint32_t> event;  // none: the ready bits are polled
  };

  struct Overlay {
    std::vector<std::string> regions;  // a path in the device tree for each slot
    std::string static_region = "/fpga-full";
  };

  struct Hbicap {
    AddressRange control;
    AddressRange data;
    std::uint32_t channel = 1;
  };

  std::string name;
  std::string part;
  double clock_hz = 100e6;
  std::string static_bitstream;  // a path; or empty
  Timeouts timeouts;

  AddressRange control;
  AddressRange data;
  std::optional<AddressRange> monitor;
  std::optional<AddressRange> monitor_power;
  std::optional<AddressRange> monitor_events;
  std::optional<AddressRange> stream_switch;
  std::vector<Gate> gates;

  Access access = Access::automatic;
  Uio uio;
  std::string artico3_device = "artico3";
  Xdma xdma;

  Loading loading = Loading::manager;
  std::string manager = "fpga0";
  Overlay overlay;
  Hbicap hbicap;

  // The windows of registers that it names, apart from the control window.
  std::vector<AddressRange> other_registers() const {
    std::vector<AddressRange> all;
    for (const auto& range : {monitor, monitor_power, monitor_events, stream_switch, uio.cdma}) {
      if (range) all.push_back(*range);
    }
    for (const Gate& gate : gates) all.push_back(gate.registers);
    if (loading == Loading::hbicap) all.push_back(hbicap.control);
    return all;
  }
};

}  // namespace ct::fpga
