// Which design to get ready for the job that is next.
#include "engine/device_scheduler.hpp"

namespace ct {

std::optional<Preload> DeviceScheduler::take_preload(Nanos now) {
  const Job* next = nullptr;
  queue_.visit_waiting([&](const Job& job) {
    next = &job;
    return false;
  });
  if (next == nullptr) return std::nullopt;

  // A guess must not hold up the loads that jobs are waiting for.
  const auto is_loading = [&](const Slot& slot) { return slot.job && slot.is_loading(now); };
  const bool may_load = usable_free() > 0 && std::ranges::none_of(slots_, is_loading);
  if (last_preload_.job == next->id && (last_preload_.is_free || !may_load)) return std::nullopt;

  std::optional<SlotIndex> soonest;
  for (SlotIndex index = 0; index < slots_.size(); ++index) {
    const Job* job = slots_[index].job;
    if (job == nullptr) continue;
    if (job->work == next->work) return std::nullopt;  // it will inherit that slot
    if (!soonest || job->groups_left < slots_[*soonest].job->groups_left) soonest = index;
  }
  if (may_load) {
    const FreeSlots::Taken taken = free_.take(1, next->work, {}, kNoSlot).front();
    free_.put_back(taken.index);
    last_preload_ = {next->id, taken.index, true};
    return taken.loads ? std::optional(last_preload_) : std::nullopt;
  }
  if (!soonest) return std::nullopt;
  return last_preload_ = {next->id, *soonest, false};
}

}  // namespace ct
