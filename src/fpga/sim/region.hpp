// The reconfigurable region behind a slot's port: what it holds, and the faults that await it.
#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "core/rng.hpp"
#include "fpga/sim/slot_design.hpp"

namespace ct::fpga {

class Region {
 public:
  // From now until `program`, its outputs are garbage. Returns what it held, which may be nothing.
  std::unique_ptr<SlotDesign> erase();
  void program(std::unique_ptr<SlotDesign> design);

  // As in Faults. Both outlast a load.
  void upset(std::uint32_t word, std::uint32_t bits) { upsets_.emplace_back(word, bits); }
  void hang() { will_hang_ = true; }

  bool is_running() const { return run_ == Run::under_way; }

  void edge(cotenant_slot_pins& pins, bool is_clocked);

 private:
  // A start that the design ignores leaves `ready` high, and is no run.
  enum class Run : std::uint8_t { none, asked_for, under_way, hung };

  void follow_run(cotenant_slot_pins& pins);
  void show_garbage(cotenant_slot_pins& pins);

  std::unique_ptr<SlotDesign> design_;  // or else the placeholder
  bool is_erased_ = false;
  Run run_ = Run::none;
  bool is_held_ = false;
  bool will_hang_ = false;
  std::vector<std::pair<std::uint32_t, std::uint32_t>> upsets_;
  Rng garbage_{2};
};

}  // namespace ct::fpga
