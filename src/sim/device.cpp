#include "sim/device.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "sim/noise.hpp"

namespace ct::sim {
namespace {

// As in a worker: a lease's first timings go out soon, and the gaps then double up to a limit.
constexpr Nanos kFirstReport = std::chrono::milliseconds(1);
constexpr Nanos kLongestReportGap = std::chrono::milliseconds(20);

constexpr double kLongestNs = 1e18;

Nanos from_nanos(double ns) { return Nanos(static_cast<Nanos::rep>(std::min(ns, kLongestNs))); }

Nanos round_millis(double ms) { return from_nanos(std::round(ms * 1e6)); }

}  // namespace

Device::Device(const truth::Platform& platform, const Workload& workload, const Settings& settings,
               bool observed, Run& run)
    : overheads_(platform.overheads),
      workload_(workload),
      timeline_limit_(settings.timeline_limit),
      observed_(observed),
      knows_power_(platform.behaviour->watts({}).has_value()),
      run_(run),
      truth_(*platform.behaviour),
      rng_(scramble(~settings.seed)),
      slots_(platform.slots),
      jobs_(workload.jobs.size()),
      group_ns_(platform.kernels.size()) {
  run_.jobs.resize(jobs_.size());
  for (std::size_t i = 0; i < jobs_.size(); ++i) jobs_[i].unclaimed = workload.jobs[i].groups;
  settle();
}

void Device::advance(Nanos now, std::vector<Event>& reports) {
  if (knows_power_) {
    const double joules = meter_.run_until(now, mix_watts_ + loading_ * overheads_.load_watts);
    if (held_ > 0) share_j_ += joules / held_;
  }
  now_ = now;
  if (now < next_event_) return;
  for (Slot& slot : slots_) {
    while (slot.due <= now) end_phase(slot);
  }
  if (std::exchange(report_due_, false)) std::swap(reports, unreported_);
}

void Device::end_phase(Slot& slot) {
  switch (slot.phase) {
    case Phase::moving:
      begin_load(slot);
      return;
    case Phase::queued:
      slot.phase = Phase::loading;
      slot.due = now_ + round_millis(overheads_.load_ms);
      ++loading_;
      return;
    case Phase::loading:
      --loading_;
      become_ready(slot);
      break;
    case Phase::working:
      end_chunk(slot);
      break;
    case Phase::free:
    case Phase::ready:
      break;
  }
  if (slot.revoked || jobs_[slot.job].unclaimed == 0) release(slot);
}

void Device::grant(const Lease& lease) {
  Slot& slot = slots_[lease.slot];
  CT_ASSERT(slot.phase == Phase::free);
  slot.job = static_cast<std::uint32_t>(raw(lease.job) - 1);
  slot.lease = lease;
  slot.revoked = false;
  slot.granted = now_;
  slot.share_before_j = share_j_;
  slot.groups = 0;
  ++held_;
  ++run_.figures.grants;
  Progress& job = jobs_[slot.job];
  ++job.busy;
  JobOutcome& outcome = run_.jobs[slot.job];
  outcome.peak_replicas = std::max(outcome.peak_replicas, ++job.held);
  if (!outcome.started) outcome.started = now_;

  slot.phase = Phase::moving;
  slot.due = now_ + round_millis(overheads_.move_ms);
  if (slot.due == now_) begin_load(slot);
}

void Device::begin_load(Slot& slot) {
  const std::uint32_t kernel = workload_.jobs[slot.job].kernel;
  const bool loads = std::exchange(slot.kernel, kernel) != kernel;
  if (loads) ++run_.figures.loads;
  if (!loads || overheads_.load_ms == 0) {
    become_ready(slot);
    return;
  }
  slot.phase = Phase::queued;
  slot.due = overheads_.one_loader ? std::max(now_, loader_free_) : now_;
  loader_free_ = slot.due + round_millis(overheads_.load_ms);
}

void Device::become_ready(Slot& slot) {
  slot.phase = Phase::ready;
  slot.due = kNever;
  slot.working = now_;
  slot.next_report = now_ + kFirstReport;
  --jobs_[slot.job].busy;
  change_mix(slot.kernel, true);
}

void Device::end_chunk(Slot& slot) {
  slot.phase = Phase::ready;
  slot.due = kNever;
  --jobs_[slot.job].busy;
  run_.jobs[slot.job].groups_done += slot.groups;
  working_s_ += to_seconds(now_ - slot.began);
  unreported_.emplace_back(event::ChunkDone{slot.lease, slot.groups, slot.began, now_});
  if (!observed_ || now_ < slot.next_report) return;
  slot.next_report = now_ + std::min(now_ - slot.working, kLongestReportGap);
  report_due_ = true;
}

void Device::release(Slot& slot) {
  Progress& job = jobs_[slot.job];
  unreported_.emplace_back(event::Released{slot.lease, job.unclaimed == 0});
  report_due_ = true;
  change_mix(slot.kernel, false);
  slot.phase = Phase::free;
  slot.due = kNever;
  --job.held;
  --held_;

  JobOutcome& outcome = run_.jobs[slot.job];
  outcome.finished = now_;
  outcome.held += now_ - slot.granted;
  outcome.energy_j += share_j_ - slot.share_before_j;
  if (run_.timeline.size() < timeline_limit_) {
    run_.timeline.push_back({slot.job, slot.lease.slot, slot.granted, slot.working, now_});
  } else {
    run_.timeline_is_cut = true;
  }
}

void Device::revoke(const Lease& lease) {
  Slot& slot = slots_[lease.slot];
  if (slot.phase == Phase::free || slot.lease != lease) return;
  slot.revoked = true;
  if (observed_ || slot.phase != Phase::working) return;
  // The chunk stands for many, and only the one in hand is finished.
  pace(slot, slot.group_ns);
  const auto usual = static_cast<double>(usual_groups(slot));
  const double done = static_cast<double>(slot.groups) - slot.left;
  const double kept = std::max(std::ceil(done / usual), 1.0) * usual;
  if (kept >= static_cast<double>(slot.groups)) return;
  jobs_[slot.job].unclaimed += slot.groups - static_cast<std::uint64_t>(kept);
  slot.groups = static_cast<std::uint64_t>(kept);
  slot.left = kept - done;
  pace(slot, slot.group_ns);
}

void Device::change_mix(std::uint32_t kernel, bool grows) {
  mix_changed_ = true;
  const auto share = std::ranges::lower_bound(mix_, kernel, {}, &truth::Share::kernel);
  if (share == mix_.end() || share->kernel != kernel) {
    mix_.insert(share, {kernel, 1});
  } else if (grows) {
    ++share->slots;
  } else if (--share->slots == 0) {
    mix_.erase(share);
  }
}

std::uint64_t Device::usual_groups(const Slot& slot) const {
  const double groups = overheads_.chunk_ms * 1e6 / group_ns_[slot.kernel];
  return static_cast<std::uint64_t>(std::clamp(groups + 0.5, 1.0, kLongestNs));
}

void Device::claim(Slot& slot) {
  Progress& job = jobs_[slot.job];
  // Chunks shrink towards a job's end, so that its replicas finish together.
  std::uint64_t groups = job.unclaimed / (2 * std::uint64_t{job.held});
  // Replicas that set out together and keep one pace can split the job at once.
  if (job.busy == 0) job.in_step = job.held == 1 || overheads_.noise == 0;
  if (observed_) {
    groups = slot.groups == 0 ? 1 : std::min(groups, usual_groups(slot));
  } else if (job.in_step) {
    const std::uint32_t parts = job.held - job.busy;
    groups = (job.unclaimed + parts - 1) / parts;
  }
  slot.groups = std::max<std::uint64_t>(groups, 1);
  job.unclaimed -= slot.groups;
  ++job.busy;
  slot.phase = Phase::working;
  slot.began = slot.paced = now_;
  slot.left = static_cast<double>(slot.groups);
  if (overheads_.noise > 0) {
    const double chunks = std::max(slot.left / static_cast<double>(usual_groups(slot)), 1.0);
    slot.noise = noise_factor(overheads_.noise / std::sqrt(chunks), rng_);
  }
}

void Device::pace(Slot& slot, double group_ns) const {
  if (now_ > slot.paced) {
    slot.left -= static_cast<double>((now_ - slot.paced).count()) / (slot.group_ns * slot.noise);
  }
  slot.paced = now_;
  slot.group_ns = group_ns;
  slot.due = now_ + from_nanos(std::max(slot.left * group_ns * slot.noise + 0.5, 1.0));
}

void Device::settle() {
  if (std::exchange(mix_changed_, false)) {
    const MixCache::Answer answer = truth_.ask(mix_);
    mix_watts_ = answer.watts;
    for (std::size_t i = 0; i < mix_.size(); ++i) {
      group_ns_[mix_[i].kernel] = answer.group_ms[i] * 1e6;
    }
  }
  next_event_ = kNever;
  for (Slot& slot : slots_) {
    bool claimed = false;
    if (slot.phase == Phase::ready) {
      claimed = !slot.revoked && jobs_[slot.job].unclaimed > 0;
      // One with nothing to claim is released in a turn of its own, at this same moment.
      slot.due = now_;
      if (claimed) claim(slot);
    }
    if (slot.phase == Phase::working) {
      const double group_ns = group_ns_[slot.kernel];
      if (claimed || group_ns != slot.group_ns) pace(slot, group_ns);
    }
    next_event_ = std::min(next_event_, slot.due);
  }
}

void Device::close_books() {
  Figures& figures = run_.figures;
  if (now_ > Nanos{}) {
    figures.utilisation = working_s_ / (to_seconds(now_) * static_cast<double>(slots_.size()));
  }
  if (!knows_power_) return;
  figures.energy_j = meter_.joules();
  figures.peak_watts = meter_.peak_watts();
}

}  // namespace ct::sim
