#include "daemon/admission.hpp"

#include <algorithm>

#include "daemon/redundancy.hpp"
#include "knowledge/work.hpp"

namespace ct::daemon {
namespace {

// What one group works on.
struct GroupBytes {
  std::uint64_t slices = 0;
  std::uint64_t constants = 0;
};

GroupBytes bytes_per_group(const Signature& signature, const Layout& layout) {
  GroupBytes bytes;
  for (std::size_t i = 0; i < signature.parameters.size(); ++i) {
    if (is_sliced(signature.parameters[i].access)) {
      bytes.slices += layout.args[i].bytes / std::max<std::uint64_t>(layout.groups, 1);
    } else {
      bytes.constants += layout.args[i].bytes;
    }
  }
  return bytes;
}

Result<void> check_usable(const DeviceEntry& device, const Kernel& variant, const Job& job,
                          const Layout& layout, const Catalog& catalog) {
  const Owner owner = job.session->identity()->owner;
  const DeviceKind kind = device.info.kind;
  CT_TRY(variant.check_runs_on(device));
  if (kind == DeviceKind::fpga) CT_TRY(catalog.check_approved_for_fpga(owner, variant));
  if (job.session->tenant().quota_on(device).max_slots == 0)
    return fail(no_slots_error(job.session->tenant(), device));
  const auto on_card = [](const Job::Argument& arg) { return arg.arena->on_card; };
  if (std::ranges::any_of(job.args, on_card) && !catalog.approved(owner, variant, kind)) {
    return fail(COTENANT_DENIED,
                "only approved kernels can use buffers that stay on the card; ask the operator to "
                "run `cotenant kernel approve {}`",
                variant.code_for(kind)->hash);
  }
  return check_redundancy(job, layout, device);
}

// Instances of one design do not share a slot of an FPGA, so the engine must tell them apart.
WorkKey family_of(const Kernel& kernel, DeviceKind kind) {
  const std::string& hash = kernel.code_for(kind)->hash;
  if (kind != DeviceKind::fpga || kernel.instance <= 1)
    return knowledge::family_key(hash, kernel.name, kind);
  return knowledge::family_key(fmt::format("{} {}", hash, kernel.instance), kernel.name, kind);
}

Result<void> find_candidates(const Job& job, const Layout& layout, wire::DeviceMask allowed,
                             const Catalog& catalog, std::span<const DeviceEntry> devices) {
  for (const Job::Argument& arg : job.args) {
    const DeviceIndex home = arg.arena->resident_on;
    if (home != wire::kNoDevice) allowed &= wire::DeviceMask{1} << home;
  }
  const GroupBytes bytes = bytes_per_group(job.kernel->signature, layout);
  job.placement->group_bytes = bytes.slices + bytes.constants;
  std::optional<Error> refusal;
  const auto consider = [&](DeviceIndex device, const std::shared_ptr<const Kernel>& variant) {
    const DeviceKind kind = devices[device].info.kind;
    if (variant->code_for(kind) == nullptr) return;
    if (auto usable = check_usable(devices[device], *variant, job, layout, catalog); !usable) {
      refusal = std::move(usable.error());
      return;
    }
    const WorkKey family = family_of(*variant, kind);
    job.placement->candidates.push_back(
        {device, variant, family, knowledge::work_key(family, bytes.slices, bytes.constants),
         kind != DeviceKind::cpu &&
             catalog.approved(job.session->identity()->owner, *variant, kind)});
  };
  for (DeviceIndex device = 0; device < devices.size(); ++device) {
    if ((allowed >> device & 1U) == 0) continue;
    consider(device, job.kernel);
    for (const auto& other : job.kernel->others) consider(device, other);
  }
  if (!job.placement->candidates.empty()) return {};
  return fail(
      refusal.value_or(Error{COTENANT_NOT_FOUND, "no device that the job allows can run it"}));
}

// The slot on whose processor the client last made a call.
std::optional<SlotIndex> slot_of_client(const Session& session, const DeviceEntry& cpu) {
  const int client_cpu = session.area().lane.client_cpu.load();
  const auto found = std::find_if(cpu.cpus.begin(), cpu.cpus.end(),
                                  [&](int processor) { return processor + 1 == client_cpu; });
  if (found == cpu.cpus.end()) return std::nullopt;
  return static_cast<SlotIndex>(found - cpu.cpus.begin());
}

}  // namespace

Error no_slots_error(const Tenant& tenant, const DeviceEntry& device) {
  if (tenant.is_spent) return tenant.budget_error();
  return {COTENANT_DENIED, fmt::format("tenant '{}' may hold no slot of {}; ask the operator",
                                       tenant.name, device.name)};
}

Result<Job> admit(const std::shared_ptr<Session>& session, const wire::Request& request,
                  const Catalog& catalog, std::span<const DeviceEntry> devices) {
  const auto known = session->kernels.find(request.invocation.kernel);
  if (known == session->kernels.end()) return fail(COTENANT_INVALID, "it is not this client's");
  CT_TRY(wire::check_deadline(request.deadline));
  std::optional<Nanos> deadline;
  if (request.deadline != Nanos{}) deadline = request.deadline;
  const Kernel& kernel = *known->second;
  CT_TRY(wire::check_redundancy(request.redundancy));
  const auto redundancy = static_cast<std::uint8_t>(std::max<int>(request.redundancy, 1));
  Job job{.record = {.redundancy = redundancy},
          .session = session,
          .token = request.token,
          .kernel = known->second,
          .placement = std::make_unique<JobPlacement>()};

  const auto args = request.invocation.args();
  std::array<std::uint64_t, kMaxArgs> arena_bytes;
  for (std::size_t i = 0; i < args.size(); ++i) {
    CT_ASSIGN(auto arena, session->find_arena(args[i].arena));
    arena_bytes[i] = arena->bytes;
    job.args.push_back({std::move(arena), args[i].offset, args[i].bytes});
  }
  Layout layout;
  CT_TRY(wire::check_invocation(request.invocation, kernel.signature,
                                {arena_bytes.data(), args.size()}, layout));
  CT_TRY(find_candidates(job, layout, request.devices, catalog, devices));

  job.around = layout.around;
  job.undone = GroupSet(layout.groups);
  job.record = {.client = session->identity(),
                .kernel = kernel.name,
                .priority = request.priority,
                .deadline = deadline,
                .redundancy = redundancy,
                .groups = layout.groups};
  job.placement->spec = {.client = session->id(),
                         .tenant = session->tenant().id,
                         .max_replicas = request.replicas,
                         .priority = request.priority,
                         .deadline = deadline,
                         .gang = redundancy};
  return job;
}

Admitted admit_stream(const std::shared_ptr<Session>& session,
                      std::span<const DeviceEntry> devices) {
  const auto cpu = static_cast<DeviceIndex>(devices.size() - 1);
  return {.job = {.record = {.client = session->identity(), .device = cpu},
                  .session = session,
                  .worker = {session->id(), cpu}},
          .spec = {.client = session->id(),
                   .tenant = session->tenant().id,
                   .device = cpu,
                   .max_replicas = 1,
                   .stream = true,
                   .avoid_slot = slot_of_client(*session, devices[cpu])}};
}

}  // namespace ct::daemon
