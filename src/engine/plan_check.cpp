#include "engine/plan_check.hpp"

#include <algorithm>
#include <numeric>

namespace ct {
namespace {

void reserve_for(std::size_t owner, const DeviceView& view, Plan& plan) {
  for (std::size_t i = 0; i < view.jobs.size(); ++i) {
    if (i != owner) plan.slots[i] = view.jobs[i].min_slots;
  }
}

void honour_overdue(const DeviceView& view, Plan& plan) {
  const auto overdue = std::ranges::find(view.jobs, true, &JobView::overdue);
  if (overdue == view.jobs.end()) return;
  const auto index = static_cast<std::size_t>(overdue - view.jobs.begin());
  if (overdue->alone || plan.slots[index] == 0) {
    reserve_for(index, view, plan);
    return;
  }
  for (std::size_t i = 0; i < view.jobs.size(); ++i) {
    if (view.jobs[i].alone) plan.slots[i] = view.jobs[i].min_slots;
  }
}

void honour_alone(const DeviceView& view, Plan& plan) {
  std::optional<std::size_t> owner;
  for (std::size_t i = 0; i < view.jobs.size(); ++i) {
    const JobView& job = view.jobs[i];
    if (job.alone && plan.slots[i] > 0 && (!owner || job.min_slots > 0)) owner = i;
  }
  if (owner) reserve_for(*owner, view, plan);
}

void honour_capacity(const DeviceView& view, Plan& plan) {
  std::uint32_t used = std::reduce(plan.slots.begin(), plan.slots.end());
  for (std::size_t i = view.jobs.size(); i-- > 0 && used > view.slots;) {
    const std::uint32_t cut = std::min(used - view.slots, plan.slots[i] - view.jobs[i].min_slots);
    plan.slots[i] -= cut;
    used -= cut;
  }
}

}  // namespace

void make_legal(const DeviceView& view, Plan& plan) {
  plan.slots.resize(view.jobs.size());
  for (std::size_t i = 0; i < view.jobs.size(); ++i) {
    plan.slots[i] = std::clamp(plan.slots[i], view.jobs[i].min_slots, view.jobs[i].max_slots);
  }
  honour_overdue(view, plan);
  honour_alone(view, plan);
  honour_capacity(view, plan);
}

}  // namespace ct
