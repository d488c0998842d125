#include "daemon/tracing_jobs.hpp"

#include "daemon/node.hpp"
#include "os/clock.hpp"

namespace ct::daemon {
namespace {

// Even if all are waiting, they about fill a page.
constexpr std::size_t kJobsSeenPerTracePage = 1000;

trace::Author author_of(const JobRecord& job) {
  return {job.client->owner, job.client->tenant->name,
          job.kernel.empty() ? std::string_view("small calls") : job.kernel};
}

trace::Author author_of(const spool::Job& job) {
  const spool::Batch& batch = *job.batch;
  return {batch.owner, batch.tenant, batch.name.empty() ? batch.summary : batch.name};
}

// A command may have been submitted before the machine started.
Nanos from_wall_time(spool::WallTime time) { return std::max(time - wall_offset(), Nanos{}); }

}  // namespace

Nanos wall_offset() {
  // In this order, a delay between the two cannot move a command back into its slot's last job.
  const Nanos wall = os::wall_time();
  return wall - os::now();
}

JobTracer::JobTracer(const std::vector<trace::Device>& devices, trace::StintLog& log)
    : devices_(devices), log_(log) {
  for (const trace::Device& device : devices) leases_.emplace_back(device.slots);
}

void JobTracer::lease_began(Nanos now, const Lease& lease, const Job& job) {
  const JobRecord& record = job.record;
  Nanos waiting = now;
  if (record.replicas == 1 && record.started == now) {
    waiting = record.submitted;
  } else if (record.replicas == 1) {
    if (const auto pause = paused_.extract(record.id)) waiting = pause.mapped();
  }
  leases_[lease.device][lease.slot].open(lease.job, lease.device, lease.slot, waiting, now);
}

void JobTracer::chunk_done(const Lease& lease, const Job& job, const wire::Report& report) {
  const trace::Chunk chunk{report.begin, report.end, report.groups.count, report.inbound,
                           report.outbound};
  trace::OpenStint& open = leases_[lease.device][lease.slot];
  // It is not open if the ring was off when the lease began.
  if (!open.is_open() || !open.takes(chunk)) {
    if (open.is_open()) file(open, job);
    const Nanos begin = std::max({chunk.begin, open.end(), job.record.started});
    open.open(lease.job, lease.device, lease.slot, begin, begin);
  }
  open.add(chunk);
}

void JobTracer::lease_ended(Nanos now, const Lease& lease, const Job& job) {
  const JobRecord& record = job.record;
  if (record.replicas == 0 && record.groups_done < record.groups && !job.is_stream() &&
      !record.error)
    paused_[record.id] = now;
  trace::OpenStint& open = leases_[lease.device][lease.slot];
  if (!open.is_open()) return;
  // A stream reports no chunks, and a job that fails not its last.
  if (job.is_stream() || record.error) {
    open.run_until(now);
  } else if (!open.has_work()) {
    open.load_until(now);
  }
  file(open, job);
}

void JobTracer::file(trace::OpenStint& open, const Job& job) {
  log_.add(open.close(), author_of(job.record), job.is_stream() ? 0 : raw(job.kernel->id));
}

void JobTracer::job_ended(const JobRecord& job) {
  if (job.started != Nanos{} && paused_.empty()) return;
  const std::optional<Nanos> since = waiting_since(job);
  if (!since) return;
  paused_.erase(job.id);
  log_.add(trace::Stint::of_wait(job.id, job.device, *since, job.finished), author_of(job));
}

void JobTracer::command_began(Nanos now, const spool::Job& job, DeviceIndex device,
                              std::span<const SlotIndex> slots) {
  Command& command = commands_[job.id];
  // One that could not be started has kept its slots, and has been loading since it left.
  const Nanos granted =
      command.has_left ? command.stint.end : std::min(from_wall_time(job.progress.started), now);
  const Nanos waiting = command.has_left ? granted : from_wall_time(job.batch->submitted);
  command = {trace::Stint::of_wait(job.id, device, waiting, granted), {slots.begin(), slots.end()}};
  command.stint.begin = now;
}

void JobTracer::command_left(Nanos now, const spool::Job& job) {
  Command& command = commands_[job.id];
  // It has no job if the ring was off when it began.
  if (command.stint.job == job.id) {
    visit_command(command, job, now, [&](const trace::Stint& stint, const trace::Author& author) {
      log_.add(stint, author);
    });
  }
  command.stint.end = now;
  command.has_left = true;
}

void JobTracer::command_ended(const spool::Job& job) {
  if (commands_.erase(job.id) > 0 || job.progress.state == JobState::lost) return;
  log_.add(trace::Stint::of_wait(job.id, device_named(job.batch->device),
                                 from_wall_time(job.batch->submitted), os::now()),
           author_of(job));
}

void JobTracer::visit_command(const Command& command, const spool::Job& job, Nanos end,
                              const trace::Unfinished::Visit& visit) {
  trace::Stint stint = command.stint;
  stint.end = std::max(end, stint.begin);
  if (command.slots.empty()) visit(stint, author_of(job));
  for (const SlotIndex slot : command.slots) {
    stint.slot = static_cast<std::uint16_t>(slot);
    visit(stint, author_of(job));
    stint.waiting = stint.granted;
  }
}

void JobTracer::transfer_done(Nanos begin, Nanos end, DeviceIndex device, const Identity& client) {
  trace::Stint stint = trace::Stint::of_wait({}, device, begin, begin);
  stint.end = end;
  stint.inbound = 1;
  log_.add(stint, {client.owner, client.tenant->name, "whole buffer"});
}

std::optional<Nanos> JobTracer::waiting_since(const JobRecord& job) const {
  if (job.started == Nanos{}) return job.submitted;
  const auto pause = paused_.find(job.id);
  return pause == paused_.end() ? std::nullopt : std::optional(pause->second);
}

std::optional<Nanos> JobTracer::waiting_since(const spool::Job& job) const {
  if (job.progress.state != JobState::waiting || commands_.contains(job.id)) return std::nullopt;
  return from_wall_time(job.batch->submitted);
}

std::optional<JobId> JobTracer::visit_waiting(const Node& node, JobId after, Nanos now,
                                              const trace::Unfinished::Visit& visit) const {
  const auto& kernels = node.dispatcher.jobs();
  const auto& commands = node.commands.spool().jobs();
  auto kernel = kernels.upper_bound(after);
  // The spool's history is among its jobs, and need not be searched if nothing waits there.
  const bool commands_wait = node.commands.spool().unfinished() > commands_.size();
  auto command = commands_wait ? commands.upper_bound(after) : commands.end();
  for (std::size_t seen = 0; kernel != kernels.end() || command != commands.end(); ++seen) {
    if (seen == kJobsSeenPerTracePage) return after;
    if (command == commands.end() || (kernel != kernels.end() && kernel->first < command->first)) {
      const JobRecord& job = (kernel++)->second.record;
      after = job.id;
      if (const auto since = waiting_since(job))
        visit(trace::Stint::of_wait(job.id, job.device, *since, now), author_of(job));
    } else {
      const spool::Job& job = (command++)->second;
      after = job.id;
      if (const auto since = waiting_since(job)) {
        visit(trace::Stint::of_wait(job.id, device_named(job.batch->device), *since, now),
              author_of(job));
      }
    }
  }
  return std::nullopt;
}

void JobTracer::visit_running(const Node& node, Nanos now,
                              const trace::Unfinished::Visit& visit) const {
  for (DeviceIndex device = 0; device < leases_.size(); ++device) {
    for (SlotIndex slot = 0; slot < leases_[device].size(); ++slot) {
      const Job* job = node.dispatcher.executor().holder_of(device, slot);
      trace::OpenStint open = leases_[device][slot];
      if (job == nullptr || !open.is_open()) continue;
      open.run_until(now);
      visit(open.close(), author_of(job->record));
    }
  }
  for (const auto& [id, command] : commands_) {
    if (!command.has_left) visit_command(command, *node.commands.spool().find(id), now, visit);
  }
}

// A command that waits for any GPU, or for an absent one, is shown at the first device.
DeviceIndex JobTracer::device_named(std::string_view name) const {
  const auto found = std::ranges::find(devices_, name, &trace::Device::name);
  return found == devices_.end() ? 0 : found - devices_.begin();
}

}  // namespace ct::daemon
