#include "sched/planner.hpp"

#include <algorithm>

#include "sched/mix_search.hpp"
#include "sched/turns.hpp"

namespace ct {
namespace {

// A job is short if it needs no more slot time than this, or this share of the longest one's.
constexpr double kShortMs = 2;
constexpr double kShortShare = 0.02;

// Stands in for the time of a group until the model knows it.
constexpr double kGuessedGroupMs = 0.3;

// The model and the backlog change little in less time than this.
constexpr Nanos kSearchInterval = std::chrono::milliseconds(4);

class Planner final : public Policy {
 public:
  Outlook outlook() const override {
    return {.elastic = true, .predicts = true, .works = kMaxKinds};
  }

  void propose(const DeviceView& view, const Predictor& predictor, Rng& rng, Plan& plan) override {
    view_ = &view;
    plan_ = &plan;
    free_ = view.slots;
    streams_ = 0;
    for (std::size_t i = 0; i < view.jobs.size(); ++i) {
      plan.slots[i] = 0;
      raise(i, view.jobs[i].min_slots);
    }

    for (std::size_t first = 0, end = 0; first < view.jobs.size() && free_ > 0; first = end) {
      while (end < view.jobs.size() && view.jobs[end].priority == view.jobs[first].priority) ++end;
      const std::span<const std::size_t> turns = turns_.update(view, first, end, plan.review_at);
      if (const auto owner = sole_owner(first, end, turns)) {
        raise(*owner, view.jobs[*owner].max_slots);
        return;
      }
      admit_streams(first, end);
      if (!share_out(first, end, turns, predictor, rng)) return;
      // A job that must run alone is not overtaken by lower priorities while it waits.
      if (std::any_of(&view.jobs[first], view.jobs.data() + end, waits_to_be_alone)) return;
    }
  }

 private:
  // A job of the priority being planned.
  struct Member {
    std::size_t job = 0;   // in the view
    std::size_t kind = 0;  // in the problem
    double left_ms = 0;
  };

  static bool waits_to_be_alone(const JobView& job) { return job.alone && job.max_slots > 0; }

  // Brings a job up to `slots`, as far as it can use them and they are free. Returns those added.
  std::uint32_t raise(std::size_t job, std::uint32_t slots) {
    std::uint32_t& planned = plan_->slots[job];
    slots = std::min(slots, view_->jobs[job].max_slots);
    const std::uint32_t added = std::min(slots - std::min(slots, planned), free_);
    planned += added;
    free_ -= added;
    if (view_->jobs[job].stream) streams_ += added;
    return added;
  }

  // The job that should have the device to itself, if any: one whose turn it is, else one that has
  // it already, else one that heads the queue.
  std::optional<std::size_t> sole_owner(std::size_t first, std::size_t end,
                                        std::span<const std::size_t> turns) const {
    const std::vector<JobView>& jobs = view_->jobs;
    std::optional<std::size_t> owner;
    bool stream_waits = false;
    for (std::size_t i = first; i < end; ++i) {
      if (waits_to_be_alone(jobs[i]) && (i == first || jobs[i].slots > 0)) owner = i;
      stream_waits |= jobs[i].stream && !jobs[i].alone && jobs[i].max_slots > 0;
    }
    if (!turns.empty()) {
      owner = turns.front();
    } else if (stream_waits && view_->stream_slots == view_->slots) {
      return std::nullopt;
    }
    if (!owner || !waits_to_be_alone(jobs[*owner])) return std::nullopt;
    // Higher priorities that hold slots keep them.
    for (std::size_t i = 0; i < first; ++i) {
      if (plan_->slots[i] > 0) return std::nullopt;
    }
    return owner;
  }

  void admit_streams(std::size_t first, std::size_t end) {
    for (std::size_t i = first; i < end && streams_ < view_->stream_slots; ++i) {
      if (view_->jobs[i].stream && !view_->jobs[i].alone) raise(i, 1);
    }
  }

