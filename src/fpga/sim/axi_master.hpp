// A bus-functional AXI master, as a processor or a DMA engine would drive a port. One word at a
// time, it is an AXI4-Lite master too.
#pragma once

#include <cstdint>
#include <span>

#include "core/rng.hpp"
#include "fpga/sim/shell_model.hpp"

namespace ct::fpga {

class AxiMaster {
 public:
  struct Habits {
    std::uint32_t burst_words = 256;  // at most; no burst crosses 4 KiB
    std::uint32_t write_latency = 4;  // cycles from the last response until the caller hears of it
    std::uint32_t stall_percent = 0;  // of cycles in which it has no word, or no room for one
  };

  void set_habits(const Habits& habits) { habits_ = habits; }

  // Only while it is idle. The words must stay until it is idle again.
  void begin_write(std::uint32_t address, std::span<const std::uint32_t> words);
  void begin_read(std::uint32_t address, std::span<std::uint32_t> words);

  bool is_idle() const { return phase_ == Phase::idle; }
  bool was_refused() const { return was_refused_; }  // some response was an error

  // Not while it is idle.
  void edge(AxiPins& pins);

 private:
  enum class Phase : std::uint8_t { idle, between_bursts, writing, reading, completing };

  void begin(std::uint32_t address, std::size_t words);
  void begin_burst(AxiPins& pins);
  void write_edge(AxiPins& pins);
  void read_edge(AxiPins& pins);
  void offer_word(AxiPins& pins);
  void end_burst();
  bool stalls() { return habits_.stall_percent != 0 && rng_.below(100) < habits_.stall_percent; }

  Habits habits_;
  Rng rng_{1};
  Phase phase_ = Phase::idle;
  const std::uint32_t* source_ = nullptr;  // or else it reads
  std::uint32_t* target_ = nullptr;
  std::uint32_t address_ = 0;
  std::size_t words_left_ = 0;  // after this burst
  std::uint32_t beats_left_ = 0;
  std::uint32_t latency_left_ = 0;
  bool was_refused_ = false;
};

}  // namespace ct::fpga
