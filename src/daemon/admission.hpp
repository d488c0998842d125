// Checks what a client asks for, and turns it into a job.
#pragma once

#include <span>

#include "daemon/catalog.hpp"
#include "daemon/job.hpp"

namespace ct::daemon {

struct Admitted {
  Job job;
  JobSpec spec;  // without its id
  WorkKey family{};
  std::uint64_t group_bytes = 0;
};

// For a tenant whose quota on the device is 0.
Error no_slots_error(const Tenant& tenant, const DeviceEntry& device);

// Of the devices that the request allows, takes the best kind, and of those the one with the fewest
// jobs.
Result<Admitted> admit(const std::shared_ptr<Session>& session, const wire::Request& request,
                       const Catalog& catalog, std::span<const DeviceEntry> devices,
                       std::span<const std::size_t> jobs_by_device);

// The job that serves a client's lane for one turn.
Admitted admit_stream(const std::shared_ptr<Session>& session,
                      std::span<const DeviceEntry> devices);

}  // namespace ct::daemon
