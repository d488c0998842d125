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

// An FPGA can end a chunk without harm to its other slots. Should the request come too late, the
// slot's next job runs a chunk again, so it is not made for one that is about to end anyway.
constexpr Nanos kFpgaChunkGrace = std::chrono::milliseconds(500);

// How long a retiring worker may take over chunks that could not be run twice.
constexpr Nanos kDrainLimit = seconds(10);

bool updates_in_place(const Kernel* kernel) {
  return kernel != nullptr && kernel->signature.has(Access::inout);
}

// Before its slots are looked at. A stream counts as the call that it was running, if any.
Casualty casualty_of(const Job& job) {
  const bool stopping = job.record.error.has_value();
  if (!job.is_stream())
    return {stopping, updates_in_place(job.kernel.get()), job.unexplained_losses, false};
  const Kernel* running = job.session->rewind_lane();
  return {stopping, updates_in_place(running), job.session->lane_losses, running != nullptr};
}

}  // namespace

void Executor::stop(Job& job, Error error) {
  if (job.record.error) return;
  const bool cancelled = error.status == COTENANT_CANCELLED;
  job.record.error = std::move(error);
  tell_(event::Stopped{job.record.id, cancelled ? JobState::cancelled : JobState::failed});
  if (job.record.replicas == 0) return;
  const Nanos now = os::now();
  const Nanos kill_at =
      now + (job.worker.client == kAllClients ? kSharedWorkerGrace : kOwnWorkerGrace);
  const bool is_on_fpga = devices_[job.worker.device].info.kind == DeviceKind::fpga;
  for_each_holding(job.worker, [&](Holding& holding) {
    if (holding.job != &job) return;
    holding.kill_at = kill_at;
    if (is_on_fpga && holding.rank == 0) holding.abandon_at = now + kFpgaChunkGrace;
  });
  if (is_on_fpga) deadlines_.emplace(now + kFpgaChunkGrace, job.worker);
  deadlines_.emplace(kill_at, job.worker);
}

std::optional<Nanos> Executor::next_deadline() const {
  if (deadlines_.empty()) return patrol_at_;
  return std::min(deadlines_.begin()->first, patrol_at_.value_or(Nanos::max()));
}

void Executor::enforce_deadlines(Nanos time) {
  if (patrol_at_ && time >= *patrol_at_) patrol(time);
  while (!deadlines_.empty() && deadlines_.begin()->first <= time) {
    const WorkerKey key = deadlines_.extract(deadlines_.begin()).mapped();
    WorkerProcess* worker = workers_.find(key);
    if (worker == nullptr) continue;
    read_reports(key, *worker);
    bool overdue = false;
    for_each_holding(key, [&](Holding& holding) {
      overdue = overdue || (holding.kill_at && *holding.kill_at <= time);
      if (!holding.abandon_at || time < *holding.abandon_at) return;
      holding.abandon_at.reset();
      worker->ask(fmt::format("abandon {}", holding.lease.slot), {}, [](const auto& /*answer*/) {});
    });
    if (overdue) retire(key, *worker);
    if (worker->retire_by && *worker->retire_by <= time) worker->kill();
  }
}

// The device has mended the slot, so the worker goes on, and the groups that were lost run again.
void Executor::take_reset(const Holding& holding, const std::string& reason) {
  Job& job = *holding.job;
  if (job.record.error) return;
  const DeviceEntry& device = devices_[holding.lease.device];
  const std::vector<SlotIndex> slots = job.gang ? job.gang->slots : std::vector{holding.lease.slot};
  if (!job.resets) job.resets = std::make_unique<Resets>();
  const HangLedger::Finding finding = hang_ledgers_[holding.lease.device].note_hang(
      job.kernel->id, slots, job.record.groups_done, *job.resets);
  warn({"slot_reset", {{"job", raw(job.record.id)}, {"device", device.name}}},
       "job {} hung on {}: {}", raw(job.record.id), device.name, reason);
  for (const SlotIndex slot : finding.suspects) suspect(job, slot, "it keeps hanging: " + reason);
  if (!finding.gives_up) return tell_(event::SlotAvoided{job.record.id, finding.avoid});
  stop(job, {COTENANT_KERNEL_FAILED, fmt::format("it hung {} times on {}; at last, {}",
                                                 job.resets->total, device.name, reason)});
}

// The slot's thread is parked for good, so neither the slot nor the job waits for the process.
void Executor::take_crash(Holding& holding, WorkerProcess& worker) {
  Job& job = *holding.job;
  const Error error = crash_error(worker.crash_of(holding.lease.slot));
  if (!job.is_stream()) {
    stop(job, error);
  } else if (job.session->rewind_lane() != nullptr) {
    job.session->fail_calls(error, 1);
  }
  release(holding, &worker, false);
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
    const Job& job = *holding.job;
    const bool working =
        holding.ordered && !holding.device_fault && !holding.hung && !job.record.error;
    if (working && (job.is_stream() || updates_in_place(job.kernel.get()))) drained = false;
  });
  if (drained) worker.kill();
}

void Executor::recover(const WorkerKey& key, WorkerProcess& worker, int status) {
  read_reports(key, worker);
  const WorkerEnd end{status, worker.killed() || worker.retire_by, worker.ready(),
                      worker.start_error()};
  if (!end.retired)
    log_error({"worker_ended", {{"device", devices_[key.device].name}}}, "a worker on {} {}",
              devices_[key.device].name, os::describe_exit(status));

  std::vector<Job*> jobs;
  std::vector<Casualty> casualties;
  for_each_holding(key, [&](const Holding& holding) {
    if (!holding.ordered) return;
    const auto known =
        static_cast<std::size_t>(std::ranges::find(jobs, holding.job) - jobs.begin());
    if (known == jobs.size()) {
      jobs.push_back(holding.job);
      casualties.push_back(casualty_of(*holding.job));
    }
    if (!worker.took_order(holding.lease.slot)) return;
    Casualty& casualty = casualties[known];
    casualty.started = casualty.started || !holding.job->is_stream();
    if (holding.device_fault) casualty.device_fault = holding.device_fault;
    casualty.intact = casualty.intact && holding.device_fault;
  });

  const std::vector<Verdict> verdicts = assign_blame(casualties, end);
  for (std::size_t i = 0; i < jobs.size(); ++i) settle(*jobs[i], casualties[i], verdicts[i]);
  for_each_holding(key, [&](Holding& holding) {
    // The shared worker's bystanders do not pay for the time that they lost.
    const std::optional<Error>& error = holding.job->record.error;
    if (holding.ordered && key.client == kAllClients && !holding.hung &&
        (!error || error->status == COTENANT_DEVICE_LOST)) {
      monitor_.refund(*holding.job, os::now() - holding.heard);
    }
    release(holding, &worker, false);
  });
}

void Executor::settle(Job& job, const Casualty& casualty, const Verdict& verdict) {
  if (!job.is_stream()) {
    if (verdict.error) stop(job, *verdict.error);
    if (verdict.suspect) ++job.unexplained_losses;
    if (verdict.isolate) tell_(event::Isolated{job.record.id});
    return;
  }
  Session& session = *job.session;
  session.lane_losses = verdict.suspect ? session.lane_losses + 1 : 0;
  // The calls behind the one that was running wait for the next worker, if there can be one.
  const std::optional<Error>& error = casualty.stopping ? job.record.error : verdict.error;
  if (error && casualty.started) session.fail_calls(*error, 1);
  if (verdict.error && !casualty.started) session.fail_calls(*verdict.error);
}

}  // namespace ct::daemon
