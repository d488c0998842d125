// The protocol of the shuffler, which joins the slots to the control and data windows.
//
// Nothing else touches those windows. Only the slots being addressed are ever programmed, and all
// under one ID, so 16 slots need no 16th ID and no ID is too high for the Linux driver's window.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <span>

#include "fpga/contract.hpp"
#include "fpga/fabric.hpp"

namespace ct::fpga {

// Bit s stands for slot s.
using SlotMask = std::uint32_t;

constexpr SlotMask slot_mask(SlotIndex slot) { return 1U << slot; }

// A failed access may have left a transfer half done, which would swallow the next tenant's words.
// So it is COTENANT_DEVICE_LOST, and so is everything after it.
class Shuffler {
 public:
  class Turn;

  explicit Shuffler(Fabric& fabric) : registers_(fabric.registers()), dma_(fabric.dma()) {}

  // Undoes whatever an earlier owner left programmed, and counts the slots. It comes first.
  Result<void> take_over();
  std::uint32_t slots() const { return slots_; }

  // Waits for the sole use of both windows, first come first served. Several slots act as one: all
  // take the same writes, and reads are voted.
  Turn turn(SlotMask addressed);

 private:
  Registers& registers_;
  Dma& dma_;
  std::uint32_t slots_ = 0;
  std::atomic<std::uint32_t> next_ticket_ = 0;
  std::atomic<std::uint32_t> serving_ = 0;

  // These belong to whoever has the turn.
  std::optional<SlotMask> programmed_;
  SlotMask clocks_ = 0;
  std::optional<Error> lost_;
};

class Shuffler::Turn {
 public:
  Turn(Shuffler& shuffler, SlotMask addressed);
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn();

  void address(SlotMask slots) { addressed_ = slots; }

  // A slot whose clock is stopped ignores everything else here.
  Result<void> set_clocks(bool running);

  Result<void> write_register(std::uint32_t index, std::uint32_t value);
  Result<std::uint32_t> read_register(std::uint32_t index);

  // The end of a block starts the kernel, unless it is held. No words are a start by command.
  Result<void> send(std::uint32_t first_word, std::span<const std::uint32_t> block);
  Result<void> receive(std::uint32_t first_word, std::span<std::uint32_t> block);

  // Zeroes the kernel's registers and stops its run. The banks keep their data.
  Result<void> reset();

  // Follows a start. Once it returns, `ready` tells of that run and not of the one before.
  Result<void> outwait_stale_ready();

  // Those of the addressed slots whose `ready` is 1.
  Result<SlotMask> ready();

  Result<std::uint32_t> cycles(SlotIndex slot);

  // The words in which the slot was outvoted since this was last asked.
  Result<std::uint32_t> take_errors(SlotIndex slot);

  Result<std::uint32_t> slot_count();

 private:
  friend class Shuffler;

  Result<std::uint32_t> read(std::uint32_t offset);
  Result<void> write(std::uint32_t offset, std::uint32_t value);
  Result<void> write_nibbles(std::uint32_t offset, SlotMask slots);
  Result<void> program_slots();
  Result<void> set_up_transfer(std::size_t words);
  Result<void> lose_device_unless(Result<void> access);

  Shuffler& shuffler_;
  SlotMask addressed_;
};

inline Shuffler::Turn Shuffler::turn(SlotMask addressed) { return {*this, addressed}; }

}  // namespace ct::fpga
