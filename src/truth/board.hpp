// A modelled FPGA board, whose slots share one DMA port and one host.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "truth/platform.hpp"

namespace ct::truth {

struct Board {
  struct Kernel {
    double compute_ms = 0;  // for one group, as is the next
    double transfer_ms = 0;
    double watts = 0;  // of one slot while it computes
  };

  std::vector<Kernel> kernels;
  double bus_contention = 1;      // the share of each other slot's transfer that a group waits for
  double bus_watts = 0;           // during a transfer
  double host_ms = 0;             // for each group
  double host_contention_ms = 0;  // and this more for each other kernel in the mix
  std::optional<double> idle_watts;  // empty if power is unknown
};

std::shared_ptr<const Behaviour> behaviour_of(Board board);

}  // namespace ct::truth
