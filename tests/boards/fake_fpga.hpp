// What is in a board's FPGA, by its addresses: a shell, gates, a CDMA and an HBICAP.
#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "fpga/boards/hardware/board.hpp"
#include "tests/boards/bitstreams.hpp"

namespace ct::test {

// By offsets in its two windows.
class Shell {
 public:
  virtual ~Shell() = default;
  virtual std::uint32_t read(std::uint32_t offset) = 0;
  virtual void write(std::uint32_t offset, std::uint32_t value) = 0;
  virtual void send(std::uint32_t offset, std::span<const std::uint32_t> words) = 0;
  virtual void receive(std::uint32_t offset, std::span<std::uint32_t> words) = 0;

  // Whether its interrupt has pulsed since the last call, or does within `timeout`.
  virtual bool take_interrupt(Nanos timeout) = 0;

  virtual void program(SlotIndex slot, std::uint32_t design) = 0;
};

// Failures that the manuals and drivers describe. Set them while no call is under way.
struct Mishaps {
  bool configuration_fails = false;
  bool shutdown_never_ends = false;
  bool decoupler_stays_closed = false;
  bool transfer_hangs = false;
  bool transfer_fails = false;
  bool hbicap_stalls = false;
  bool card_is_gone = false;  // every read gives ones
  bool no_interrupt = false;  // in the device tree
  bool other_word_size = false;
  std::size_t bytes_per_call = SIZE_MAX;  // that XDMA moves
};

class FakeFpga {
 public:
  static constexpr std::uint64_t kBufferAddress = 0x1'1800'0000;

  FakeFpga(fpga::Board described, Shell& inside) : board(std::move(described)), shell(inside) {}

  std::uint32_t read(std::uint64_t address);
  void write(std::uint64_t address, std::uint32_t value);

  // Bursts, as a DMA engine makes them. False if nothing is at those addresses.
  bool send(std::uint64_t address, std::span<const std::byte> bytes);
  bool receive(std::uint64_t address, std::span<std::byte> bytes);

  // The configuration port. False after an error.
  bool configure(std::string_view bytes, bool partial);

  // Something that would hang or corrupt a real board.
  void complain(const std::string& what);
  std::vector<std::string> complaints();

  // Such as "close 0x41200000" or "load slot 1 with 7", since the last call.
  std::vector<std::string> take_events();
  void note(std::string event);

  bool is_closed(std::uint64_t gate);

  const fpga::Board board;
  Shell& shell;
  Mishaps mishaps;
  std::atomic<bool> holds_design = true;
  std::vector<std::byte> dma_buffer;  // as the CDMA sees it
  std::function<void()> during_load;

 private:
  struct GateState {
    bool requested = false;
    int reads_until_stopped = 0;
  };

  void check_shell_is_reachable();
  const fpga::Gate* gate_at(std::uint64_t address) const;
  std::uint32_t read_gate(const fpga::Gate& gate);
  void write_gate(const fpga::Gate& gate, bool closed);
  void write_cdma(std::uint64_t offset, std::uint32_t value);
  std::uint32_t run_cdma(std::uint32_t bytes);
  void write_hbicap(std::uint64_t offset, std::uint32_t value);
  void feed_hbicap(std::span<const std::byte> bytes);

  std::recursive_mutex mutex_;
  std::vector<std::string> complaints_;
  std::vector<std::string> events_;
  std::map<std::uint64_t, GateState> gates_;
  std::map<std::uint64_t, std::uint32_t> others_;  // every other register
  std::string hbicap_words_;
  std::size_t hbicap_expected_ = 0;
};

}  // namespace ct::test
