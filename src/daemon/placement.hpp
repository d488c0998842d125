// Where a job may run, and where it does.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "core/job.hpp"
#include "daemon/provided.hpp"
#include "variants/chooser.hpp"

namespace ct::daemon {

// One variant on one device.
struct Candidate {
  DeviceIndex device = 0;
  std::shared_ptr<const Kernel> kernel;  // whose own code for that kind is the variant
  WorkKey family{};
  WorkKey work{};
  bool shares_worker = false;
};

struct JobPlacement {
  JobSpec spec;                       // as the engine has it
  std::vector<Candidate> candidates;  // in the order of the devices
  std::uint64_t group_bytes = 0;
  std::size_t chosen = 0;

  variants::Chooser::Ticket ticket;
  std::optional<Nanos> patience;
  std::optional<std::size_t> moves_to;

  // Since it came to the chosen one; 0 until then.
  Nanos first_grant{};
  Nanos first_work{};
  // The job's totals at that time.
  Nanos ran_before{};
  Nanos busy_before{};
};

}  // namespace ct::daemon
