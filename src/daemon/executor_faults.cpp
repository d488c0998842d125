// The Executor's handling of jobs that must stop, and of workers that fault or die.
#include <algorithm>

#include "daemon/executor.hpp"
#include "daemon/log.hpp"
#include "os/clock.hpp"
#include "os/process.hpp"

namespace ct::daemon {
namespace {

using std::chrono::seconds;

// How long a stopped job may take over the chunk in hand. Killing the shared worker costs everyone.
constexpr Nanos kOwnWorkerGrace = seconds(1);
constexpr Nanos kSharedWorkerGrace = seconds(5);

// How long a retiring worker may take over chunks that could not be run twice.
constexpr Nanos kDrainLimit = seconds(10);

}  // namespace

void Executor::stop(Job& job, Error error) {
  if (job.record.error) return;
  const bool cancelled = error.status == COTENANT_CANCELLED;
  job.record.error = std::move(error);
  tell_(event::Stopped{job.record.id, cancelled ? JobState::cancelled : JobState::failed});
  if (job.record.replicas == 0) return;
  const Nanos kill_at =
      os::now() + (job.worker.client == kAllClients ? kSharedWorkerGrace : kOwnWorkerGrace);
  for_each_holding(job.worker, [&](Holding& holding) {
    if (holding.job == &job) holding.kill_at = kill_at;
  });
  deadlines_.emplace(kill_at, job.worker);
}

std::optional<Nanos> Executor::next_deadline() const {
  if (deadlines_.empty()) return std::nullopt;
  return deadlines_.begin()->first;
}

void Executor::enforce_deadlines(Nanos time) {
  while (!deadlines_.empty() && deadlines_.begin()->first <= time) {
    const WorkerKey key = deadlines_.extract(deadlines_.begin()).mapped();
    WorkerProcess* worker = workers_.find(key);
    if (worker == nullptr) continue;
    read_reports(key, *worker);
    bool overdue = false;
    for_each_holding(key, [&](const Holding& holding) {
      overdue = overdue || (holding.kill_at && *holding.kill_at <= time);
    });
    if (overdue) retire(key, *worker);
    if (worker->retire_by && *worker->retire_by <= time) worker->kill();
  }
}

void Executor::retire(const WorkerKey& key, WorkerProcess& worker) {
  if (worker.retire_by) return;
  worker.retire_by = os::now() + kDrainLimit;
  deadlines_.emplace(*worker.retire_by, key);
  for_each_holding(key, [&](const Holding& holding) {
    worker.revoke(holding.lease);
    if (holding.job->is_stream()) holding.job->session->area().lane.worker.ring();
  });
  kill_if_drained(key, worker);
}

// Any other chunk can simply be run again, so it is not worth waiting for.
void Executor::kill_if_drained(const WorkerKey& key, WorkerProcess& worker) {
  bool drained = true;
  for_each_holding(key, [&](const Holding& holding) {
    const bool working =
        holding.ordered && !holding.device_fault && worker.crash_of(holding.lease.slot) == 0;
    if (!working || holding.job->record.error || !holding.job->updates_in_place()) return;
    bool doomed = false;  // by a crash on another of its slots
    for_each_holding(key, [&](const Holding& other) {
      doomed = doomed || (other.job == holding.job && worker.crash_of(other.lease.slot) != 0);
    });
    drained = drained && doomed;
  });
  if (drained) worker.kill();
}

void Executor::recover(const WorkerKey& key, WorkerProcess& worker, int status) {
  const WorkerEnd end{status, worker.killed(), worker.ready(), worker.start_error()};
  read_reports(key, worker);

  std::vector<Job*> jobs;
  std::vector<Casualty> casualties;
  for_each_holding(key, [&](const Holding& holding) {
    // An order that a working process never took says nothing about its job.
    if (!holding.ordered || (end.was_ready && !worker.took_order(holding.lease.slot))) return;
    Job& job = *holding.job;
    const auto known =
        static_cast<std::size_t>(std::find(jobs.begin(), jobs.end(), &job) - jobs.begin());
    if (known == jobs.size()) {
      jobs.push_back(&job);
      casualties.push_back(
          {job.record.error.has_value(), job.updates_in_place(), job.unexplained_losses});
    }
    Casualty& casualty = casualties[known];
    if (const int crash = worker.crash_of(holding.lease.slot); crash != 0) casualty.crash = crash;
    if (holding.device_fault) casualty.device_fault = holding.device_fault;
    casualty.intact = casualty.intact && holding.device_fault;
  });

  const std::vector<Verdict> verdicts = assign_blame(casualties, end);
  for (std::size_t i = 0; i < jobs.size(); ++i) settle(*jobs[i], verdicts[i], end.was_ready);
  for_each_holding(key, [&](Holding& holding) { release(holding, &worker, false); });
  if (!end.killed_by_daemon) {
    log("a worker on {} {}", devices_[key.device].name, os::describe_exit(status));
  }
}

void Executor::settle(Job& job, const Verdict& verdict, bool worker_was_ready) {
  if (job.is_stream()) {
    // The calls behind the one that was running wait for the next worker, if there can be one.
    const Error error = job.record.error.value_or(verdict.error.value_or(Error{}));
    job.session->fail_running_call(error);
    if (verdict.error && !worker_was_ready) job.session->fail_all_calls(error);
  } else if (verdict.error) {
    log("job {} ({}) failed: {}", raw(job.record.id), job.record.kernel, verdict.error->message);
    stop(job, *verdict.error);
  } else {
    if (verdict.suspect) ++job.unexplained_losses;
    if (verdict.isolate) tell_(event::Isolated{job.record.id});
  }
}

}  // namespace ct::daemon
