// Chains of stream kernels, in the FPGA slots that commands hold.
#pragma once

#include <map>

#include "daemon/catalog.hpp"
#include "daemon/commands.hpp"

namespace ct::daemon {

class StreamService {
 public:
  using Answered = WorkerProcess::Answered;

  StreamService(const std::vector<DeviceEntry>& devices, const Catalog& catalog, Commands& commands,
                WorkerPool& workers)
      : devices_(devices), catalog_(catalog), commands_(commands), workers_(workers) {}

  // As wire::ConnectStream. A job has one chain, which a later one replaces.
  void answer(Owner client, JobId job, std::string_view names, const Answered& reply);

  // For a command that has left. Calls `then` once no frame can reach its slots, perhaps at once.
  void release(JobId job, std::function<void()> then);

  std::optional<Nanos> next_deadline() const;
  void step(Nanos now);

 private:
  struct Chain {
    DeviceIndex device = 0;
    std::vector<SlotIndex> slots;
    std::vector<Catalog::Entry> kernels;
    std::weak_ptr<WorkerProcess> worker;
    bool is_connecting = true;
    std::string connection;        // the worker's JSON; empty unless it is connected
    std::optional<Nanos> kill_at;  // of a worker that does not confirm the release
  };

  Result<std::vector<Catalog::Entry>> find_kernels(Owner client, std::string_view names) const;
  Result<void> connect(Owner client, JobId job, std::string_view names, const Answered& reply);
  Result<void> show(Owner client, JobId job, const Answered& reply);
  Result<const spool::Job*> running_job(Owner client, JobId job) const;
  std::string describe(JobId job, const Chain& chain, std::string_view counters) const;

  const std::vector<DeviceEntry>& devices_;
  const Catalog& catalog_;
  Commands& commands_;
  WorkerPool& workers_;
  std::map<JobId, Chain> chains_;
};

}  // namespace ct::daemon
