#include "daemon/redundancy.hpp"

#include "core/text.hpp"
#include "daemon/log.hpp"

namespace ct::daemon {
namespace {

// Each replica has a private copy of that much.
constexpr std::uint64_t kMaxComparedGroupBytes = std::uint64_t{256} << 20U;

}  // namespace

Result<void> check_gang_fits(std::uint32_t redundancy, const DeviceEntry& device,
                             const Tenant& tenant) {
  if (redundancy > device.info.slots) {
    return fail(
        COTENANT_LIMIT,
        "a redundancy of {0} needs {0} slots at once, and {1} has {2}; ask for less, or for "
        "another device",
        redundancy, device.name, device.info.slots);
  }
  const std::uint32_t allowed = tenant.quota_on(device).max_slots;
  if (redundancy <= allowed) return {};
  return fail(COTENANT_LIMIT,
              "a redundancy of {0} needs {0} slots at once, and tenant '{1}' may hold {2} of {3}; "
              "ask for less, or ask the operator",
              redundancy, tenant.name, allowed, device.name);
}

Result<void> check_redundancy(const Job& job, const Layout& layout, const DeviceEntry& device) {
  if (!job.record.is_redundant()) return {};
  CT_TRY(check_gang_fits(job.record.redundancy, device, job.session->tenant()));
  if (device.info.kind == DeviceKind::fpga) return {};
  std::uint64_t group_bytes = 0;
  for (std::size_t i = 0; i < job.args.size(); ++i) {
    const Parameter& parameter = job.kernel->signature.parameters[i];
    if (!is_written(parameter.access)) continue;
    if (job.args[i].arena->on_card) {
      return fail(COTENANT_INVALID,
                  "argument '{}' is written and stays on {}, where replicas cannot be compared; "
                  "pass an ordinary buffer",
                  parameter.name, device.name);
    }
    group_bytes += std::min(layout.args[i].stride, layout.args[i].bytes);
  }
  if (group_bytes <= kMaxComparedGroupBytes) return {};
  return fail(
      COTENANT_LIMIT,
      "with redundancy a group may write at most {}, and this one writes {}; use more groups",
      format_bytes(kMaxComparedGroupBytes), format_bytes(group_bytes));
}

std::optional<Error> account_for_mismatches(const Job& job, const DeviceEntry& device) {
  std::vector<std::string> counts;
  for (const auto& [slot, words] : job.gang->mismatches) {
    counts.push_back(
        fmt::format("{} word{} on {}:{}", words, words == 1 ? "" : "s", device.name, slot));
  }
  const std::string slots = join(counts, ", ");
  const JobRecord& record = job.record;
  const std::string& tenant = record.client->tenant->name;
  const bool disputed = job.gang->disputed;
  warn({"replicas_differed",
        {{"job", raw(record.id)},
         {"tenant", tenant},
         {"device", device.name},
         {"outcome", disputed ? "disputed" : "corrected"}}},
       "the replicas of job {} of {} differed, {}: {}", raw(record.id), tenant,
       disputed ? "with no majority" : "and a majority corrected it", slots);
  if (!disputed) return std::nullopt;
  return Error{COTENANT_MISMATCH,
               fmt::format("its {} replicas disagreed, with no majority ({}); run it again, and if "
                           "that fails too, check that the kernel is deterministic",
                           record.redundancy, slots)};
}

}  // namespace ct::daemon
