#include "replay/memory.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>
#include <string>

#include "core/text.hpp"
#include "os/file.hpp"
#include "os/memory.hpp"
#include "replay/tenant.hpp"

namespace ct::replay {
namespace {

// What follows `label` on its line of a small file.
std::optional<std::string> field_of(const std::string& path, std::string_view label) {
  const auto text = os::read_file(path, 65536);
  const std::size_t at = text ? text->find(label) : std::string::npos;
  if (at == std::string::npos) return std::nullopt;
  const std::string_view rest = std::string_view(*text).substr(at + label.size());
  return std::string(trim(rest.substr(0, rest.find('\n'))));
}

std::optional<std::uint64_t> number_of(const std::string& path, std::string_view label) {
  const std::string field = field_of(path, label).value_or("");
  return parse_unsigned(field.substr(0, field.find(' ')));
}

}  // namespace

std::uint64_t available_memory_bytes() {
  const auto free_kib = number_of("/proc/meminfo", "MemAvailable:");
  std::uint64_t bytes = os::addressable_memory_bytes();
  if (free_kib) bytes = std::min(bytes, *free_kib * 1024);
  const auto limit_by = [&](const std::string& path) {
    bytes = std::min(bytes, number_of(path, "").value_or(bytes));
  };
  limit_by("/sys/fs/cgroup/memory/memory.limit_in_bytes");
  limit_by("/sys/fs/cgroup/memory.max");
  std::string group = field_of("/proc/self/cgroup", "0::").value_or("");
  for (; group.starts_with('/'); group.resize(group.rfind('/'))) {
    limit_by("/sys/fs/cgroup" + group + "/memory.max");
  }
  return bytes;
}

Result<Allowances> share_memory(std::span<const Job> jobs, std::span<const Material> materials,
                                std::size_t processes, std::uint64_t output_budget_bytes,
                                std::uint64_t available_bytes) {
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint64_t> inputs;  // by process, material
  std::vector<std::uint64_t> largest(processes);
  std::vector<std::uint64_t> wanted(processes);
  for (const Job& job : jobs) {
    const Material& material = materials[job.material];
    const std::uint64_t read = material.read_bytes(job.groups + kStartPositions);
    // With room for aligning each argument.
    const std::uint64_t written =
        material.written_bytes(job.groups) + 64 * (material.parameters().size() + 1);
    if (read + written > available_bytes) {
      return fail(
          COTENANT_LIMIT,
          "line {}: {} groups of {} need at least {} of memory, and {} is available; split the job",
          job.line, job.groups, material.kernel(), format_bytes(read + written),
          format_bytes(available_bytes));
    }
    std::uint64_t& shared = inputs[{job.process, job.material}];
    shared = std::max(shared, read);
    largest[job.process] = std::max(largest[job.process], written);
    wanted[job.process] += written;
  }
  std::uint64_t least = std::reduce(largest.begin(), largest.end());
  for (const auto& [owner, bytes] : inputs) least += bytes;
  if (least > available_bytes) {
    return fail(COTENANT_LIMIT,
                "the tenants' largest jobs need {} of memory together, and {} is available; split "
                "them, or use fewer processes",
                format_bytes(least), format_bytes(available_bytes));
  }
  const std::uint64_t budget = std::min(output_budget_bytes, available_bytes - least);
  const std::uint64_t total = std::reduce(wanted.begin(), wanted.end());
  if (total <= budget) return Allowances{wanted};
  const double part = static_cast<double>(budget) / static_cast<double>(total);
  for (std::uint64_t& bytes : wanted)
    bytes = static_cast<std::uint64_t>(static_cast<double>(bytes) * part);
  return Allowances{wanted, false};
}

}  // namespace ct::replay
