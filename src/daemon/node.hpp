// The parts of a running daemon that clients' requests reach.
#pragma once

#include "daemon/catalog.hpp"
#include "daemon/dispatcher.hpp"
#include "daemon/policy_switch.hpp"

namespace ct::daemon {

struct Node {
  const Options& options;
  const std::vector<DeviceEntry>& devices;  // best first; the CPU is the last
  const std::string& gpu_problem;
  Catalog& catalog;
  Trainer& trainer;
  Dispatcher& dispatcher;
  PolicySwitch& policies;
  std::uint64_t last_arena = 0;
};

// The daemon's own user, or root. Only they see other tenants' jobs, and change how it runs.
inline bool is_operator(uid_t user) { return user == 0 || user == ::geteuid(); }

}  // namespace ct::daemon
