// What the simulation gives the monitor in place of a sensor: milliwatts that follow activity. The
// weights are plausible for a small Zynq, and are not measured.
#pragma once

#include <algorithm>
#include <cstdint>

#include "fpga/sim/shell_model.hpp"

namespace ct::fpga {

class PowerModel {
 public:
  static constexpr std::uint32_t kCyclesPerSample = 100;
  static constexpr std::uint32_t kStaticMilliwatts = 300;
  static constexpr std::uint32_t kClockedMilliwatts = 15;  // for each slot
  static constexpr std::uint32_t kRunningMilliwatts = 120;
  static constexpr std::uint32_t kLoadMilliwatts = 90;
  static constexpr std::uint32_t kTransferMilliwatts = 60;

  void edge(ShellPins& pins, std::uint32_t clocked_slots, std::uint32_t running_slots) {
    const bool moves_word =
        (pins.data.wvalid && pins.data.wready) || (pins.data.rvalid && pins.data.rready);
    sum_ += kStaticMilliwatts + clocked_slots * kClockedMilliwatts +
            running_slots * kRunningMilliwatts + (pins.decouple != 0 ? kLoadMilliwatts : 0) +
            (moves_word ? kTransferMilliwatts : 0);
    pins.power_valid = ++cycles_ == kCyclesPerSample;
    if (!pins.power_valid) return;
    pins.power_sample = std::min(sum_ / kCyclesPerSample, 4095U);
    sum_ = cycles_ = 0;
  }

 private:
  std::uint32_t sum_ = 0;
  std::uint32_t cycles_ = 0;
};

}  // namespace ct::fpga
