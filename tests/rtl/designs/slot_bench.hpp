// Drives one design's shared object pin by pin, with no shell.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "fpga/design.hpp"
#include "fpga/slot_abi.h"
#include "os/file.hpp"
#include "os/library.hpp"
#include "samples/samples.hpp"

namespace ct::test {

using Words = std::vector<std::uint32_t>;

class SlotBench {
 public:
  explicit SlotBench(fpga::Design design, std::uint32_t seed = 1, const std::string& waveform = "");
  SlotBench(const SlotBench&) = delete;
  SlotBench& operator=(const SlotBench&) = delete;
  ~SlotBench();

  const fpga::Design& design() const { return design_; }
  std::string object_path() const { return folder_.path() + "/slot.so"; }
  cotenant_slot_pins& pins() { return pins_; }

  void tick() { tick_(slot_, &pins_); }
  void reset();
  void flip(std::uint32_t word, std::uint32_t bits);

  void write(std::uint32_t first, const Words& words);
  Words read(std::uint32_t first, std::uint32_t count);
  void set_register(std::uint32_t index, std::uint32_t value) { access(false, true, index, value); }
  std::uint32_t get_register(std::uint32_t index) { return access(false, false, index, 0); }

  // Starts it. Returns the cycles until it is ready, or 0 if it is not within `limit`.
  std::uint32_t run(std::uint32_t limit = 100'000);

  // One group of a native design whose registers are counts. Returns it with the outputs replaced.
  samples::Sample call(samples::Sample group);

 private:
  std::uint32_t access(bool memory, bool writes, std::uint32_t address, std::uint32_t word);

  fpga::Design design_;
  os::TempFolder folder_ = os::TempFolder::create().value();
  os::Library library_;
  cotenant_slot_tick_fn tick_ = nullptr;
  void* slot_ = nullptr;
  cotenant_slot_pins pins_{.aresetn = 1};
};

}  // namespace ct::test
