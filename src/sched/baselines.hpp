// The policies that the planner is measured against. They start jobs in the order of the queue.
#pragma once

#include <algorithm>
#include <memory>

#include "sched/policy.hpp"

namespace ct {

// Starts jobs in order, until one does not fit. Since it needs to know only how many slots are
// free, the engine may put the waiting jobs to `start` one by one, and build no view of them.
class InOrder final : public Policy {
 public:
  struct Demand {
    std::uint32_t slots = 1;
    bool alone = false;
  };

  // Of the view, it may read only what never changes: the seed and the device's slots.
  using Rule = Demand (*)(const DeviceView&, JobId);

  struct Waiting {
    JobId id{};
    std::uint32_t max_slots = 1;  // above 0
    bool alone = false;
  };

  explicit InOrder(Rule rule) : rule_(rule) {}

  // The job's slots, which it takes from `free`; 0 if it blocks the queue.
  std::uint32_t start(const DeviceView& view, Waiting job, std::uint32_t& free) const {
    const Demand demand = rule_(view, job.id);
    const bool alone = demand.alone || job.alone;
    const std::uint32_t slots = std::min(demand.slots, job.max_slots);
    if (slots > free || (alone && free < view.device_slots)) return 0;
    free = alone ? 0 : free - slots;
    return slots;
  }

  Outlook outlook() const override { return {}; }
  void propose(const DeviceView& view, const Predictor& predictor, Rng& rng, Plan& plan) override;

 private:
  Rule rule_;
};

// Each job draws its replicas from 1 to the slot count, and blocks the queue until they are free.
std::unique_ptr<Policy> make_fcfs_random();

// That draw, which is the same whenever it is made for one job.
std::uint32_t drawn_replicas(const DeviceView& view, const JobView& job);

// One job at a time, on all the slots it can use.
std::unique_ptr<Policy> make_serial();

std::unique_ptr<Policy> make_one_slot();

}  // namespace ct
