#include "sched/baselines.hpp"

namespace ct {
namespace {

InOrder::Demand draw(const DeviceView& view, JobId job) {
  // Seeded by the job, or one that is blocked would draw again until it fitted.
  Rng rng(view.seed ^ scramble(raw(job)));
  return {.slots = 1 + static_cast<std::uint32_t>(rng.below(view.device_slots))};
}

}  // namespace

void InOrder::propose(const DeviceView& view, const Predictor& /*predictor*/, Rng& /*rng*/,
                      Plan& plan) {
  std::uint32_t free = view.slots;
  for (const JobView& job : view.jobs) {
    if (job.slots > 0 && job.alone) return;
    free -= job.slots;
  }
  for (std::size_t i = 0; i < view.jobs.size(); ++i) {
    const JobView& job = view.jobs[i];
    if (job.slots > 0 || job.max_slots == 0) continue;
    plan.slots[i] = start(view, {job.id, job.max_slots, job.alone}, free);
    if (plan.slots[i] == 0) return;
  }
}

std::uint32_t drawn_replicas(const DeviceView& view, const JobView& job) {
  return draw(view, job.id).slots;
}

std::unique_ptr<Policy> make_fcfs_random() { return std::make_unique<InOrder>(draw); }

std::unique_ptr<Policy> make_serial() {
  return std::make_unique<InOrder>([](const DeviceView& view, JobId /*job*/) {
    return InOrder::Demand{.slots = view.device_slots, .alone = true};
  });
}

std::unique_ptr<Policy> make_one_slot() {
  return std::make_unique<InOrder>(
      [](const DeviceView& /*view*/, JobId /*job*/) { return InOrder::Demand{}; });
}

}  // namespace ct
