// The shell's RTL, as the rest of the simulation sees it: its pins and its clock.
#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "fpga/slot_abi.h"

namespace ct::fpga {

// AXI4-Lite leaves out the lengths and the marks of a last beat. Responses are always taken at
// once.
struct AxiPins {
  // From the master.
  std::uint32_t awaddr = 0, wdata = 0, araddr = 0;
  std::uint8_t awlen = 0, arlen = 0;
  bool awvalid = false, wvalid = false, wlast = false, arvalid = false, rready = true;

  // From the shell.
  std::uint32_t rdata = 0;
  std::uint8_t bresp = 0, rresp = 0;
  bool awready = false, wready = false, bvalid = false;
  bool arready = false, rvalid = false, rlast = true;
};

struct ShellPins {
  bool resetn = false;
  std::uint32_t decouple = 0;
  std::uint32_t clock_enable = 0;
  bool irq = false;
  AxiPins control, data, service;
  std::array<cotenant_slot_pins, 16> slots{};
  cotenant_slot_pins network{};  // only its streams, named as a slot's are
  bool power_valid = false;
  std::uint16_t power_sample = 0;
};

class ShellModel {
 public:
  virtual ~ShellModel() = default;

  // A rising edge has two halves, between which all else takes its own edge: the shell notes its
  // inputs, and then changes its outputs.
  virtual void sample(const ShellPins& pins) = 0;
  virtual void advance(ShellPins& pins) = 0;
};

// A shell that was built for `Size` slots, of which the first `slots` are fitted. The build defines
// these.
template <std::uint32_t Size>
std::unique_ptr<ShellModel> make_shell_model(std::uint32_t slots);
template <>
std::unique_ptr<ShellModel> make_shell_model<4>(std::uint32_t slots);
template <>
std::unique_ptr<ShellModel> make_shell_model<8>(std::uint32_t slots);
template <>
std::unique_ptr<ShellModel> make_shell_model<16>(std::uint32_t slots);

}  // namespace ct::fpga
