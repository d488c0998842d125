// All that shares the simulated clock: the shell, the masters of its ports, and its slots. It knows
// nothing of threads.
#pragma once

#include <memory>
#include <vector>

#include "core/result.hpp"
#include "fpga/sim/axi_master.hpp"
#include "fpga/sim/network_end.hpp"
#include "fpga/sim/power_model.hpp"
#include "fpga/sim/region.hpp"
#include "fpga/sim/shell_model.hpp"

namespace ct::fpga {

class Circuit {
 public:
  // For which the shell holds a slot in reset after a load, and a little more.
  static constexpr std::uint64_t kResetCycles = 8;

  // Just out of reset.
  static Result<std::unique_ptr<Circuit>> create(std::uint32_t slots);

  // One cycle. True if it brought an interrupt, a frame or the end of a bus access.
  bool tick();

  std::uint64_t cycles() const { return cycles_; }
  std::uint64_t interrupts() const { return interrupts_; }

  AxiMaster control, data, service;
  NetworkEnd network;
  std::vector<Region> regions;
  ShellPins pins;

 private:
  std::unique_ptr<ShellModel> shell_;
  PowerModel power_;
  std::uint64_t cycles_ = 0;
  std::uint64_t interrupts_ = 0;
};

}  // namespace ct::fpga
