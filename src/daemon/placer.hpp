// Gives each kernel job its variant and device, and moves one whose choice turns out badly.
#pragma once

#include <map>
#include <vector>

#include "daemon/job.hpp"
#include "engine/engine.hpp"

namespace ct::daemon {

class Placer {
 public:
  Placer(const std::vector<DeviceEntry>& devices, const Engine& engine, const WorkerPool& workers);

  // Completes the job and its spec for one of its candidates.
  void place(Nanos now, Job& job);

  void note_grant(Nanos now, const Lease& lease, Job& job);

  // The jobs that are to move, which the engine must first be told to stop.
  std::vector<JobId> review(Nanos now, std::map<JobId, Job>& jobs);
  std::optional<Nanos> next_deadline() const;

  // The engine has ended the job. Returns whether it goes on elsewhere: it is then placed again.
  bool conclude(Nanos now, Job& job);

 private:
  std::size_t first_in_order(const JobPlacement& placement) const;
  void narrow(JobPlacement& placement) const;
  std::span<const variants::Option> options_of(const Job& job);
  void settle(Nanos now, Job& job, std::size_t candidate);
  bool chooses() const;

  const std::vector<DeviceEntry>& devices_;
  const Engine& engine_;
  const WorkerPool& workers_;
  variants::Chooser chooser_;
  std::vector<std::size_t> jobs_by_device_;
  std::vector<std::vector<KernelId>> designs_;  // that each slot of an FPGA last ran
  std::map<JobId, Nanos> reviews_;
  std::vector<variants::Option> options_;  // a member only to keep its memory
};

}  // namespace ct::daemon
