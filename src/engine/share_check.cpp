#include "engine/share_check.hpp"

namespace ct {
namespace {

class ShareCheck {
 public:
  ShareCheck(const Arbiter& arbiter, std::span<Job* const> window, const DeviceView& view,
             Plan& plan)
      : view_(view), plan_(plan), free_(view.slots) {
    for (const Account* account : arbiter.accounts()) {
      const Account::Kernels& kernels = account->kernels;
      if (kernels.jobs.empty()) continue;
      // A slot that is slow to come back is in no plan, but is its tenant's all the same.
      const auto less_late = [&](std::uint32_t slots) {
        return slots - std::min(slots, kernels.late);
      };
      const bool behind = arbiter.is_behind(*account);
      parts_.push_back(
          {.account = account,
           .behind = behind,
           .ahead = arbiter.is_ahead(*account),
           .dealt = less_late(kernels.dealt),
           .least = less_late(behind ? kernels.dealt
                                     : std::min(kernels.dealt, account->kernel_guarantee())),
           .most = less_late(account->kernel_limit())});
    }
    for (std::size_t job = 0; job < window.size(); ++job) {
      Part& part = *std::ranges::find(parts_, window[job]->client->account, &Part::account);
      const std::vector<Job*>& overdue = part.account->kernels.overdue;
      if (!overdue.empty() && overdue.front() == window[job]) part.overdue = job;
      part.jobs.push_back(job);
      part.planned += plan.slots[job];
      free_ -= std::min(free_, plan.slots[job]);
      if (view.jobs[job].alone && plan.slots[job] > 0) sole_ = {&part, job};
    }
    left_idle_ = free_;
    for (Part& part : parts_) {
      std::ranges::stable_sort(part.jobs, {}, [&](std::size_t job) {
        return std::tuple(part.overdue != job, plan.slots[job] == 0, view.jobs[job].slots == 0);
      });
    }
  }

  void run() {
    for (Part& part : parts_) cut(part, part.most);
    if (settle_sole_owner()) return;
    for (Part& part : parts_) serve_overdue(part);
    for (Part& part : parts_) take_for(part, part.least, false);
    for (Part& part : parts_) {
      if (!part.ahead) take_for(part, part.dealt, true);
    }
    // What the policy meant to be used should be.
    for (Part& part : parts_) {
      if (free_ > left_idle_) raise(part, part.planned + free_ - left_idle_);
    }
  }

 private:
  // One tenant's part of the plan.
  struct Part {
    const Account* account = nullptr;
    bool behind = false;
    bool ahead = false;
    std::uint32_t dealt = 0;
    std::uint32_t least = 0;
    std::uint32_t most = 0;
    std::uint32_t planned = 0;
    std::optional<std::size_t> overdue;
    std::vector<std::size_t>
        jobs;  // first the overdue one, the policy's choice, and those that run
  };

  void set(Part& part, std::size_t job, std::uint32_t slots) {
    free_ += plan_.slots[job] - slots;
    part.planned += slots - plan_.slots[job];
    plan_.slots[job] = slots;
  }

  void cut(Part& part, std::uint32_t to) {
    for (std::size_t i = part.jobs.size(); i-- > 0 && part.planned > to;) {
      const std::size_t job = part.jobs[i];
      const std::uint32_t spare = plan_.slots[job] - view_.jobs[job].min_slots;
      set(part, job, plan_.slots[job] - std::min(spare, part.planned - to));
    }
  }

  void raise_job(Part& part, std::size_t job, std::uint32_t to) {
    const std::uint32_t wanted = to - std::min(to, part.planned);
    set(part, job,
        plan_.slots[job] + std::min({wanted, free_, view_.jobs[job].max_slots - plan_.slots[job]}));
  }

  void raise(Part& part, std::uint32_t to) {
    for (const std::size_t job : part.jobs) {
      if (!view_.jobs[job].alone) raise_job(part, job, std::min(to, part.most));
    }
  }

  // How far its jobs that can share the device could bring it.
  std::uint32_t reach(const Part& part) const {
    std::uint32_t slots = 0;
    for (const std::size_t job : part.jobs) {
      if (!view_.jobs[job].alone) slots += view_.jobs[job].max_slots;
    }
    return std::min(slots, part.most);
  }

  // Takes from those that have more than was dealt to them.
  void take_for(Part& part, std::uint32_t to, bool only_from_those_ahead) {
    to = std::min(to, reach(part));
    if (part.planned >= to) return;
    const std::uint32_t spared = only_from_those_ahead ? free_ : 0;
    for (Part& other : parts_) {
      if (other.planned <= other.dealt || (only_from_those_ahead && !other.ahead)) continue;
      const std::uint32_t missing = to - part.planned - std::min(to - part.planned, free_ - spared);
      cut(other, std::max(other.dealt, other.planned - std::min(other.planned, missing)));
    }
    raise(part, std::min(to, part.planned + free_ - spared));
  }

  void serve_overdue(Part& part) {
    if (!part.overdue || plan_.slots[*part.overdue] > 0) return;
    const std::uint32_t planned = part.planned;
    if (view_.jobs[*part.overdue].alone) {
      // With nothing else to run, the tenant falls behind, and then claims the device.
      cut(part, 0);
      part.most = part.least = part.dealt = 0;
      return;
    }
    if (planned > 0) cut(part, planned - 1);
    raise_job(part, *part.overdue, std::min(part.planned + 1, part.most));
  }

  // A job that must run alone takes turns with the other tenants, by their lags. Returns whether
  // one has the device.
  bool settle_sole_owner() {
    if (sole_ && view_.jobs[sole_->second].min_slots > 0) return true;
    Part& furthest = *std::ranges::max_element(
        parts_, {}, [](const Part& part) { return part.account->lag_ms; });
    const std::size_t first = furthest.jobs.empty() ? 0 : furthest.jobs.front();
    const bool claims =
        furthest.behind || (furthest.overdue && (!furthest.ahead || parts_.size() == 1));
    if (claims && furthest.most > 0 && !furthest.jobs.empty() && view_.jobs[first].alone) {
      for (Part& part : parts_) cut(part, 0);
      raise_job(furthest, first, furthest.most);
      return true;
    }
    if (!sole_) return false;
    const auto [owner, job] = *sole_;
    const bool contested = std::ranges::any_of(parts_, [&, owner = owner](const Part& other) {
      return &other != owner && reach(other) > 0 && (other.least > 0 || owner->ahead);
    });
    if (plan_.slots[job] > 0 && !contested && (!owner->overdue || owner->overdue == job))
      return true;
    set(*owner, job, 0);
    left_idle_ = 0;
    return false;
  }

  const DeviceView& view_;
  Plan& plan_;
  std::uint32_t free_;
  std::uint32_t left_idle_ = 0;  // by the policy
  std::vector<Part> parts_;
  std::optional<std::pair<Part*, std::size_t>> sole_;  // the job that the policy has run alone
};

}  // namespace

void hold_to_shares(const Arbiter& arbiter, std::span<Job* const> window, const DeviceView& view,
                    Plan& plan) {
  ShareCheck(arbiter, window, view, plan).run();
}

}  // namespace ct
