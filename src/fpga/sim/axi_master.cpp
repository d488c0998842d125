#include "fpga/sim/axi_master.hpp"

#include <algorithm>

#include "core/result.hpp"

namespace ct::fpga {
namespace {

constexpr std::uint32_t kAxiPageBytes = 4096;
constexpr std::uint32_t kAxiAddressMask = 0xFFFFF;

}  // namespace

void AxiMaster::begin_write(std::uint32_t address, std::span<const std::uint32_t> words) {
  source_ = words.data();
  begin(address, words.size());
}

void AxiMaster::begin_read(std::uint32_t address, std::span<std::uint32_t> words) {
  source_ = nullptr;
  target_ = words.data();
  begin(address, words.size());
}

void AxiMaster::begin(std::uint32_t address, std::size_t words) {
  CT_ASSERT(is_idle());
  address_ = address;
  words_left_ = words;
  was_refused_ = false;
  if (words != 0) phase_ = Phase::between_bursts;
}

void AxiMaster::edge(AxiPins& pins) {
  if (phase_ == Phase::writing) write_edge(pins);
  if (phase_ == Phase::reading) read_edge(pins);
  if (phase_ == Phase::between_bursts) begin_burst(pins);
  if (phase_ == Phase::completing && latency_left_-- == 0) phase_ = Phase::idle;
}

void AxiMaster::begin_burst(AxiPins& pins) {
  const std::uint32_t room = (kAxiPageBytes - address_ % kAxiPageBytes) / 4;
  beats_left_ = std::min<std::size_t>(words_left_, std::min(habits_.burst_words, room));
  words_left_ -= beats_left_;
  const std::uint32_t address = address_;
  address_ = (address + 4 * beats_left_) & kAxiAddressMask;
  if (source_ != nullptr) {
    phase_ = Phase::writing;
    pins.awaddr = address;
    pins.awlen = beats_left_ - 1;
    pins.awvalid = true;
    offer_word(pins);
  } else {
    phase_ = Phase::reading;
    pins.araddr = address;
    pins.arlen = beats_left_ - 1;
    pins.arvalid = true;
  }
}

void AxiMaster::offer_word(AxiPins& pins) {
  pins.wvalid = beats_left_ != 0 && !stalls();
  if (!pins.wvalid) return;
  pins.wdata = *source_++;
  pins.wlast = --beats_left_ == 0;
}

void AxiMaster::write_edge(AxiPins& pins) {
  if (pins.bvalid) {
    CT_ASSERT(!pins.awvalid && !pins.wvalid && beats_left_ == 0);
    was_refused_ = was_refused_ || pins.bresp != 0;
    end_burst();
    return;
  }
  if (pins.awready) pins.awvalid = false;
  if (!pins.wvalid || pins.wready) offer_word(pins);
}

void AxiMaster::read_edge(AxiPins& pins) {
  if (pins.arready) pins.arvalid = false;
  if (pins.rvalid && pins.rready) {
    *target_++ = pins.rdata;
    was_refused_ = was_refused_ || pins.rresp != 0;
    CT_ASSERT(pins.rlast == (beats_left_ == 1));
    if (--beats_left_ == 0) end_burst();
  }
  pins.rready = !stalls();
}

void AxiMaster::end_burst() {
  phase_ = words_left_ != 0 ? Phase::between_bursts : Phase::completing;
  latency_left_ = source_ != nullptr ? habits_.write_latency : 0;
}

}  // namespace ct::fpga
