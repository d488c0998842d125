#include "daemon/worker_pool.hpp"

#include <sys/wait.h>

#include <algorithm>
#include <csignal>

#include "os/clock.hpp"
#include "os/process.hpp"

namespace ct::daemon {

WorkerPool::~WorkerPool() {
  for (const auto& [key, worker] : workers_) worker->kill();
  const Nanos deadline = os::now() + std::chrono::seconds(10);
  for (const auto& [key, worker] : workers_) os::wait_for_exit(worker->pid(), deadline - os::now());
}

Result<void> WorkerPool::adopt(const WorkerKey& key, std::shared_ptr<WorkerProcess> worker) {
  WorkerProcess* process = worker.get();
  auto watched =
      process->watch(poller_, [this, key, process] { observer_.on_reports(key, *process); });
  if (!watched) {
    process->kill();
    return watched;
  }
  workers_.emplace(key, std::move(worker));
  return {};
}

WorkerProcess* WorkerPool::find(const WorkerKey& key) const {
  const auto found = workers_.find(key);
  return found == workers_.end() ? nullptr : found->second.get();
}

Result<WorkerProcess*> WorkerPool::find_or_start(const WorkerKey& key, const Session& client) {
  if (WorkerProcess* running = find(key)) return running;
  const Session* owner = key.client == kAllClients ? nullptr : &client;
  CT_ASSIGN(auto worker, WorkerProcess::start(devices_.at(key.device), owner));
  CT_TRY(adopt(key, std::move(worker)));
  return find(key);
}

void WorkerPool::kill_those_of(ClientId client) const {
  for (auto next = workers_.lower_bound({client, 0});
       next != workers_.end() && next->first.client == client; ++next) {
    next->second->kill();
  }
}

void WorkerPool::reap(const std::function<bool(pid_t)>& reap_other) {
  while (true) {
    siginfo_t ended{};
    if (::waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT) != 0 || ended.si_pid == 0) return;
    const pid_t pid = ended.si_pid;
    const auto found = std::find_if(workers_.begin(), workers_.end(),
                                    [&](const auto& entry) { return entry.second->pid() == pid; });
    if (found == workers_.end() && reap_other(pid)) continue;
    // Whatever its kernels forked goes too. Until it is reaped, no other group can have its id.
    if (found != workers_.end()) ::kill(-pid, SIGKILL);
    const int status = os::wait_for_exit(pid).value_or(0);
    if (found == workers_.end()) continue;
    const auto dead = workers_.extract(found);
    dead.mapped()->read_messages();
    dead.mapped()->abandon();
    observer_.on_exit(dead.key(), *dead.mapped(), status);
  }
}

}  // namespace ct::daemon
