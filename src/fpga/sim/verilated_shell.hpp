// Wires ShellPins to the ports of a class that Verilator made. Only generated sources include this.
#pragma once

#include <verilated.h>

#include <bit>
#include <cstring>

#include "fpga/sim/shell_model.hpp"

#define CT_SAMPLE_AXI(port)                \
  top_.port##_awaddr = pins.port.awaddr;   \
  top_.port##_awvalid = pins.port.awvalid; \
  top_.port##_wdata = pins.port.wdata;     \
  top_.port##_wvalid = pins.port.wvalid;   \
  top_.port##_bready = 1;                  \
  top_.port##_araddr = pins.port.araddr;   \
  top_.port##_arvalid = pins.port.arvalid; \
  top_.port##_rready = pins.port.rready

#define CT_SHOW_AXI(port)                  \
  pins.port.awready = top_.port##_awready; \
  pins.port.wready = top_.port##_wready;   \
  pins.port.bresp = top_.port##_bresp;     \
  pins.port.bvalid = top_.port##_bvalid;   \
  pins.port.arready = top_.port##_arready; \
  pins.port.rdata = top_.port##_rdata;     \
  pins.port.rresp = top_.port##_rresp;     \
  pins.port.rvalid = top_.port##_rvalid

namespace ct::fpga {

template <typename Top, std::uint32_t Size>
class VerilatedShell final : public ShellModel {
 public:
  explicit VerilatedShell(std::uint32_t slots) : slots_(slots), top_(&context_) {
    top_.slot_count = slots;
  }

  void sample(const ShellPins& pins) override {
    top_.resetn = pins.resetn;
    top_.decouple = pins.decouple;
    top_.power_valid = pins.power_valid;
    top_.power_sample = pins.power_sample;
    CT_SAMPLE_AXI(control);
    CT_SAMPLE_AXI(service);
    CT_SAMPLE_AXI(data);
    top_.data_awlen = pins.data.awlen;
    top_.data_wlast = pins.data.wlast;
    top_.data_arlen = pins.data.arlen;

    std::uint32_t ready = 0;
    Streams streams;
    for (std::uint32_t slot = 0; slot < slots_; ++slot) {
      ready |= (pins.slots[slot].ready & 1U) << slot;
      top_.slot_rdata[slot] = pins.slots[slot].rdata;
      sample_streams(pins.slots[slot], slot, streams);
    }
    sample_streams(pins.network, Size, streams);
    top_.slot_ready = ready;
    top_.s_tvalid = streams.valid;
    top_.s_tlast = streams.last;
    top_.m_tready = streams.ready;
    std::memcpy(static_cast<void*>(&top_.s_tkeep), streams.keep.data(), sizeof top_.s_tkeep);
  }

  void advance(ShellPins& pins) override {
    top_.clk = 0;
    top_.eval();
    top_.clk = 1;
    top_.eval();

    pins.irq = top_.irq;
    pins.clock_enable = top_.slot_clock_enable;
    CT_SHOW_AXI(control);
    CT_SHOW_AXI(service);
    CT_SHOW_AXI(data);
    pins.data.rlast = top_.data_rlast;

    for (std::uint32_t slot = 0; slot < slots_; ++slot) {
      cotenant_slot_pins& to = pins.slots[slot];
      to.aresetn = bit(top_.slot_aresetn, slot);
      to.start = bit(top_.slot_start, slot);
      to.en = bit(top_.slot_en, slot);
      to.we = top_.slot_we;
      to.mode = top_.slot_mode;
      to.addr = top_.slot_addr;
      to.wdata = top_.slot_wdata[slot];
      show_streams(to, slot);
    }
    show_streams(pins.network, Size);
  }

 private:
  // A port's type depends on its width, so `keep` is copied as bytes.
  static_assert(std::endian::native == std::endian::little);
  using Keeps = std::array<std::uint32_t, 3>;

  struct Streams {
    std::uint32_t valid = 0, last = 0, ready = 0;
    Keeps keep{};
  };

  // Otherwise it starts a thread for each core.
  struct Context : VerilatedContext {
    Context() { threads(1); }
  };

  static std::uint8_t bit(std::uint32_t bits, std::uint32_t index) { return bits >> index & 1U; }

  void sample_streams(const cotenant_slot_pins& from, std::uint32_t port, Streams& streams) {
    streams.ready |= (from.in_ready & 1U) << port;
    if ((from.out.valid & 1U) == 0) return;
    streams.valid |= 1U << port;
    streams.last |= (from.out.last & 1U) << port;
    streams.keep[port / 8] |= (from.out.keep & 0xFU) << port % 8 * 4;
    top_.s_tdata[port] = from.out.data;
  }

  void show_streams(cotenant_slot_pins& to, std::uint32_t port) const {
    to.out_ready = bit(top_.s_tready, port);
    to.in.valid = bit(top_.m_tvalid, port);
    if (to.in.valid == 0) return;
    Keeps keep{};
    std::memcpy(keep.data(), &top_.m_tkeep, sizeof top_.m_tkeep);
    to.in.keep = keep[port / 8] >> port % 8 * 4 & 0xFU;
    to.in.last = bit(top_.m_tlast, port);
    to.in.data = top_.m_tdata[port];
  }

  std::uint32_t slots_;
  Context context_;
  Top top_;
};

}  // namespace ct::fpga
