// How a command is confined to what it has been given.
#pragma once

#include <span>

#include "daemon/daemon.hpp"
#include "launch/protocol.hpp"
#include "spool/spool.hpp"

namespace ct::daemon {

struct Placement {
  const DeviceEntry& device;
  std::span<const SlotIndex> slots;
  bool node_has_gpus = false;
};

// Without its descriptors.
Result<launch::Request> request_for(const spool::Job& job, Recipe recipe,
                                    const Placement& placement, const config::Config& config);

std::string log_name(JobId job);

// Without MPS, its variables would be ignored, and jobs would silently have no limits.
Result<void> check_mps_runs(const config::Config& config);

// The devices that have this name or are of this kind; "gpu" is one too.
std::vector<DeviceIndex> devices_named(std::span<const DeviceEntry> devices, std::string_view name);

}  // namespace ct::daemon