  // Plans one priority. Returns whether lower ones may have the slots left over.
  bool share_out(std::size_t first, std::size_t end, std::span<const std::size_t> turns,
                 const Predictor& predictor, Rng& rng) {
    const std::uint32_t wanted = gather(first, end, predictor);
    if (members_.empty() || free_ == 0) return true;
    if (wanted <= free_ && end < view_->jobs.size()) {
      for (const Member& member : members_) raise(member.job, view_->slots);
      return true;
    }
    for (const std::size_t job : turns) {
      if (!view_->jobs[job].alone) raise(job, 1);
    }
    const auto brief = [](const Member& member) { return member.left_ms <= kShortMs; };
    if (std::ranges::all_of(members_, brief)) {
      serve_in_order();
      return true;
    }
    serve_short_jobs();
    explore();
    if (free_ > 0) deal(choose_mix(predictor, rng));
    return false;
  }

  // Sorts a priority's jobs into kinds. Returns how many more slots they could use.
  std::uint32_t gather(std::size_t first, std::size_t end, const Predictor& predictor) {
    std::vector<Kind>& kinds = problem_.kinds;
    kinds.clear();
    members_.clear();
    overflow_.clear();
    std::uint32_t wanted = 0;
    for (std::size_t i = first; i < end; ++i) {
      const JobView& job = view_->jobs[i];
      if (job.stream || job.alone || job.max_slots == 0) continue;
      const auto k =
          static_cast<std::size_t>(std::ranges::find(kinds, job.work, &Kind::work) - kinds.begin());
      if (k == kMaxKinds) {
        overflow_.push_back(i);
        continue;
      }
      if (k == kinds.size()) {
        const MixEntry solo{job.work, 1};
        const auto prediction = predictor.predict(job.work, {&solo, 1});
        known_[k] = prediction.has_value();
        kinds.push_back(
            {.work = job.work, .group_ms = prediction ? prediction->group_ms : kGuessedGroupMs});
      }
      const double groups = static_cast<double>(std::max<std::uint64_t>(job.groups_left, 1));
      members_.push_back({.job = i, .kind = k, .left_ms = groups * kinds[k].group_ms});
      wanted += job.max_slots - plan_->slots[i];
    }
    // Kinds beyond what a search can hold keep one slot each if they run, or take what the others
    // cannot use.
    for (const std::size_t job : overflow_) raise(job, std::min(view_->jobs[job].slots, 1U));
    for (const std::size_t job : overflow_) {
      if (free_ > wanted) raise(job, plan_->slots[job] + free_ - wanted);
    }
    return wanted;
  }

  // For jobs so brief that neither a search nor a move could pay.
  void serve_in_order() {
    for (const Member& member : members_) raise(member.job, view_->jobs[member.job].slots);
    for (const Member& member : members_) raise(member.job, 1);
    for (const Member& member : members_) raise(member.job, view_->slots);
  }

  // Up to half the slots, so that a flood of short jobs does not stop the long ones.
  void serve_short_jobs() {
    const double longest_ms = std::ranges::max(members_, {}, &Member::left_ms).left_ms;
    const double short_ms = std::max(kShortMs, kShortShare * longest_ms);
    std::uint32_t allowance = (view_->slots + 1) / 2;
    for (const bool running : {true, false}) {
      for (const Member& member : members_) {
        const JobView& job = view_->jobs[member.job];
        const double size_ms =
            static_cast<double>(job.groups) * problem_.kinds[member.kind].group_ms;
        if (allowance == 0) return;
        if ((job.slots > 0) != running || size_ms > short_ms) continue;
        raise(member.job, 1);
        --allowance;
      }
    }
  }

  // One slot for each unknown kind, which it keeps until the model has heard of it.
  void explore() {
    std::array<bool, kMaxKinds> covered = known_;
    for (const Member& member : members_) covered[member.kind] |= plan_->slots[member.job] > 0;
    for (const bool running : {true, false}) {
      for (const Member& member : members_) {
        if (covered[member.kind] || (view_->jobs[member.job].slots > 0) != running) continue;
        raise(member.job, 1);
        covered[member.kind] = true;
      }
    }
  }

