#include "daemon/monitor.hpp"

#include <cmath>

#include "core/deadline.hpp"
#include "daemon/billing.hpp"
#include "daemon/log.hpp"
#include "daemon/node.hpp"
#include "daemon/power.hpp"
#include "daemon/tracing.hpp"
#include "engine/gang.hpp"
#include "os/clock.hpp"

namespace ct::daemon {
namespace {

energy::Holder holder_of(const Job& job) {
  const TenantId tenant = job.record.client->tenant->id;
  // Each owner's small calls are a work of their own, as they may be of any kernel.
  WorkKey work = job.is_stream() ? WorkKey{scramble(raw(job.record.client->owner))} : job.work;
  if (job.record.is_redundant()) work = gang_power_work(work);
  return {job.record.id, tenant, work, 1, !job.is_stream()};
}

// Commands may share slots, so their places come after all of those.
std::uint64_t place_of(JobId command) { return kMaxSlots + raw(command); }

}  // namespace

struct Monitor::RunningCommand {
  DeviceIndex device = 0;
  energy::Holder holder;
  double charged_slots = 0;
};

Monitor::Monitor(const Parts& parts, const std::map<std::string, energy::PowerTerms>& stored)
    : tenants_(parts.tenants),
      tracing_(std::make_unique<Tracing>(parts.devices, parts.config, parts.state_folder)),
      power_(std::make_unique<Power>(parts.sampler, parts.devices, parts.journal, stored)),
      billing_(std::make_unique<Billing>(parts.devices, parts.tenants, parts.journal,
                                         [this](DeviceIndex device) {
                                           const DeviceMeter* meter = power_->meter_of(device);
                                           return meter != nullptr && !meter->is_in_gap();
                                         })),
      counts_{.since = os::now()} {}

Monitor::~Monitor() = default;

void Monitor::note_activity(Nanos now) {
  billing_->note_activity(now);
  if (!std::exchange(watches_load_, true)) power_->sampler().watch_load(true);
}

void Monitor::lease_began(Nanos now, const Lease& lease, const Job& job) {
  note_activity(now);
  tenants_.hold(*job.record.client->tenant, lease.device, now, 1);
  tracing_->lease_began(now, lease, job);
  if (DeviceMeter* meter = power_->meter_of(lease.device))
    meter->hold(now, lease.slot, holder_of(job));
}

void Monitor::chunk_done(const Lease& lease, const Job& job, const wire::Report& report) {
  tracing_->chunk_done(lease, job, report);
  if (DeviceMeter* meter = power_->meter_of(lease.device))
    meter->splitter().count_chunk(lease.slot, report.groups.count, report.begin, report.end);
}

void Monitor::lease_ended(Nanos now, const Lease& lease, const Job& job) {
  tenants_.hold(*job.record.client->tenant, lease.device, now, -1);
  tracing_->lease_ended(now, lease, job);
  if (DeviceMeter* meter = power_->meter_of(lease.device))
    meter->release(now, lease.slot, holder_of(job));
}

void Monitor::count(JobId id, const std::string& tenant, JobState state, Nanos wait,
                    std::optional<Nanos> run) {
  ++counts_.by_state[raw(state)];
  counts_.waits.add(wait);
  if (run) counts_.runs.add(*run);
  if (!logs(Level::debug)) return;
  log_at(Level::debug,
         {"job_ended",
          {{"job", raw(id)},
           {"tenant", tenant},
           {"state", name_of(state)},
           {"wait_s", to_seconds(wait)},
           {"run_s", run ? to_seconds(*run) : NAN}}},
         "job {} of {} is {}", raw(id), tenant, name_of(state));
}

void Monitor::job_ended(const JobRecord& job) {
  tracing_->job_ended(job);
  const bool started = job.started != Nanos{};
  count(job.id, job.client->tenant->name, job.state,
        (started ? job.started : job.finished) - job.submitted,
        started ? std::optional(job.finished - job.started) : std::nullopt);
}

void Monitor::refund(Job& job, Nanos slot_time) {
  Tenant& tenant = *job.record.client->tenant;
  tenant.usage.refund(slot_time);
  tenant.unbilled[job.record.device].refund(slot_time);
  DeviceMeter* meter = power_->meter_of(job.record.device);
  if (meter == nullptr || !job.record.energy) return;
  const energy::Microjoules waived =
      meter->waive(holder_of(job).work, slot_time, *job.record.energy);
  *job.record.energy -= waived;
  const Billing::Line lines[] = {{energy::Heading::tenant, &tenant, {-waived}},
                                 {energy::Heading::unassigned, nullptr, {waived}}};
  billing_->enter(meter->settled_until(), meter->about().name, lines);
}

void Monitor::command_began(Nanos now, const spool::Job& job, const CommandSpec& spec,
                            std::span<const SlotIndex> slots, double charged_slots) {
  note_activity(now);
  tenants_.hold(tenants_[spec.tenant], spec.device, now, charged_slots);
  tracing_->command_began(now, job, spec.device, slots);
  const energy::Holder holder{job.id, spec.tenant, spec.power_work, std::max(charged_slots, 1.0)};
  commands_[job.id] =
      std::make_unique<RunningCommand>(RunningCommand{spec.device, holder, charged_slots});
  if (DeviceMeter* meter = power_->meter_of(spec.device))
    meter->hold(now, place_of(job.id), holder);
}

void Monitor::command_left(Nanos now, const spool::Job& job) {
  const auto left = commands_.extract(job.id);
  const auto& [device, holder, charged_slots] = *left.mapped();
  tenants_.hold(tenants_[holder.tenant], device, now, -charged_slots);
  tracing_->command_left(now, job);
  if (DeviceMeter* meter = power_->meter_of(device)) meter->release(now, place_of(job.id), holder);
}

void Monitor::command_ended(const spool::Job& job) {
  tracing_->command_ended(job);
  const spool::Progress& progress = job.progress;
  const bool started = progress.started != Nanos{};
  const bool timed = started && progress.state != JobState::lost;
  // The wall clock may have been set back.
  const auto since = [](Nanos from, Nanos to) { return std::max(to - from, Nanos{}); };
  count(job.id, job.batch->tenant, progress.state,
        since(job.batch->submitted, started ? progress.started : progress.ended),
        timed ? std::optional(since(progress.started, progress.ended)) : std::nullopt);
}

void Monitor::add_power(DeviceIndex device, Observation& observation) {
  const DeviceMeter* meter = power_->meter_of(device);
  if (const auto watts = meter ? meter->measured_watts(observation.mix) : std::nullopt)
    observation.watts = {*watts};
}

void Monitor::step(Node& node, Nanos now) {
  power_->step(node, now);
  billing_->step(now);
  tracing_->step(node, now);
  if (!billing_->is_active() && std::exchange(watches_load_, false))
    power_->stop_watching_load(node, now);
}

std::optional<Nanos> Monitor::next_deadline() {
  return first_of({power_->next_deadline(), billing_->next_deadline(), tracing_->next_deadline()});
}

void Monitor::close(Node& node) {
  power_->close(node);
  billing_->save(os::now());
}

}  // namespace ct::daemon
