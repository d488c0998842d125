// Checks what a client asks for, and turns it into a job.
#pragma once

#include <span>

#include "daemon/catalog.hpp"
#include "daemon/job.hpp"

namespace ct::daemon {

struct Admitted {
  Job job;
  JobSpec spec;  // without its id
};

// For a tenant whose quota on the device is 0.
Error no_slots_error(const Tenant& tenant, const DeviceEntry& device);

// The job has at least one candidate, and is yet to be placed.
Result<Job> admit(const std::shared_ptr<Session>& session, const wire::Request& request,
                  const Catalog& catalog, std::span<const DeviceEntry> devices);

// The job that serves a client's lane for one turn.
Admitted admit_stream(const std::shared_ptr<Session>& session,
                      std::span<const DeviceEntry> devices);

}  // namespace ct::daemon
