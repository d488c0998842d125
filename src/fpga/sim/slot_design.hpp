// A design that runs in a simulated slot: its own copy of a shared object as in slot_abi.h.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "fpga/slot_abi.h"
#include "os/library.hpp"

namespace ct::fpga {

class SlotDesign {
 public:
  // `name` is for messages. `waveform` may be empty.
  static Result<std::unique_ptr<SlotDesign>> open(const std::string& name, std::string_view code,
                                                  std::uint32_t seed, const std::string& waveform);

  void tick(cotenant_slot_pins& pins) { tick_(state_.get(), &pins); }
  void flip(std::uint32_t word, std::uint32_t bits) { flip_(state_.get(), word, bits); }

 private:
  os::Library library_;  // which must outlive the state
  std::unique_ptr<void, cotenant_slot_destroy_fn> state_{nullptr, nullptr};
  cotenant_slot_tick_fn tick_ = nullptr;
  cotenant_slot_flip_fn flip_ = nullptr;
};

}  // namespace ct::fpga
