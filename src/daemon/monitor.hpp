// Hears of all that runs and all that is measured, and passes it to the timeline and the bill.
#pragma once

#include "daemon/tracing.hpp"
#include "sensors/sampler.hpp"

namespace ct::daemon {

class Monitor {
 public:
  explicit Monitor(Tracing& tracing) : tracing_(tracing) {}

  Tracing& tracing() { return tracing_; }

  void lease_began(Nanos now, const Lease& lease, const Job& job) {
    tracing_.lease_began(now, lease, job);
  }
  void chunk_done(const Lease& lease, const Job& job, const wire::Report& report) {
    tracing_.chunk_done(lease, job, report);
  }
  void lease_ended(Nanos now, const Lease& lease, const Job& job) {
    tracing_.lease_ended(now, lease, job);
  }
  void job_ended(const JobRecord& job) { tracing_.job_ended(job); }
  void command_began(Nanos now, const spool::Job& job, DeviceIndex device,
                     std::span<const SlotIndex> slots) {
    tracing_.command_began(now, job, device, slots);
  }
  void command_left(Nanos now, const spool::Job& job) { tracing_.command_left(now, job); }
  void command_ended(const spool::Job& job) { tracing_.command_ended(job); }

 private:
  Tracing& tracing_;
};

}  // namespace ct::daemon
