// Keeps the daemon's timeline in a bounded ring, and takes captures of it.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "daemon/job.hpp"
#include "os/poller.hpp"
#include "spool/spool.hpp"
#include "trace/trace.hpp"
#include "wire/worker_area.hpp"

namespace ct::daemon {

struct Node;

class Tracing {
 public:
  // `config` is read as it is at each call. After changing it, call `reconfigure`.
  Tracing(const std::vector<DeviceEntry>& devices, const config::Config& config,
          const std::string& state_folder);
  ~Tracing();

  void reconfigure();

  // The job's record already counts a lease that begins, and no longer one that ends.
  void lease_began(Nanos now, const Lease& lease, const Job& job);
  void chunk_done(const Lease& lease, const Job& job, const wire::Report& report);
  void lease_ended(Nanos now, const Lease& lease, const Job& job);
  void job_ended(const JobRecord& job);

  void command_began(Nanos now, const spool::Job& job, DeviceIndex device,
                     std::span<const SlotIndex> slots);
  void command_left(Nanos now, const spool::Job& job);  // its processes are gone
  void command_ended(const spool::Job& job);            // whether or not it began

  // Of a whole buffer that stays on a device.
  void transfer_done(Nanos begin, Nanos end, DeviceIndex device, const Identity& client);

  // The value holds from `at`. NaN is a gap.
  void note(trace::Quantity quantity, std::string_view name, Nanos at, double value);

  std::optional<Nanos> next_deadline() const;
  void step(const Node& node, Nanos now);

  // As wire::AskTrace.
  Result<std::string> answer(const Node& node, const Identity& viewer, std::string_view request);

 private:
  struct Recording;
  struct Captures;

  const config::Config& config_;
  std::vector<trace::Device> devices_;
  std::unique_ptr<Captures> captures_;
  std::unique_ptr<Recording> recording_;  // null while the ring is off
};

}  // namespace ct::daemon
