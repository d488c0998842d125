// What the daemon checks and says about redundant jobs.
#pragma once

#include "daemon/job.hpp"
#include "daemon/tenant.hpp"

namespace ct::daemon {

// Whether the tenant may hold so many slots of the device at once.
Result<void> check_gang_fits(std::uint32_t redundancy, const DeviceEntry& device,
                             const Tenant& tenant);

// That, and whether the results of the job's arguments can be compared there.
Result<void> check_redundancy(const Job& job, const Layout& layout, const DeviceEntry& device);

// For a job that has ended and had mismatches: logs them, and returns the error that it is to end
// with, if a word had no majority.
std::optional<Error> account_for_mismatches(const Job& job, const DeviceEntry& device);

}  // namespace ct::daemon
