#include "daemon/worker_pool.hpp"

namespace ct::daemon {

Result<void> WorkerPool::adopt(const WorkerKey& key, std::shared_ptr<WorkerProcess> worker) {
  WorkerProcess* process = worker.get();
  CT_TRY(process->watch(
      poller_, [this, key, process] { observer_.on_reports(key, *process); },
      [this, key](int status) {
        const auto dead = workers_.extract(key);
        observer_.on_exit(key, *dead.mapped(), status);
      }));
  workers_.emplace(key, std::move(worker));
  return {};
}

WorkerProcess* WorkerPool::find(const WorkerKey& key) const {
  const auto found = workers_.find(key);
  return found == workers_.end() ? nullptr : found->second.get();
}

Result<WorkerProcess*> WorkerPool::find_or_start(const WorkerKey& key, const Session& client) {
  if (WorkerProcess* running = find(key)) return running;
  return start(key, key.client == kAllClients ? nullptr : &client);
}

Result<WorkerProcess*> WorkerPool::find_or_start_shared(DeviceIndex device) {
  if (WorkerProcess* running = find({kAllClients, device})) return running;
  return start({kAllClients, device}, nullptr);
}

Result<WorkerProcess*> WorkerPool::start(const WorkerKey& key, const Session* owner) {
  CT_ASSIGN(auto worker, WorkerProcess::start(launcher_, devices_.at(key.device), owner));
  CT_TRY(adopt(key, std::move(worker)));
  return find(key);
}

void WorkerPool::kill_those_of(ClientId client) const {
  for (auto next = workers_.lower_bound({client, 0});
       next != workers_.end() && next->first.client == client; ++next) {
    next->second->kill();
  }
}

}  // namespace ct::daemon
