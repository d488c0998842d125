#include "daemon/placer.hpp"

#include <algorithm>

namespace ct::daemon {
namespace {

std::vector<variants::Device> describe_for_choice(const std::vector<DeviceEntry>& devices) {
  std::vector<variants::Device> described;
  described.reserve(devices.size());
  for (const DeviceEntry& device : devices)
    described.push_back({device.info.slots, device.info.kind == DeviceKind::fpga});
  return described;
}

WorkerKey worker_for(const Job& job, const Candidate& candidate) {
  return {candidate.shares_worker ? kAllClients : job.session->id(), candidate.device};
}

// Does nothing if that would leave none.
template <typename Predicate>
void keep_if_any(std::vector<Candidate>& candidates, const Predicate& is_kept) {
  if (std::ranges::any_of(candidates, is_kept))
    std::erase_if(candidates, [&](const Candidate& one) { return !is_kept(one); });
}

}  // namespace

Placer::Placer(const std::vector<DeviceEntry>& devices, const Engine& engine,
               const WorkerPool& workers)
    : devices_(devices),
      engine_(engine),
      workers_(workers),
      chooser_(describe_for_choice(devices)),
      jobs_by_device_(devices.size()) {
  for (const DeviceEntry& device : devices)
    designs_.emplace_back(device.info.kind == DeviceKind::fpga ? device.info.slots : 0);
}

bool Placer::chooses() const { return engine_.policy().starts_with("planner"); }

void Placer::narrow(JobPlacement& placement) const {
  // A simulation is far slower than anything real.
  keep_if_any(placement.candidates,
              [&](const Candidate& one) { return !devices_[one.device].info.simulated; });
  if (!chooses() || placement.candidates.front().kernel->is_probe) return;
  // Commands hold such a device, or it is drained, and nobody knows for how long.
  keep_if_any(placement.candidates, [&](const Candidate& one) {
    return jobs_by_device_[one.device] > 0 || engine_.free_slots(one.device) > 0 ||
           one.device + 1 == devices_.size();
  });
}

// Of the first kind, the device with the fewest jobs.
std::size_t Placer::first_in_order(const JobPlacement& placement) const {
  std::size_t best = 0;
  for (std::size_t i = 1; i < placement.candidates.size(); ++i) {
    const DeviceIndex one = placement.candidates[i].device;
    const DeviceIndex other = placement.candidates[best].device;
    if (devices_[one].info.kind == devices_[other].info.kind &&
        jobs_by_device_[one] < jobs_by_device_[other]) {
      best = i;
    }
  }
  return best;
}

std::span<const variants::Option> Placer::options_of(const Job& job) {
  options_.clear();
  const std::uint32_t cap = job.placement->spec.max_replicas;
  for (const Candidate& candidate : job.placement->candidates) {
    const std::uint32_t slots = devices_[candidate.device].info.slots;
    const std::vector<KernelId>& designs = designs_[candidate.device];
    const WorkerProcess* worker = workers_.find(worker_for(job, candidate));
    const bool is_loaded =
        worker != nullptr && worker->has(*candidate.kernel) &&
        (designs.empty() || std::ranges::count(designs, candidate.kernel->id) > 0);
    options_.push_back(
        {candidate.work, candidate.device, cap == 0 ? slots : std::min(cap, slots), is_loaded});
  }
  return options_;
}

void Placer::place(Nanos now, Job& job) {
  JobPlacement& placement = *job.placement;
  if (placement.candidates.size() == 1) return settle(now, job, 0);
  narrow(placement);
  // The chooser takes its first option while it knows nothing.
  std::swap(placement.candidates.front(), placement.candidates[first_in_order(placement)]);
  if (!chooses() || job.kernel->is_probe || job.record.is_redundant() || job.undone.count() == 0) {
    placement.candidates.resize(1);
    return settle(now, job, 0);
  }
  const auto choice =
      chooser_.choose(now, options_of(job), job.undone.count(), !job.record.deadline);
  placement.patience = choice.patience;
  settle(now, job, choice.option);
}

void Placer::settle(Nanos now, Job& job, std::size_t candidate) {
  JobPlacement& placement = *job.placement;
  const Candidate& chosen = placement.candidates[candidate];
  const DeviceKind kind = devices_[chosen.device].info.kind;
  placement.chosen = candidate;
  placement.first_grant = placement.first_work = {};
  placement.ran_before = job.ran;
  placement.busy_before = job.record.busy;
  placement.spec.device = job.record.device = chosen.device;
  placement.spec.work = job.work = chosen.work;
  placement.spec.groups = job.undone.count();
  // A process of its own would only take turns with the shared one on the card.
  placement.spec.alone = kind != DeviceKind::cpu && !chosen.shares_worker;
  job.kernel = chosen.kernel;
  job.worker = worker_for(job, chosen);
  job.record.variant = chosen.kernel->labels.at(raw(kind));
  ++jobs_by_device_[chosen.device];
  // With one device and one variant, there is nothing to learn for.
  if (placement.spec.groups != 0 && (devices_.size() > 1 || placement.candidates.size() > 1))
    placement.ticket = chooser_.enter(now, options_of(job)[candidate], placement.spec.groups);
}

void Placer::note_grant(Nanos now, const Lease& lease, Job& job) {
  if (!job.placement) return;
  if (!designs_[lease.device].empty()) designs_[lease.device][lease.slot] = job.kernel->id;
  JobPlacement& placement = *job.placement;
  if (placement.first_grant != Nanos{}) return;
  placement.first_grant = now;
  if (placement.patience) reviews_[lease.job] = now + *placement.patience;
}

std::vector<JobId> Placer::review(Nanos now, std::map<JobId, Job>& jobs) {
  std::vector<JobId> moving;
  for (auto next = reviews_.begin(); next != reviews_.end();) {
    const auto entry = next++;
    if (now < entry->second) continue;
    Job& job = jobs.at(entry->first);
    JobPlacement& placement = *job.placement;
    const std::uint64_t left = job.undone.count();
    const std::uint64_t done = placement.spec.groups - left;
    entry->second = (done == 0 ? now : placement.first_work) + *placement.patience;
    if (now < entry->second) continue;
    reviews_.erase(entry);
    if (left == 0 || job.record.error) continue;
    const auto rest =
        (job.record.busy - placement.busy_before) *
        (static_cast<double>(left) / static_cast<double>(done) / placement.ticket.width);
    placement.moves_to =
        chooser_.rethink(now, options_of(job), placement.chosen, left,
                         Nanos(static_cast<std::int64_t>(std::min(rest.count(), 1e18))));
    if (placement.moves_to) moving.push_back(job.record.id);
  }
  return moving;
}

std::optional<Nanos> Placer::next_deadline() const {
  std::optional<Nanos> first;
  for (const auto& [job, due] : reviews_) first = std::min(due, first.value_or(due));
  return first;
}

bool Placer::conclude(Nanos now, Job& job) {
  if (!job.placement) return false;
  JobPlacement& placement = *job.placement;
  JobRecord& record = job.record;
  reviews_.erase(record.id);
  --jobs_by_device_[record.device];
  const variants::Chooser::Ticket ticket = std::move(placement.ticket);
  if (!ticket.record) return false;
  const bool teaches = !record.error && !record.is_redundant();
  const Nanos delay = std::max(placement.first_work - placement.first_grant, Nanos{});
  const Nanos busy = record.busy - placement.busy_before;
  chooser_.leave(now, ticket,
                 {delay, std::max(job.ran - placement.ran_before - delay, busy / ticket.width),
                  busy, teaches ? ticket.groups - job.undone.count() : 0});

  placement.patience.reset();
  const std::optional<std::size_t> next = std::exchange(placement.moves_to, std::nullopt);
  if (job.undone.count() == 0 || job.session->closed) return false;
  if (next && !record.error) {
    settle(now, job, *next);
    return true;
  }
  // Its arguments do not fit this device, but may fit another.
  if (!record.error || record.error->status != COTENANT_LIMIT || record.groups_done > 0 ||
      placement.candidates.size() == 1) {
    return false;
  }
  variants::Chooser::shun(now, ticket);
  record.error.reset();
  placement.candidates.erase(placement.candidates.begin() +
                             static_cast<std::ptrdiff_t>(placement.chosen));
  place(now, job);
  return true;
}

}  // namespace ct::daemon
