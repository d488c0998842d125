#include "replay/plan.hpp"

#include <algorithm>
#include <map>

#include "core/text.hpp"

namespace ct::replay {
namespace {

// Far inside the range of Nanos.
constexpr double kMaxSeconds = 1e9;

Nanos to_nanos(double seconds) {
  return std::chrono::round<Nanos>(std::chrono::duration<double>(std::min(seconds, kMaxSeconds)));
}

// Finds the kernel's material, or adds it.
Result<std::uint32_t> material_for(const std::string& name, const Catalog& catalog,
                                   std::span<const DeviceEntry> devices, const PlanOptions& options,
                                   std::vector<Material>& materials) {
  CT_ASSIGN(const KernelEntry kernel, find_kernel(catalog, name));
  const auto known = std::ranges::find(materials, kernel.name, &Material::kernel);
  const auto index = static_cast<std::uint32_t>(known - materials.begin());
  if (known == materials.end()) {
    CT_ASSIGN(Material material, Material::make(kernel, devices, options.machsuite_folder, 1));
    materials.push_back(std::move(material));
  }
  return index;
}

}  // namespace

Result<Plan> make_plan(std::span<const formats::JobRow> rows, const Catalog& catalog,
                       const PlanOptions& options) {
  CT_ASSIGN(const std::vector<DeviceEntry> devices, find_devices(catalog, options.device));
  Plan plan;
  std::map<std::string_view, std::uint32_t> materials;
  std::map<std::string, std::uint32_t> processes;  // by tenant, in lower case
  for (const formats::JobRow& row : rows) {
    if (!materials.contains(row.kernel)) {
      const auto index = material_for(row.kernel, catalog, devices, options, plan.cast.materials);
      if (!index) return fail(index.error().status, "line {}: {}", row.line, index.error().message);
      materials[row.kernel] = *index;
    }
    const auto next_process = static_cast<std::uint32_t>(processes.size() % options.max_processes);
    const auto [tenant, is_new] = processes.try_emplace(to_lower(row.tenant), next_process);
    if (is_new) {
      if (next_process == plan.cast.labels.size()) {
        plan.cast.labels.push_back(row.tenant);
      } else if (!plan.cast.labels[next_process].ends_with('+')) {
        plan.cast.labels[next_process] += '+';
      }
    }
    plan.jobs.push_back({.line = row.line,
                         .process = tenant->second,
                         .material = materials[row.kernel],
                         .groups = row.groups,
                         .replicas = row.replicas,
                         .priority = row.priority,
                         .arrival = to_nanos((row.arrival_s - rows[0].arrival_s) / options.speed)});
    if (row.deadline_s) plan.jobs.back().deadline = to_nanos(*row.deadline_s);
    if (row.cancel_s) plan.jobs.back().cancel = to_nanos(*row.cancel_s);
  }
  plan.tenants = processes.size();
  plan.cast.max_jobs = plan.jobs.size();
  return plan;
}

}  // namespace ct::replay
