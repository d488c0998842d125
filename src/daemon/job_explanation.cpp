// `why`: a job's state in words.
#include "core/text.hpp"
#include "daemon/job_listing.hpp"
#include "daemon/job_requests.hpp"
#include "daemon/json.hpp"
#include "daemon/power.hpp"
#include "daemon/redundancy.hpp"
#include "formats/quantity.hpp"

namespace ct::daemon {
namespace {

struct Reason {
  std::string_view cause;  // for programs
  std::string words;
};

std::string count_of(std::uint64_t count, std::string_view thing) {
  return fmt::format("{} {}{}", count, thing, count == 1 ? "" : "s");
}

Reason reason_of_turn(const Node& node, const Tenant& tenant, DeviceIndex index,
                      std::uint64_t ahead) {
  const Engine& engine = node.dispatcher.engine();
  const DeviceEntry& device = node.devices[index];
  std::string words = fmt::format("{} of {}'s {} are free", engine.free_slots(index), device.name,
                                  count_of(device.info.slots, "slot"));
  if (ahead > 0)
    words += fmt::format(", and it is behind {} of its tenant", count_of(ahead, "waiting job"));
  if (const Standing standing = engine.standing(index, tenant.id); standing.behind_ms < -1) {
    words += fmt::format(
        "; tenant '{}' has had {} of slot time more than its share, so others come first",
        tenant.name, formats::format_duration(from_millis(-standing.behind_ms)));
  }
  return {"queue", words};
}

Reason reason_of_power(const Node& node, DeviceIndex index) {
  const DeviceMeter& meter = *node.monitor.power().meter_of(index);
  const double cap_w = meter.goal().cap_w.value_or(0);
  const double idle_w = meter.splitter().idle_watts().value_or(0);
  const std::string& name = node.devices[index].name;
  return {"power_cap",
          idle_w >= cap_w
              ? fmt::format("{} draws {:.3g} W when idle, and its power cap is {:g} W; ask the "
                            "operator to raise that",
                            name, idle_w, cap_w)
              : fmt::format("more work would take {} over its power cap of {:g} W", name, cap_w)};
}

Reason reason_to_wait(const Node& node, const Identity& viewer, const Tenant& tenant,
                      DeviceIndex index, JobId id) {
  using Kind = Obstacle::Kind;
  if (tenant.is_spent) return {"budget", tenant.budget_error().message};
  const DeviceEntry& device = node.devices[index];
  const Quota quota = tenant.quota_on(device);
  const Obstacle obstacle = node.dispatcher.engine().obstacle(index, id);
  const bool some_keep = std::ranges::any_of(node.tenants.all(), [&](const Tenant& other) {
    return &other != &tenant && !other.rules.lends && other.quota_on(device).guaranteed > 0;
  });
  bool gangs_run = false;
  for (SlotIndex slot = 0; slot < device.info.slots; ++slot) {
    const Job* holder = node.dispatcher.executor().holder_of(index, slot);
    gangs_run = gangs_run || (holder != nullptr && holder->record.is_redundant());
  }
  switch (obstacle.kind) {
    case Kind::none:
      return {"starting", "it starts as soon as running kernel jobs have given back its slots"};
    case Kind::tenant_slots:
      if (quota.max_slots >= device.info.slots) return reason_of_turn(node, tenant, index, 0);
      return {"max_slots",
              fmt::format("tenant '{}' holds {} of {}, and may hold {}", tenant.name,
                          count_of(obstacle.amount, "slot"), device.name, quota.max_slots)};
    case Kind::tenant_memory:
      return {"tenant_memory",
              fmt::format("the commands of tenant '{}' hold {} of {}'s memory, and may hold {}",
                          tenant.name, format_bytes(obstacle.amount), device.name,
                          format_bytes(quota.max_memory_bytes))};
    case Kind::service:
      return {"out_of_service", fmt::format("{} has only {} in service, and others are drained or "
                                            "quarantined; see `cotenant devices`",
                                            device.name, count_of(obstacle.amount, "slot"))};
    case Kind::memory:
      return {"memory", fmt::format("other commands leave only {} of {}'s memory",
                                    format_bytes(obstacle.amount), device.name)};
    case Kind::guarantees:
      return {"guarantees", fmt::format("the guarantees of other tenants leave only {} of {}",
                                        count_of(obstacle.amount, "slot"), device.name)};
    case Kind::slots:
      return {"slots",
              fmt::format("it needs more slots of {} than the {} that running commands{}{} leave",
                          device.name, obstacle.amount, gangs_run ? " and redundant jobs" : "",
                          some_keep ? " and guarantees that are not lent" : "")};
    case Kind::reservation: {
      const bool visible =
          visible_jobs(node, viewer, std::to_string(raw(obstacle.other))).has_value();
      return {"reserved",
              fmt::format(
                  "freed slots of {} are kept for {}, whose turn it is", device.name,
                  visible ? fmt::format("job {}", raw(obstacle.other)) : "another tenant's job")};
    }
    case Kind::power:
      return reason_of_power(node, index);
    case Kind::turn:
      break;
  }
  return reason_of_turn(node, tenant, index, obstacle.amount);
}

// The device or the rules may have changed since it was accepted.
std::optional<Reason> reason_never_to_start(const Node& node, const spool::Job& job,
                                            const DeviceEntry& device) {
  const Tenant& tenant = node.tenants[job.batch->tenant_id];
  const Quota quota = tenant.quota_on(device);
  const std::uint32_t slots = std::min(quota.max_slots, device.info.slots);
  const std::uint64_t bytes = std::min(quota.max_memory_bytes, device.memory_bytes());
  if (tenant.is_spent || (job.batch->slots <= slots && job.batch->memory_bytes <= bytes))
    return std::nullopt;
  const bool too_wide = job.batch->slots > slots;
  return Reason{"too_large", fmt::format("it needs {} of {}, where tenant '{}' can now have only "
                                         "{}; cancel it, or ask the operator",
                                         too_wide ? count_of(job.batch->slots, "slot")
                                                  : format_bytes(job.batch->memory_bytes),
                                         device.name, tenant.name,
                                         too_wide ? count_of(slots, "slot") : format_bytes(bytes))};
}

Reason reason_to_be_held(const spool::Spool& spool, const spool::Batch& batch) {
  JobId first{};
  std::ignore = batch.after.for_each([&](JobId id) -> Result<void> {
    const spool::Job* earlier = spool.find(id);
    if (earlier == nullptr || earlier->stage == spool::Stage::ended) return {};
    first = id;
    return fail(Error{});
  });
  return {"after",
          fmt::format("it comes after job {}{}", raw(first),
                      batch.unmet > 1 ? fmt::format(" and {} more", batch.unmet - 1) : "")};
}

Reason reason_of(const Node& node, const Identity& viewer, const spool::Job& job) {
  using spool::Stage;
  const spool::Spool& spool = node.commands.spool();
  const std::string& problem = spool.store_problem();
  const std::optional<DeviceIndex> device = node.commands.device_of(job);
  switch (job.stage) {
    case Stage::held:
      return reason_to_be_held(spool, *job.batch);
    case Stage::homeless:
      return {"no_device", fmt::format("the daemon has no device {} now; see `cotenant doctor`",
                                       job.batch->device)};
    case Stage::parked:
      return {"store", problem.empty() ? "the daemon is stopping"
                                       : "its start could not be stored: " + problem};
    case Stage::queued:
      if (const auto misfit = reason_never_to_start(node, job, node.devices[*device]))
        return *misfit;
      return reason_to_wait(node, viewer, node.tenants[job.batch->tenant_id], *device, job.id);
    case Stage::starting:
      return {"starting", "it has its slots, and is starting"};
    case Stage::running: {
      if (const std::string* trouble = node.commands.start_problem(job.id))
        return {"system", "it has its slots, but cannot start yet: " + *trouble};
      std::vector<std::string> slots;
      for (const SlotIndex slot : spool.slots_of(job.id))
        slots.push_back(fmt::format("{}:{}", node.devices[*device].name, slot));
      if (spool.is_stopping(job.id))
        return {"stopping", "it has been told to stop, and some of its processes are still there"};
      return {"running", slots.empty() ? "it takes turns on " + node.devices[*device].name
                                       : "it holds " + join(slots, ", ")};
    }
    case Stage::ending:
      return {"store", problem.empty() ? "it has ended, and that is being stored"
                                       : "it has ended, but that could not be stored: " + problem};
    case Stage::ended:
      break;
  }
  return {"ended", job.progress.error.empty() ? "it exited with status 0" : job.progress.error};
}

Reason reason_of(const Node& node, const Identity& viewer, const JobRecord& job) {
  if (is_final(job.state))
    return {"ended", job.error ? job.error->message : "all its groups are done"};
  if (job.error) return {"stopping", job.error->message + ", and it has yet to leave its slots"};
  if (job.state == JobState::waiting) {
    const Tenant& tenant = *job.client->tenant;
    Reason reason = reason_to_wait(node, viewer, tenant, job.device, job.id);
    if (!job.is_redundant() || tenant.is_spent) return reason;
    // The rules may have changed since it was accepted.
    if (const auto fits = check_gang_fits(job.redundancy, node.devices[job.device], tenant); !fits)
      return {"too_large", fits.error().message};
    reason.words =
        fmt::format("its redundancy takes {} slots at once; {}", job.redundancy, reason.words);
    return reason;
  }
  return {"running", fmt::format("it holds {} of {}", count_of(job.replicas, "slot"),
                                 node.devices[job.device].name)};
}

}  // namespace

std::string explain_job(const Node& node, const Identity& viewer, JobId id) {
  const spool::Job* command = node.commands.spool().find(id);
  const Reason reason = command != nullptr ? reason_of(node, viewer, *command)
                                           : reason_of(node, viewer, *node.dispatcher.find(id));
  Json job = Json::parse(describe_job(node, id));
  job["cause"] = reason.cause;
  job["reason"] = reason.words;
  return dump(job);
}

}  // namespace ct::daemon
