// CPU cores as slots.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "device/device.hpp"

namespace ct::cpu {

// The processors that this process may use.
struct Topology {
  std::string model;
  std::uint32_t cores = 0;
  std::vector<int> cpus;  // one hardware thread of each core first, then their siblings

  // The processor of each of `slots` slots; with 0, of one slot for each core.
  std::vector<int> place(std::uint32_t slots) const;
};

Result<Topology> discover();

// Slot i runs on processor cpus[i].
std::unique_ptr<Device> open_device(std::vector<int> cpus);

DeviceInfo describe(const Topology& topology, std::uint32_t slots);

Result<void> pin_this_thread(int cpu);

}  // namespace ct::cpu
