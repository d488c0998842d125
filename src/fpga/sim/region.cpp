#include "fpga/sim/region.hpp"

#include "fpga/contract.hpp"

namespace ct::fpga {

std::unique_ptr<SlotDesign> Region::erase() {
  is_erased_ = true;
  run_ = Run::none;
  return std::move(design_);
}

void Region::program(std::unique_ptr<SlotDesign> design) {
  design_ = std::move(design);
  is_erased_ = false;
}

void Region::edge(cotenant_slot_pins& pins, bool is_clocked) {
  if (is_erased_) {
    show_garbage(pins);
  } else if (!design_) {
    pins.ready = 1;
    pins.rdata = 0xDEADBEEF;
    pins.in_ready = 1;
  } else if (is_clocked) {
    design_->tick(pins);
    follow_run(pins);
  }
}

void Region::follow_run(cotenant_slot_pins& pins) {
  if (pins.aresetn == 0) {
    run_ = Run::none;
    is_held_ = false;
    return;
  }
  if (run_ == Run::none && pins.start != 0 && !is_held_) run_ = Run::asked_for;
  if (pins.en != 0 && pins.we != 0 && pins.mode == 0 && pins.addr == kHoldRegister)
    is_held_ = (pins.wdata & 1U) != 0;
  if (run_ == Run::asked_for && pins.ready == 0) run_ = Run::under_way;
  if (run_ == Run::under_way && pins.ready != 0) {
    run_ = std::exchange(will_hang_, false) ? Run::hung : Run::none;
    if (run_ == Run::none) {
      for (const auto& [word, bits] : std::exchange(upsets_, {})) design_->flip(word, bits);
    }
  }
  if (run_ == Run::hung) pins.ready = 0;
}

void Region::show_garbage(cotenant_slot_pins& pins) {
  const std::uint64_t words = garbage_.next();
  const std::uint64_t bits = garbage_.next();
  pins.rdata = words;
  pins.out.data = words >> 32U;
  pins.out.keep = bits & 0xFU;
  pins.out.last = bits >> 4U & 1U;
  pins.out.valid = bits >> 5U & 1U;
  pins.in_ready = bits >> 6U & 1U;
  pins.ready = bits >> 7U & 1U;
}

}  // namespace ct::fpga
