#include "sched/planner.hpp"

#include <algorithm>
#include <array>

#include "sched/arrivals.hpp"
#include "sched/deadlines.hpp"
#include "sched/tier_planner.hpp"
#include "sched/turns.hpp"

namespace ct {
namespace {

// In the order of Objective.
constexpr std::array<std::string_view, 4> kObjectives{"auto", "makespan", "response", "energy"};

bool waits_to_be_alone(const JobView& job) { return job.alone && job.max_slots > 0; }

// The job of [first, end) that should have the device to itself, if any: one whose turn it is, else
// one that has it already, else one that heads the queue.
std::optional<std::size_t> sole_owner(std::size_t first, std::size_t end,
                                      std::span<const std::size_t> turns,
                                      const Allotment& allotment) {
  const DeviceView& view = allotment.view();
  const std::vector<JobView>& jobs = view.jobs;
  std::optional<std::size_t> owner;
  bool stream_waits = false;
  for (std::size_t i = first; i < end; ++i) {
    if (waits_to_be_alone(jobs[i]) && (i == first || jobs[i].slots > 0)) owner = i;
    stream_waits |= jobs[i].stream && !jobs[i].alone && jobs[i].max_slots > 0;
  }
  if (!turns.empty()) {
    owner = turns.front();
  } else if (stream_waits && view.stream_slots == view.slots) {
    return std::nullopt;
  }
  if (!owner || !waits_to_be_alone(jobs[*owner])) return std::nullopt;
  // Higher priorities that hold slots keep them.
  for (std::size_t i = 0; i < first; ++i) {
    if (allotment.slots(i) > 0) return std::nullopt;
  }
  return owner;
}

void admit_streams(std::size_t first, std::size_t end, Allotment& allotment) {
  const DeviceView& view = allotment.view();
  for (std::size_t i = first; i < end && allotment.streams() < view.stream_slots; ++i) {
    if (view.jobs[i].stream && !view.jobs[i].alone) allotment.raise(i, 1);
  }
}

class Planner final : public Policy {
 public:
  explicit Planner(const Goal& goal) : tiers_(goal) {}

  Outlook outlook() const override {
    return {.elastic = true, .predicts = true, .works = kMaxKinds};
  }

  void propose(const DeviceView& view, const Predictor& predictor, Rng& rng, Plan& plan) override {
    arrivals_.note(view.now, view.arrivals);
    Allotment allotment(view, plan);
    const std::vector<JobView>& jobs = view.jobs;
    for (std::size_t first = 0, end = 0; first < jobs.size() && allotment.free() > 0; first = end) {
      while (end < jobs.size() && jobs[end].priority == jobs[first].priority) ++end;
      const std::span<const std::size_t> turns = turns_.update(view, first, end, plan.review_at);
      if (const auto owner = sole_owner(first, end, turns, allotment)) {
        allotment.raise(*owner, jobs[*owner].max_slots);
        return;
      }
      admit_streams(first, end, allotment);
      if (!share_out(first, end, turns, predictor, rng, allotment)) return;
      // A job that must run alone is not overtaken by lower priorities while it waits.
      if (std::any_of(&jobs[first], jobs.data() + end, waits_to_be_alone)) return;
    }
  }

 private:
  // Plans one priority. Returns whether lower ones may have the slots left over.
  bool share_out(std::size_t first, std::size_t end, std::span<const std::size_t> turns,
                 const Predictor& predictor, Rng& rng, Allotment& allotment) {
    const DeviceView& view = allotment.view();
    ordinary_.clear();
    for (std::size_t i = first; i < end; ++i) {
      const JobView& job = view.jobs[i];
      if (!job.stream && !job.alone && job.max_slots > 0) ordinary_.push_back(i);
    }
    for (std::span<std::size_t> rest = ordinary_; !rest.empty();) {
      const std::size_t urgent =
          deadlines_.put_urgent_first(view, predictor, rest, allotment.review_at());
      const std::span<std::size_t> jobs = urgent > 0 ? rest.first(urgent) : rest;
      rest = rest.subspan(jobs.size());
      const Tier tier{.jobs = jobs,
                      .turns = urgent > 0 ? turns.first(0) : turns,
                      .urgent = urgent > 0,
                      .is_last = rest.empty() && end == view.jobs.size(),
                      .arrivals_per_ms = arrivals_.rate(view.now)};
      if (!tiers_.plan(tier, predictor, rng, allotment)) return false;
    }
    return true;
  }

  Arrivals arrivals_;
  Turns turns_;
  Deadlines deadlines_;
  TierPlanner tiers_;
  std::vector<std::size_t> ordinary_;  // a member only to keep its memory
};

}  // namespace

Result<std::unique_ptr<Policy>> make_planner(PolicySettings& settings) {
  CT_ASSIGN(const std::size_t objective, settings.choice("objective", kObjectives));
  CT_ASSIGN(const std::optional<double> power_cap_w, settings.number("power_cap", 1e-3, 1e9));
  return std::make_unique<Planner>(Goal{static_cast<Objective>(objective), power_cap_w});
}

}  // namespace ct
