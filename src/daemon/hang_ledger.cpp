#include "daemon/hang_ledger.hpp"

#include <algorithm>

namespace ct::daemon {
namespace {

constexpr std::size_t kHangsInARow = 3;

// Ends a job that gets on between its hangs, since each costs a slot the device's whole timeout.
constexpr std::uint32_t kHangsOfAJob = 16;

}  // namespace

HangLedger::Finding HangLedger::note_hang(KernelId kernel, std::span<const SlotIndex> slots,
                                          std::uint64_t groups_done, Resets& job) {
  if (job.total++ == 0 || groups_done != job.groups_done) {
    job = {job.total, 0, groups_done, {slots.begin(), slots.end()}};
  }
  ++job.in_a_row;
  std::erase_if(job.common, [&](SlotIndex slot) { return std::ranges::count(slots, slot) == 0; });

  Finding finding{.avoid = job.common.empty() ? slots.front() : job.common.front()};
  for (const SlotIndex slot : slots) {
    Record& record = records_[slot];
    // Beyond that, more of one kernel's hangs say nothing new.
    const auto own = static_cast<std::size_t>(std::ranges::count(record.hangs, kernel));
    const bool others_hung = own < record.hangs.size();
    if (own < kHangsInARow) record.hangs.push_back(kernel);
    if (record.hangs.size() >= kHangsInARow && (others_hung || record.works_elsewhere)) {
      finding.suspects.push_back(slot);
      records_.erase(slot);
    }
  }
  // A gang gets one try without each of its slots.
  const bool tried_enough = job.in_a_row >= std::max(kHangsInARow, slots.size() + 1);
  finding.gives_up = job.total >= kHangsOfAJob || (tried_enough && finding.suspects.empty());
  if (finding.gives_up && job.common.empty()) {
    // No one slot explains it, so it is not held against any.
    for (auto& [slot, record] : records_) std::erase(record.hangs, kernel);
    std::erase_if(records_, [](const auto& entry) { return entry.second.hangs.empty(); });
  }
  return finding;
}

void HangLedger::acquit(KernelId kernel, SlotIndex slot) {
  records_.erase(slot);
  for (auto& [other, record] : records_) {
    if (std::ranges::count(record.hangs, kernel) > 0) record.works_elsewhere = true;
  }
}

}  // namespace ct::daemon
