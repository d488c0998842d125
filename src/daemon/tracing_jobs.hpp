// Turns what the daemon hears of jobs into stints.
#pragma once

#include <functional>
#include <unordered_map>

#include "daemon/job.hpp"
#include "spool/spool.hpp"
#include "trace/open_stint.hpp"
#include "trace/page.hpp"
#include "wire/worker_area.hpp"

namespace ct::daemon {

struct Node;

// The calls that it shares with Tracing mean the same.
class JobTracer {
 public:
  JobTracer(const std::vector<trace::Device>& devices, trace::StintLog& log);

  void lease_began(Nanos now, const Lease& lease, const Job& job);
  void chunk_done(const Lease& lease, const Job& job, const wire::Report& report);
  void lease_ended(Nanos now, const Lease& lease, const Job& job);
  void job_ended(const JobRecord& job);

  void command_began(Nanos now, const spool::Job& job, DeviceIndex device,
                     std::span<const SlotIndex> slots);
  void command_left(Nanos now, const spool::Job& job);
  void command_ended(const spool::Job& job);

  void transfer_done(Nanos begin, Nanos end, DeviceIndex device, const Identity& client);

  // As trace::Unfinished.
  std::optional<JobId> visit_waiting(const Node& node, JobId after, Nanos now,
                                     const trace::Unfinished::Visit& visit) const;
  void visit_running(const Node& node, Nanos now, const trace::Unfinished::Visit& visit) const;

  // Empty unless the job is waiting.
  std::optional<Nanos> waiting_since(const JobRecord& job) const;
  std::optional<Nanos> waiting_since(const spool::Job& job) const;

  // Jobs that have lost all their slots with work left, and since when.
  const std::unordered_map<JobId, Nanos>& paused() const { return paused_; }

 private:
  struct Command {
    trace::Stint stint;  // but for its slot, and its end until it has left
    std::vector<SlotIndex> slots;
    bool has_left = false;
  };

  static void visit_command(const Command& command, const spool::Job& job, Nanos end,
                            const trace::Unfinished::Visit& visit);
  void file(trace::OpenStint& open, const Job& job);
  DeviceIndex device_named(std::string_view name) const;

  const std::vector<trace::Device>& devices_;
  trace::StintLog& log_;
  std::vector<std::vector<trace::OpenStint>> leases_;  // by device and slot
  std::unordered_map<JobId, Nanos> paused_;
  std::unordered_map<JobId, Command> commands_;  // from their start until their end
};

// From the clock of the trace to that of the wall.
Nanos wall_offset();

}  // namespace ct::daemon
