// The books of a policy that only starts jobs, while it makes one plan.
#pragma once

#include <algorithm>
#include <optional>

#include "sched/policy.hpp"

namespace ct {

// Jobs are named by their place in the view.
class Starts {
 public:
  Starts(const DeviceView& view, Plan& plan)
      : view_(view), plan_(plan), free_(view.slots), mix_(view.commands) {
    for (std::size_t job = 0; job < view.jobs.size(); ++job) {
      if (view.jobs[job].slots > 0) start(job, view.jobs[job].slots);
    }
  }

  // None beside a job that is alone.
  std::uint32_t free() const { return free_; }

  // Of the jobs that run, and those started so far.
  const Mix& mix() const { return mix_; }

  bool waits(std::size_t job) const {
    return plan_.slots[job] == 0 && view_.jobs[job].max_slots > 0;
  }

  bool fits(std::size_t job, std::uint32_t slots) const {
    return slots <= free_ && (!view_.jobs[job].alone || free_ == view_.device_slots);
  }

  void start(std::size_t job, std::uint32_t slots) {
    plan_.slots[job] = slots;
    free_ -= view_.jobs[job].alone ? free_ : std::min(slots, free_);
    add_slots(mix_, view_.jobs[job].work, slots);
    answers_.clear();
  }

  bool start_if_it_fits(std::size_t job, std::uint32_t slots) {
    if (!fits(job, slots)) return false;
    start(job, slots);
    return true;
  }

  // The time of a group of `work`, if that had `slots` more than it has in the mix.
  std::optional<double> group_ms(const Predictor& predictor, WorkKey work, std::uint32_t slots) {
    if (work == kStreamWork) return std::nullopt;
    const MixEntry added{work, slots};
    const auto asked = std::ranges::find(answers_, added, &Answer::added);
    if (asked != answers_.end()) return asked->group_ms;
    trial_ = mix_;
    add_slots(trial_, work, slots);
    Answer& answer = answers_.emplace_back(Answer{added});
    if (const auto time = predictor.predict(work, trial_)) answer.group_ms = time->group_ms;
    return answer.group_ms;
  }

 private:
  struct Answer {
    MixEntry added;
    std::optional<double> group_ms;
  };

  const DeviceView& view_;
  Plan& plan_;
  std::uint32_t free_;
  Mix mix_;
  Mix trial_;
  std::vector<Answer> answers_;  // about the present mix
};

}  // namespace ct
