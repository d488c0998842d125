// The worker processes: one for each client on the CPU, and one that clients share on each GPU or
// FPGA. They start when first needed, and again when needed after they died.
#pragma once

#include <compare>
#include <functional>
#include <map>
#include <memory>

#include "daemon/session.hpp"
#include "daemon/worker_process.hpp"

namespace ct::daemon {

inline constexpr ClientId kAllClients{0};

struct WorkerKey {
  ClientId client = kAllClients;
  DeviceIndex device = 0;

  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 misreads the generated comparison with 0
  auto operator<=>(const WorkerKey&) const = default;
};

class WorkerPool {
 public:
  struct Observer {
    std::function<void(const WorkerKey&, WorkerProcess&)> on_reports;
    // With the status that waitpid gave. The worker has left the pool by then.
    std::function<void(const WorkerKey&, WorkerProcess&, int)> on_exit;
  };

  WorkerPool(os::Poller& poller, launch::Launcher& launcher,
             const std::vector<DeviceEntry>& devices, Observer observer)
      : poller_(poller), launcher_(launcher), devices_(devices), observer_(std::move(observer)) {}

  Result<void> adopt(const WorkerKey& key, std::shared_ptr<WorkerProcess> worker);

  // Null if none runs.
  WorkerProcess* find(const WorkerKey& key) const;
  Result<WorkerProcess*> find_or_start(const WorkerKey& key, const Session& client);
  Result<WorkerProcess*> find_or_start_shared(DeviceIndex device);

  void kill_those_of(ClientId client) const;

 private:
  Result<WorkerProcess*> start(const WorkerKey& key, const Session* owner);

  os::Poller& poller_;
  launch::Launcher& launcher_;
  const std::vector<DeviceEntry>& devices_;
  Observer observer_;
  std::map<WorkerKey, std::shared_ptr<WorkerProcess>> workers_;
};

}  // namespace ct::daemon
