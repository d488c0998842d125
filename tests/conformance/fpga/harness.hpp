// What an FPGA must do beyond any device. Besides those of kernels.cu, its Target has the kernels
// `snoop` and `accumulate` of tests/rtl/driver/kernels.
#pragma once

#include "core/rng.hpp"
#include "tests/conformance/harness.hpp"

namespace ct::conformance {

// One of the counters in the answer to `status`, for each slot.
std::vector<std::uint64_t> counters(Device& device, const std::string& name);
std::uint64_t total(Device& device, const std::string& name);

// An image with the declaration of `ghost`, and nothing to put in a slot.
std::string ghost_image();

// Words that are attached for as long as it lives.
class Buffer {
 public:
  Buffer(Device& device, const Words& words);

  const Arg& arg() const { return arg_; }
  Words read() const { return arg_.read<std::uint32_t>(); }

 private:
  os::Mapping mapping_;
  std::unique_ptr<Memory> memory_;
  Arg arg_{};
};

// Runs `snoop` on random secrets of random lengths. Returns what it saw that was not its own or
// computed wrongly, or nothing.
std::string snoop_once(Device& device, Slot& slot, LoadedKernel& snoop, Rng& rng);

class FpgaConformance : public Conformance {
 protected:
  std::unique_ptr<Slot> open(SlotIndex slot) const { return must(device().open(slot)); }
  void ask(const std::string& request) const { must(device().answer(request, {})); }
  std::uint64_t count(const std::string& name, SlotIndex slot) const {
    return counters(device(), name).at(slot);
  }
};

}  // namespace ct::conformance
