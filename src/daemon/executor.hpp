// Carries out leases on workers, tells the engine what they report, and replaces them after faults.
#pragma once

#include <functional>
#include <map>
#include <vector>

#include "daemon/blame.hpp"
#include "daemon/job.hpp"
#include "engine/events.hpp"

namespace ct::daemon {

class Executor {
 public:
  // Events go to `tell`, also from within the calls below.
  Executor(os::Poller& poller, const std::vector<DeviceEntry>& devices,
           std::function<void(const Event&)> tell);

  WorkerPool& workers() { return workers_; }

  // `job` must live until the engine has finished it.
  void grant(const Lease& lease, Job& job);
  void revoke(const Lease& lease);

  // Ends the job with `error`: a flag, then a deadline, then a kill. The first error stands.
  void stop(Job& job, Error error);

  // Gives a client's CPU worker, if it runs, all that calls on the lane may name.
  void provide_for_lane(const Session& session);

  void transfer(const Session& session, const wire::Transfer& request,
                WorkerProcess::TransferDone done);

  std::optional<Nanos> next_deadline() const;
  void enforce_deadlines(Nanos time);

 private:
  // A slot's lease. Without a job, the slot is free.
  struct Holding {
    Lease lease;
    Job* job = nullptr;
    bool ordered = false;  // false while it waits for a retiring worker to end
    std::optional<Error> device_fault;
    std::optional<Nanos> kill_at;
  };

  Result<void> order(Holding& holding);
  void release(Holding& holding, WorkerProcess* worker, bool exhausted);

  void read_reports(const WorkerKey& key, WorkerProcess& worker);
  void take_report(Holding& holding, WorkerProcess& worker, const wire::Report& report);

  void take_crash(Holding& holding, WorkerProcess& worker);
  void retire(const WorkerKey& key, WorkerProcess& worker);
  void kill_if_drained(const WorkerKey& key, WorkerProcess& worker);
  void recover(const WorkerKey& key, WorkerProcess& worker, int status);
  void settle(Job& job, const Casualty& casualty, const Verdict& verdict);

  // Calls `visit` for each slot that is leased to a job of that worker.
  template <typename Visit>
  void for_each_holding(const WorkerKey& key, const Visit& visit) {
    for (Holding& holding : holdings_[key.device]) {
      if (holding.job != nullptr && holding.job->worker == key) visit(holding);
    }
  }

  const std::vector<DeviceEntry>& devices_;
  std::function<void(const Event&)> tell_;
  std::vector<std::vector<Holding>> holdings_;  // by device and slot
  std::multimap<Nanos, WorkerKey> deadlines_;   // when to look at a worker again
  WorkerPool workers_;
};

}  // namespace ct::daemon
