// Which design each slot holds, and whose data. Every load goes through here.
#pragma once

#include <array>
#include <atomic>
#include <functional>
#include <memory>
#include <mutex>

#include "device/fpga/kernel.hpp"
#include "device/fpga/shuffler.hpp"

namespace ct::fpga {

// Whose data is in a slot's banks. All zeros: nobody's, though it may be anything.
struct Occupant {
  std::uint64_t binding = 0;  // of a native job
  std::uint64_t stamp = 0;    // as in artico3_call.h

  bool operator==(const Occupant&) const = default;
};

struct SlotCounters {
  std::atomic<std::uint64_t> loads = 0;  // the prefetched ones too
  std::atomic<std::uint64_t> skipped_loads = 0;
  std::atomic<std::uint64_t> prefetched_loads = 0;
  std::atomic<std::uint64_t> failed_loads = 0;
  std::atomic<std::uint64_t> resets = 0;  // after a hang
  std::atomic<std::uint64_t> mismatches = 0;
  std::atomic<std::uint64_t> runs = 0;
  std::atomic<std::uint64_t> cycles = 0;
};

struct SlotState {
  SlotCounters counters;
  std::atomic<std::uint64_t> claims = 0;
  std::atomic<std::uint64_t> abandoned_claim = 0;  // its holder is to give up

  // Guards the rest, and the slot itself. It comes before a turn at the shuffler, and before the
  // mutex of any higher slot.
  std::mutex mutex;
  std::shared_ptr<Program> resident;
  Occupant occupant;
  bool hung_last_time = false;
  std::function<void()> disconnect_stream;  // set while it streams

  void forget_design() {
    resident.reset();
    occupant = {};
    hung_last_time = false;
  }
};

class Residency {
 public:
  explicit Residency(Fabric& fabric) : fabric_(fabric), shuffler_(fabric) {}

  Fabric& fabric() { return fabric_; }
  Shuffler& shuffler() { return shuffler_; }
  SlotState& state(SlotIndex slot) { return slots_.at(slot); }

  Result<void> check_slot(std::uint64_t slot) const;

  // Waits until the slot is the caller's alone, and disconnects its stream.
  std::unique_lock<std::mutex> claim(SlotIndex slot);

  // The caller has claimed the slot, and its clock runs. A failed load leaves it holding nothing.
  Result<void> load(SlotIndex slot, const std::shared_ptr<Program>& program);

  // Loads it unless the slot has it, streams, or has been claimed more than `claims` times.
  void load_if_unclaimed(SlotIndex slot, const std::shared_ptr<Program>& program,
                         std::uint64_t claims);

  // Always loads, then resets the slot, zeroes its banks and leaves its clock running. Whoever
  // claims the slot before release_stream calls `disconnect`, with the slot's mutex held.
  Result<void> host_stream(SlotIndex slot, const std::shared_ptr<Program>& program,
                           std::function<void()> disconnect);
  void release_stream(SlotIndex slot);

  // A number that no other binding has.
  std::uint64_t new_binding() { return ++bindings_; }

 private:
  Result<void> load_and_clear(SlotIndex slot, const std::shared_ptr<Program>& program);
  void stop_clock(SlotIndex slot);

  Fabric& fabric_;
  Shuffler shuffler_;
  std::array<SlotState, kMaxFabricSlots> slots_;
  std::atomic<std::uint64_t> bindings_ = 0;
};

}  // namespace ct::fpga
