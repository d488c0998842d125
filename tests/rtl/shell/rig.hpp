// A simulated fabric with probe designs, and the steps of the register contract.
#pragma once

#include <gmock/gmock.h>

#include <vector>

#include "fpga/contract.hpp"
#include "fpga/sim/simulation.hpp"
#include "tests/rtl/shell/probe_slot.h"

namespace ct::fpga {

using Words = std::vector<std::uint32_t>;

inline constexpr Nanos kCycle{10};

template <typename T>
T must(Result<T> result) {
  if (!result) throw std::runtime_error(result.error().message);
  if constexpr (!std::is_void_v<T>) return std::move(*result);
}

const Design& probe_design();
Words random_words(std::size_t count, std::uint64_t seed);

// What the shell's tables say of a slot.
struct Member {
  std::uint32_t id = 0, tmr = 0, dmr = 0;
};

class Rig {
 public:
  // Every slot holds the probe, and has its clock.
  explicit Rig(const SimulationSettings& settings = {.load_cycles = 10});

  std::uint32_t read(std::uint32_t offset) { return must(fabric->registers().read(offset)); }
  void write(std::uint32_t offset, std::uint32_t value) {
    must(fabric->registers().write(offset, value));
  }

  void load(SlotIndex slot);
  void set_tables(const std::vector<Member>& members);
  void send(std::uint32_t id, std::uint32_t word, std::uint32_t block, const Words& words);
  Words receive(std::uint32_t id, std::uint32_t word, std::uint32_t block, std::size_t count);

  // These leave the tables with only that slot, under ID 15.
  void address_alone(SlotIndex slot);
  void set_register(SlotIndex slot, std::uint32_t index, std::uint32_t value);
  std::uint32_t get_register(SlotIndex slot, std::uint32_t index);
  void fill(SlotIndex slot, const Words& words);
  Words contents(SlotIndex slot, std::uint32_t words);
  void start_run(SlotIndex slot, std::uint32_t run_cycles);

  Words errors();  // of every slot
  void pass(std::uint64_t count);
  bool await_ready(std::uint32_t wanted, std::uint64_t most_cycles = 100'000);
  std::uint64_t cycles() const { return fabric->now() / kCycle; }

  std::uint32_t slots;
  std::unique_ptr<Fabric> fabric;
};

}  // namespace ct::fpga
