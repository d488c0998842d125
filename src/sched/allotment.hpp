// A plan in the making, which only ever gains slots.
#pragma once

#include <algorithm>

#include "sched/policy.hpp"

namespace ct {

class Allotment {
 public:
  // Starts each job at its minimum.
  Allotment(const DeviceView& view, Plan& plan) : view_(view), plan_(plan), free_(view.slots) {
    for (std::size_t i = 0; i < view.jobs.size(); ++i) {
      plan.slots[i] = 0;
      raise(i, view.jobs[i].min_slots);
    }
  }

  const DeviceView& view() const { return view_; }
  std::uint32_t slots(std::size_t job) const { return plan_.slots[job]; }
  std::uint32_t free() const { return free_; }
  std::uint32_t streams() const { return streams_; }
  Nanos& review_at() { return plan_.review_at; }

  // Brings a job up to `slots`, as far as it can use them and they are free. Returns those added.
  std::uint32_t raise(std::size_t job, std::uint32_t slots) {
    std::uint32_t& planned = plan_.slots[job];
    slots = std::min(slots, view_.jobs[job].max_slots);
    const std::uint32_t added = std::min(slots - std::min(slots, planned), free_);
    planned += added;
    free_ -= added;
    if (view_.jobs[job].stream) streams_ += added;
    return added;
  }

 private:
  const DeviceView& view_;
  Plan& plan_;
  std::uint32_t free_;
  std::uint32_t streams_ = 0;
};

}  // namespace ct
