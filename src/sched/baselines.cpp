#include "sched/baselines.hpp"

#include <algorithm>

namespace ct {
namespace {

struct Demand {
  std::uint32_t slots = 1;
  bool alone = false;
};

// Starts jobs in order, until one does not fit.
class InOrder final : public Policy {
 public:
  using Rule = Demand (*)(const DeviceView&, const JobView&);

  explicit InOrder(Rule rule) : rule_(rule) {}

  Outlook outlook() const override { return {}; }

  void propose(const DeviceView& view, const Predictor& /*predictor*/, Rng& /*rng*/,
               Plan& plan) override {
    std::uint32_t free = view.slots;
    for (const JobView& job : view.jobs) {
      if (job.slots > 0 && (job.alone || rule_(view, job).alone)) return;
      free -= job.slots;
    }
    for (std::size_t i = 0; i < view.jobs.size(); ++i) {
      const JobView& job = view.jobs[i];
      if (job.slots > 0 || job.max_slots == 0) continue;
      const Demand demand = rule_(view, job);
      const bool alone = demand.alone || job.alone;
      const std::uint32_t slots = std::min(demand.slots, job.max_slots);
      if (slots > free || (alone && free < view.device_slots)) return;
      plan.slots[i] = slots;
      free -= slots;
      if (alone) return;
    }
  }

 private:
  Rule rule_;
};

}  // namespace

std::uint32_t drawn_replicas(const DeviceView& view, const JobView& job) {
  // Seeded by the job, or one that is blocked would draw again until it fitted.
  Rng draw(view.seed ^ scramble(raw(job.id)));
  return 1 + static_cast<std::uint32_t>(draw.below(view.device_slots));
}

std::unique_ptr<Policy> make_fcfs_random() {
  return std::make_unique<InOrder>([](const DeviceView& view, const JobView& job) {
    return Demand{.slots = drawn_replicas(view, job)};
  });
}

std::unique_ptr<Policy> make_serial() {
  return std::make_unique<InOrder>([](const DeviceView& view, const JobView& /*job*/) {
    return Demand{.slots = view.device_slots, .alone = true};
  });
}

std::unique_ptr<Policy> make_one_slot() {
  return std::make_unique<InOrder>(
      [](const DeviceView& /*view*/, const JobView& /*job*/) { return Demand{}; });
}

}  // namespace ct
