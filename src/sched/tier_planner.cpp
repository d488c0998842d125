#include "sched/tier_planner.hpp"

#include <algorithm>
#include <cmath>

#include "sched/milestones.hpp"

namespace ct {
namespace {

// A job is short if it needs no more slot time than this, or this share of the longest one's.
constexpr double kShortMs = 2;
constexpr double kShortShare = 0.02;

// Stands in for the time of a group until the model knows it.
constexpr double kGuessedGroupMs = 0.3;

// A slot in the middle of a load that takes longer than this is left to finish it.
constexpr double kSlowLoadMs = 2;

// For a slot to report or to come back, on top of its work and its load.
constexpr double kPatienceMs = 50;

// Behind a longer queue than this, what shortens responses most is to work it off.
constexpr std::size_t kQueuePerSlot = 4;

// The share of the jobs yet to arrive that will wait for those queued now.
constexpr double kWaitingNewcomers = 0.2;

// On each slot that it holds, besides the cost of the moves, before a shorter job may take it.
constexpr double kHeadStartMs = 0.3;

// Turns and short jobs may cost this share of the time, and save up this much.
constexpr double kCourtesyShare = 0.004;
constexpr double kMostCourtesyMs = 6;

double crowded_group_ms(const Kind& kind, const DeviceView& view) {
  return kind.group_ms * view.device_slots / kind.speed_up;
}

// In groups of the expected length. A job that has been silent for longer than all of it should
// take is likely to last as long again; else it would never seem worth loading on another slot.
double work_left(const JobView& job, const Kind& kind, const DeviceView& view) {
  const double silent_ms = to_millis(job.silent);
  const double expected_ms = static_cast<double>(job.groups_left) * crowded_group_ms(kind, view);
  return silent_ms > kPatienceMs + 2 * expected_ms ? silent_ms / kind.group_ms
                                                   : job.likely_groups_left();
}

}  // namespace

TierPlanner::TierPlanner(const Goal& goal)
    : goal_(goal), courtesy_(kMostCourtesyMs, kMostCourtesyMs / 2) {}

bool TierPlanner::plan(const Tier& tier, const Predictor& predictor, Rng& rng,
                       Allotment& allotment) {
  const DeviceView& view = allotment.view();
  if (tier.jobs.empty() || allotment.free() == 0) return true;
  list_kinds(tier, predictor, allotment);
  const std::uint32_t wanted = list_contenders(tier, allotment);
  if (wanted == 0 || allotment.free() == 0) return true;
  problem_.meter = view.meter.value_or(Metering{});
  problem_.counts_energy = view.meter && goal_.objective == Objective::energy;
  problem_.power_cap_w = view.meter ? goal_.power_cap_w : std::nullopt;
  if (const auto cap_w = problem_.meter.cap_w)
    problem_.power_cap_w = std::min(*cap_w, goal_.power_cap_w.value_or(*cap_w));
  if (wanted < allotment.free() && !tier.is_last && all_fit_under_cap(predictor, allotment)) {
    give_all(allotment);
    return true;
  }
  count_backlog(tier, view);

  for (const Contender& job : field_.contenders) {
    if (view.load_ms > kSlowLoadMs) allotment.raise(job.job, view.jobs[job.job].loading);
  }
  const bool keeps_up =
      tier.arrivals_per_ms > 0 && view.waiting <= kQueuePerSlot * (view.device_slots + 2);
  const bool for_response = !tier.urgent && (goal_.objective == Objective::response ||
                                             (goal_.objective == Objective::automatic && keeps_up));
  const bool courteous = be_courteous(tier, !for_response, allotment);
  try_unknown_work(allotment);
  complete_problem(allotment);
  problem_.for_response = for_response;
  if (for_response) {
    aim_at_response(field_, kWaitingNewcomers * tier.arrivals_per_ms * makespan_ms_, problem_);
  } else {
    aim_at_makespan(field_, makespan_ms_, problem_);
  }
  const MixSearch::Choice choice = search_.choose(problem_, predictor, rng);
  makespan_ms_ = choice.makespan_ms;
  courtesy_cost_ = courteous ? choice.loss : 0;
  planned_until_ = choice.review_at;
  allotment.review_at() = std::min(allotment.review_at(), choice.review_at);
  deal(choice.shares, tier, for_response, allotment);
  return false;
}

void TierPlanner::list_kinds(const Tier& tier, const Predictor& predictor, Allotment& allotment) {
  const DeviceView& view = allotment.view();
  std::swap(solos_, former_solos_);
  solos_.clear();
  const auto admit = [&](const JobView& job) {
    if (solos_.size() == kMaxKinds) return;
    const auto place = std::ranges::lower_bound(solos_, job.work, {}, &Solo::work);
    if (place == solos_.end() || place->work != job.work) solos_.insert(place, {job.work});
  };
  for (const std::size_t turn : tier.turns) {
    if (std::ranges::find(tier.jobs, turn) != tier.jobs.end()) admit(view.jobs[turn]);
  }
  for (const bool running : {true, false}) {
    for (const std::size_t i : tier.jobs) {
      if ((view.jobs[i].slots > 0) == running) admit(view.jobs[i]);
    }
  }
  problem_.kinds.clear();
  for (Solo& solo : solos_) {
    const auto former = std::ranges::lower_bound(former_solos_, solo.work, {}, &Solo::work);
    if (former != former_solos_.end() && former->work == solo.work && former->group_ms &&
        MixBook::is_recent(former->model_version, view.model_version)) {
      solo = *former;
    } else {
      const MixEntry alone{solo.work, 1};
      if (const auto prediction = predictor.predict(solo.work, {&alone, 1})) {
        const MixEntry all{solo.work, view.device_slots};
        const double crowded_ms =
            predictor.predict(solo.work, {&all, 1}).value_or(*prediction).group_ms;
        solo = {solo.work, view.model_version, prediction->group_ms,
                std::max(view.device_slots * prediction->group_ms / crowded_ms, 1.0)};
      }
    }
    const auto loaded = std::ranges::find(view.loaded, solo.work, &MixEntry::work);
    problem_.kinds.push_back({.work = solo.work,
                              .group_ms = solo.group_ms.value_or(kGuessedGroupMs),
                              .speed_up = solo.group_ms ? solo.speed_up : view.device_slots,
                              .known = solo.group_ms.has_value(),
                              .loaded = loaded == view.loaded.end() ? 0 : loaded->slots});
  }
}

// Returns how many more slots they could use.
std::uint32_t TierPlanner::list_contenders(const Tier& tier, Allotment& allotment) {
  const DeviceView& view = allotment.view();
  std::vector<Kind>& kinds = problem_.kinds;
  field_.contenders.clear();
  overflow_.clear();
  std::uint32_t wanted = 0;
  for (const std::size_t i : tier.jobs) {
    const JobView& job = view.jobs[i];
    const auto kind = std::ranges::lower_bound(kinds, job.work, {}, &Kind::work);
    if (kind == kinds.end() || kind->work != job.work) {
      overflow_.push_back(i);
      continue;
    }
    const double groups = work_left(job, *kind, view);
    field_.contenders.push_back({.job = i,
                                 .kind = static_cast<std::uint32_t>(kind - kinds.begin()),
                                 .cap = job.max_slots + job.late,
                                 .groups = groups,
                                 .left_ms = groups * kind->group_ms});
    wanted += job.max_slots - allotment.slots(i);
  }
  std::ranges::sort(field_.contenders, {},
                    [](const Contender& job) { return std::pair(job.left_ms, job.job); });
  // Kinds beyond what a search can hold keep one slot each if they run, or take what the others
  // cannot use.
  for (const std::size_t job : overflow_) allotment.raise(job, std::min(view.jobs[job].slots, 1U));
  for (const std::size_t job : overflow_) {
    if (allotment.free() <= wanted) break;
    allotment.raise(job, allotment.slots(job) + allotment.free() - wanted);
  }
  return wanted;
}

void TierPlanner::count_backlog(const Tier& tier, const DeviceView& view) {
  std::vector<Kind>& kinds = problem_.kinds;
  field_.unseen = {};
  for (const Backlog& backlog : view.backlog) {
    if (tier.urgent || backlog.priority != view.jobs[tier.jobs.front()].priority) continue;
    const auto kind = std::ranges::lower_bound(kinds, backlog.work, {}, &Kind::work);
    if (kind == kinds.end() || kind->work != backlog.work) continue;
    field_.unseen[kind - kinds.begin()] = {static_cast<double>(backlog.jobs), backlog.groups};
  }
  for (const Contender& job : field_.contenders) {
    kinds[job.kind].groups += job.groups;
    field_.unseen[job.kind].jobs -= 1;
    field_.unseen[job.kind].groups -= static_cast<double>(view.jobs[job.job].groups_left);
  }
  for (std::size_t k = 0; k < kinds.size(); ++k) {
    Unseen& unseen = field_.unseen[k];
    if (unseen.jobs < 1 || unseen.groups < 1) unseen = {};
    kinds[k].groups += unseen.groups;
  }
}

bool TierPlanner::all_fit_under_cap(const Predictor& predictor, const Allotment& allotment) const {
  if (!problem_.power_cap_w) return true;
  const std::vector<JobView>& jobs = allotment.view().jobs;
  Mix mix;
  for (std::size_t i = 0; i < jobs.size(); ++i) add_slots(mix, jobs[i].work, allotment.slots(i));
  for (const Contender& job : field_.contenders) {
    add_slots(mix, jobs[job.job].work, jobs[job.job].max_slots - allotment.slots(job.job));
  }
  return predictor.watts(mix).value_or(0) <= *problem_.power_cap_w;
}

void TierPlanner::give_all(Allotment& allotment) const {
  const DeviceView& view = allotment.view();
  for (const Contender& job : field_.contenders) {
    double slots = job.cap;
    // Where loads queue, more slots than this would be ready only after the job has ended.
    if (view.one_loader && view.load_ms > 0) {
      const double warm = view.jobs[job.job].slots + problem_.kinds[job.kind].loaded;
      slots = std::min(slots, std::max({1.0, warm, std::sqrt(2 * job.left_ms / view.load_ms)}));
    }
    allotment.raise(job.job, static_cast<std::uint32_t>(slots));
  }
}

// Returns whether anyone was given a slot.
bool TierPlanner::be_courteous(const Tier& tier, bool to_short_jobs, Allotment& allotment) {
  const DeviceView& view = allotment.view();
  courtesy_.earn(kCourtesyShare * to_millis(view.now - planned_at_) -
                 courtesy_cost_ * to_millis(std::min(view.now, planned_until_) - planned_at_));
  planned_at_ = view.now;
  if (!courtesy_.allows() || search_.is_in_debt()) return false;
  const std::uint32_t free = allotment.free();
  const auto serve = [&](const Contender& job) {
    const Kind& kind = problem_.kinds[job.kind];
    // It cannot be taken back before it has loaded and run a group.
    if (allotment.raise(job.job, 1) > 0 && view.jobs[job.job].slots == 0 && kind.known) {
      courtesy_.earn(-(2 * view.load_ms + std::max(kind.group_ms - kShortMs, 0.0)) /
                     view.device_slots);
    }
  };
  for (const std::size_t turn : tier.turns) {
    const auto job = std::ranges::find(field_.contenders, turn, &Contender::job);
    if (job != field_.contenders.end()) serve(*job);
  }
  // Up to half the slots, so that a flood of short jobs does not stop the long ones.
  const double short_ms = std::max(kShortMs, kShortShare * field_.contenders.back().left_ms);
  std::uint32_t places = to_short_jobs ? (view.slots + 1) / 2 : 0;
  for (const Contender& job : field_.contenders) {
    if (places == 0 || job.left_ms > short_ms) break;
    const Kind& kind = problem_.kinds[job.kind];
    if (static_cast<double>(view.jobs[job.job].groups) * kind.group_ms > short_ms) continue;
    serve(job);
    --places;
  }
  return allotment.free() < free;
}

// One slot for each unknown kind, which it keeps until the model has heard of it.
void TierPlanner::try_unknown_work(Allotment& allotment) const {
  if (std::ranges::all_of(problem_.kinds, &Kind::known)) return;
  std::array<bool, kMaxKinds> covered{};
  for (const Contender& job : field_.contenders) {
    covered[job.kind] |= problem_.kinds[job.kind].known || allotment.slots(job.job) > 0;
  }
  for (const bool running : {true, false}) {
    for (const Contender& job : field_.contenders) {
      if (covered[job.kind] || (allotment.view().jobs[job.job].slots > 0) != running) continue;
      allotment.raise(job.job, 1);
      covered[job.kind] = true;
    }
  }
}

// A slot in a long group is on its way back, and a mix planned without it would not last. That
// holds only until it has taken longer than a group of any work at hand.
std::uint32_t TierPlanner::slots_on_their_way(const DeviceView& view) const {
  if (view.late_since.empty()) return 0;
  double crowded_ms = 0;
  for (const Kind& kind : problem_.kinds) {
    crowded_ms = std::max(crowded_ms, crowded_group_ms(kind, view));
  }
  const Nanos patience =
      from_millis(kPatienceMs + 2 * crowded_ms + view.device_slots * view.load_ms);
  return static_cast<std::uint32_t>(std::ranges::count_if(
      view.late_since, [&](Nanos revoked) { return view.now - revoked < patience; }));
}

void TierPlanner::complete_problem(const Allotment& allotment) {
  const DeviceView& view = allotment.view();
  problem_.now = view.now;
  problem_.model_version = view.model_version;
  problem_.costs = {view.move_ms, view.load_ms, view.one_loader, view.loader_busy_ms};
  problem_.late = slots_on_their_way(view);
  problem_.slots = allotment.free() + problem_.late;
  contends_.assign(view.jobs.size(), false);
  for (const Contender& job : field_.contenders) {
    Kind& kind = problem_.kinds[job.kind];
    kind.slots += view.jobs[job.job].slots;
    kind.floor += allotment.slots(job.job);
    kind.ceiling = std::min(kind.ceiling + job.cap, view.device_slots);
    problem_.slots += allotment.slots(job.job);
    contends_[job.job] = true;
  }
  std::uint32_t usable = 0;
  for (const Kind& kind : problem_.kinds) usable += kind.ceiling;
  problem_.slots = std::min(problem_.slots, usable);

  problem_.bystanders = view.commands;
  for (std::size_t i = 0; i < view.jobs.size(); ++i) {
    if (!contends_[i]) add_slots(problem_.bystanders, view.jobs[i].work, allotment.slots(i));
  }
  std::ranges::sort(problem_.bystanders, {}, &MixEntry::work);
}

// Turns each kind's slots into its jobs' slots.
void TierPlanner::deal(Shares shares, const Tier& tier, bool shortest_first, Allotment& allotment) {
  const DeviceView& view = allotment.view();
  for (std::size_t k = 0; k < problem_.kinds.size(); ++k) shares[k] -= problem_.kinds[k].floor;
  const auto give = [&](const Contender& job, std::uint32_t slots) {
    std::uint16_t& share = shares[job.kind];
    share -= allotment.raise(job.job, std::min(slots, allotment.slots(job.job) + share));
  };
  const auto holds = [&](const Contender& job) { return view.jobs[job.job].slots; };

  // First those who may take slots from others of their kind. A holder has a head start.
  order_.clear();
  for (const Contender& job : field_.contenders) {
    if (shares[job.kind] == 0) continue;
    if (tier.urgent) {
      order_.emplace_back(to_millis(view.jobs[job.job].deadline - view.now), &job);
    } else if (shortest_first) {
      order_.emplace_back(job.left_ms - holds(job) * (kHeadStartMs + 3 * view.move_ms), &job);
    } else if (is_long_and_narrow(job, makespan_ms_, problem_)) {
      order_.emplace_back(-job.span_ms() * (holds(job) > 0 ? 1.2 : 1), &job);
    }
  }
  std::ranges::sort(order_);
  for (const auto& [rank, job] : order_) give(*job, view.slots);
  for (const Contender& job : field_.contenders) give(job, holds(job));
  for (const Contender& job : field_.contenders) give(job, view.slots);
}

}  // namespace ct
