#include "sim/workload.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "core/text.hpp"

namespace ct::sim {
namespace {

// The clock holds 292 years. This leaves room for interference, waiting and late arrivals.
constexpr double kMostSeconds = 100 * 365.0 * 86400;
constexpr double kMostWorkSeconds = kMostSeconds / 10;

Nanos from_seconds(double seconds) {
  return Nanos(std::llround(std::min(seconds, kMostSeconds) * 1e9));
}

std::optional<Nanos> from_seconds(std::optional<double> seconds) {
  return seconds ? std::optional(from_seconds(*seconds)) : std::nullopt;
}

Result<std::uint32_t> find_kernel(const formats::JobRow& row, const truth::Platform& platform) {
  const std::vector<std::string>& kernels = platform.kernels;
  auto found = std::ranges::find(kernels, row.kernel);
  if (found == kernels.end()) found = std::ranges::find(kernels, to_lower(row.kernel), to_lower);
  if (found != kernels.end()) return static_cast<std::uint32_t>(found - kernels.begin());
  const auto meant = closest(row.kernel, kernels);
  return fail(COTENANT_INVALID, "line {}: {} has no kernel '{}'; {}", row.line,
              printable(platform.name), printable(row.kernel),
              meant ? fmt::format("did you mean {}?", printable(*meant))
                    : "it has " + printable(join(kernels, ", "), 600));
}

double seconds_alone(std::uint32_t kernel, const truth::Platform& platform) {
  const truth::Share alone{kernel, 1};
  double group_ms = 0;
  platform.behaviour->group_ms({&alone, 1}, {&group_ms, 1});
  return group_ms / 1000;
}

}  // namespace

Result<Workload> make_workload(std::span<const formats::JobRow> rows,
                               const truth::Platform& platform) {
  struct Kernel {
    std::uint32_t index;
    double group_s;
  };
  std::unordered_map<std::string_view, Kernel> kernels;
  std::unordered_map<std::string_view, std::uint32_t> tenants;
  Workload workload;
  workload.jobs.reserve(rows.size());
  double work_s = 0;
  for (const formats::JobRow& row : rows) {
    auto kernel = kernels.find(row.kernel);
    if (kernel == kernels.end()) {
      CT_ASSIGN(const std::uint32_t index, find_kernel(row, platform));
      kernel = kernels.emplace(row.kernel, Kernel{index, seconds_alone(index, platform)}).first;
    }
    if (row.replicas > platform.slots) {
      return fail(COTENANT_LIMIT,
                  "line {}: the job asks for {} replicas, but {} has {} slots; lower or empty that "
                  "cell, or generate the jobs with `cotenant workload --replicas none`",
                  row.line, row.replicas, printable(platform.name), platform.slots);
    }
    work_s += static_cast<double>(row.groups) * kernel->second.group_s;
    if (row.arrival_s > kMostSeconds || work_s > kMostWorkSeconds) {
      return fail(COTENANT_LIMIT,
                  "line {}: too long to simulate; jobs must arrive within 100 years, and hold at "
                  "most 10 years of work for one slot",
                  row.line);
    }
    const auto [tenant, is_new] = tenants.try_emplace(row.tenant, workload.tenants.size());
    if (is_new) workload.tenants.push_back(row.tenant);
    workload.jobs.push_back({.arrival = from_seconds(row.arrival_s),
                             .groups = row.groups,
                             .kernel = kernel->second.index,
                             .tenant = tenant->second,
                             .replicas = row.replicas,
                             .priority = row.priority,
                             .line = static_cast<std::uint32_t>(row.line),
                             .deadline = from_seconds(row.deadline_s),
                             .cancel = from_seconds(row.cancel_s)});
  }
  if (!std::ranges::is_sorted(workload.jobs, {}, &Job::arrival)) {
    std::ranges::stable_sort(workload.jobs, {}, &Job::arrival);
  }
  return workload;
}

}  // namespace ct::sim