  void complete_problem() {
    problem_.slots = free_;
    for (const Member& member : members_) {
      const JobView& job = view_->jobs[member.job];
      Kind& kind = problem_.kinds[member.kind];
      kind.shortest_ms =
          kind.ceiling == 0 ? member.left_ms : std::min(kind.shortest_ms, member.left_ms);
      kind.groups += member.left_ms / kind.group_ms;
      kind.slots += job.slots;
      kind.floor += plan_->slots[member.job];
      kind.ceiling += job.max_slots;
      problem_.slots += plan_->slots[member.job];
    }
    std::uint32_t usable = 0;
    for (Kind& kind : problem_.kinds) {
      usable += kind.ceiling;
      const auto backlog = std::ranges::find(view_->backlog, kind.work, &Backlog::work);
      if (backlog != view_->backlog.end()) kind.groups = std::max(kind.groups, backlog->groups);
    }
    problem_.slots = std::min(problem_.slots, usable);
  }

  void find_bystanders() {
    Mix& mix = problem_.bystanders;
    mix.clear();
    auto member = members_.begin();
    for (std::size_t i = 0; i < view_->jobs.size(); ++i) {
      if (member != members_.end() && member->job == i) {
        ++member;
      } else if (plan_->slots[i] > 0) {
        auto entry = std::ranges::find(mix, view_->jobs[i].work, &MixEntry::work);
        if (entry == mix.end()) entry = mix.insert(entry, {view_->jobs[i].work, 0});
        entry->slots += plan_->slots[i];
      }
    }
  }

  // The last choice, if that is recent, knew of every kind, and still fills as many slots.
  std::optional<Shares> standing_choice() const {
    if (view_->now >= search_due_) return std::nullopt;
    Shares shares{};
    for (std::size_t k = 0; k < problem_.kinds.size(); ++k) {
      const Kind& kind = problem_.kinds[k];
      const auto entry = std::ranges::find(chosen_, kind.work, &MixEntry::work);
      if (entry == chosen_.end() && kind.floor == 0) return std::nullopt;
      if (entry != chosen_.end()) shares[k] = entry->slots;
    }
    MixSearch::confine(problem_, shares);
    if (total(shares) + chosen_idle_ < problem_.slots || total(shares) == 0) return std::nullopt;
    return shares;
  }

  Shares choose_mix(const Predictor& predictor, Rng& rng) {
    complete_problem();
    if (problem_.kinds.size() == 1 && problem_.slots == 1) return {1};
    if (const auto standing = standing_choice()) return *standing;
    find_bystanders();
    const Shares shares = search_.choose(problem_, predictor, rng);
    chosen_.clear();
    for (std::size_t k = 0; k < problem_.kinds.size(); ++k) {
      chosen_.push_back({problem_.kinds[k].work, shares[k]});
    }
    chosen_idle_ = problem_.slots - total(shares);
    search_due_ = view_->now + kSearchInterval;
    return shares;
  }

  // Turns each kind's slots into its jobs' slots. Those who hold some keep them, since a move
  // within a kind does nothing for the makespan; the rest go to the job nearest its end.
  void deal(Shares shares) {
    for (std::size_t k = 0; k < problem_.kinds.size(); ++k) shares[k] -= problem_.kinds[k].floor;
    std::ranges::sort(members_, {}, [](const Member& m) { return std::pair(m.left_ms, m.job); });
    const auto give = [&](const Member& member, std::uint32_t slots) {
      std::uint32_t& share = shares[member.kind];
      share -= raise(member.job, std::min(slots, plan_->slots[member.job] + share));
    };
    for (const Member& member : members_) give(member, view_->jobs[member.job].slots);
    for (const Member& member : members_) give(member, view_->slots);
  }

  Turns turns_;
  MixSearch search_;
  std::vector<MixEntry> chosen_;  // by the last search, for every kind that it saw
  std::uint32_t chosen_idle_ = 0;
  Nanos search_due_ = Nanos::min();

  // The call in progress. The vectors are members only to keep their memory.
  const DeviceView* view_ = nullptr;
  Plan* plan_ = nullptr;
  std::uint32_t free_ = 0;
  std::uint32_t streams_ = 0;
  MixProblem problem_;
  std::array<bool, kMaxKinds> known_{};
  std::vector<Member> members_;
  std::vector<std::size_t> overflow_;
};

}  // namespace

std::unique_ptr<Policy> make_planner() { return std::make_unique<Planner>(); }

}  // namespace ct
