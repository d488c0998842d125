// The Executor's watch for jobs beyond their time limit, and for slots that hang.
#include <set>

#include "daemon/executor.hpp"
#include "formats/quantity.hpp"

namespace ct::daemon {
namespace {

// A slot that has not even taken its order by then hangs, whatever the kernel. A GPU's worker may
// first have to compile the built-in kernels.
constexpr Nanos kOrderTimeout = std::chrono::seconds(10);
constexpr Nanos kGpuStartTimeout = std::chrono::seconds(130);

// Then it is more likely the job than the slots.
constexpr std::uint32_t kMaxHangs = 3;

}  // namespace

void Executor::patrol(Nanos now) {
  std::set<WorkerKey> busy;
  for (const std::vector<Holding>& device : holdings_) {
    for (const Holding& holding : device) {
      if (holding.ordered) busy.insert(holding.job->worker);
    }
  }
  patrol_at_ = busy.empty() ? std::nullopt : std::optional(now + kPatrolGap);
  for (const WorkerKey& key : busy) {
    WorkerProcess& worker = *workers_.find(key);
    read_reports(key, worker);
    if (worker.retire_by) continue;
    std::set<const Job*> hung;
    for_each_holding(key, [&](Holding& holding) {
      if (!holding.ordered) return;
      // A stream that has been revoked gets no credit for further calls.
      const std::uint32_t call =
          holding.job->is_stream() ? holding.job->session->area().lane.next.load() : 0;
      if (std::exchange(holding.lane_call, call) != call && !holding.revoked) holding.heard = now;
      enforce_time_limit(holding, now);
      if (const auto reason = diagnose(holding, worker, now))
        blame_slot(holding, *reason, hung.insert(holding.job).second);
    });
    if (hung.empty()) continue;
    // The rest of a gang waits for the slot that hangs, so the worker must not wait for them.
    for_each_holding(key, [&](Holding& holding) {
      if (holding.job->gang && hung.contains(holding.job)) holding.hung = true;
    });
    retire(key, worker);
  }
}

void Executor::enforce_time_limit(Holding& holding, Nanos now) {
  Job& job = *holding.job;
  const Tenant& tenant = job.session->tenant();
  const std::optional<Nanos>& limit = tenant.rules.time_limit;
  const Nanos ran = job.is_stream() ? now - holding.heard : job.ran + now - job.running_since;
  if (!limit || ran < *limit) return;
  stop(job, {COTENANT_LIMIT,
             fmt::format("{} of {}, which tenant '{}' has for every job", spool::kTimeLimitReason,
                         formats::format_duration(*limit), tenant.name)});
}

std::optional<std::string> Executor::diagnose(const Holding& holding, const WorkerProcess& worker,
                                              Nanos now) const {
  if (holding.job->record.error) return std::nullopt;
  // One that waits for another slot is blamed only if that is not.
  const Nanos silence = (now - holding.heard) / (worker.waits_for_gang(holding.lease.slot) ? 2 : 1);
  const Nanos timeout = config_.slot_timeout.value_or(Nanos::max());
  Nanos limit = timeout;
  if (!worker.ready()) {
    limit = devices_[holding.lease.device].info.kind == DeviceKind::cpu ? kOrderTimeout
                                                                        : kGpuStartTimeout;
  } else if (!worker.took_order(holding.lease.slot)) {
    limit = std::min(timeout, kOrderTimeout);
  }
  if (silence < limit || (worker.ready() && now - worker.ready_since() < limit))
    return std::nullopt;
  return fmt::format("it reported nothing for {}", formats::format_duration(limit));
}

void Executor::suspect(const Job& job, SlotIndex slot, const std::string& reason) {
  on_suspect(job.worker.device, slot, reason,
             job.worker.client == kAllClients ? nullptr : &job.session->tenant());
}

void Executor::blame_slot(Holding& holding, const std::string& reason, bool counts_against_job) {
  holding.hung = true;
  Job& job = *holding.job;
  suspect(job, holding.lease.slot, reason);
  std::uint32_t& hangs = job.is_stream() ? job.session->lane_hangs : job.hangs;
  if (!counts_against_job || ++hangs < kMaxHangs) return;
  hangs = 0;
  stop(job,
       {COTENANT_KERNEL_FAILED,
        fmt::format("its slot failed each of {} times that it was tried: {}", kMaxHangs, reason)});
}

}  // namespace ct::daemon
