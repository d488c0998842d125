// For tests: an engine, and books kept apart from it against which every action is checked.
#pragma once

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "engine/engine.hpp"

namespace ct::testing {

class Referee {
 public:
  struct Holding {
    Lease lease;
    bool revoked = false;
  };

  struct Record {
    JobSpec spec;
    std::uint64_t reported = 0;
    std::uint32_t held = 0;
    std::uint32_t most_held = 0;
    bool exhausted = false;
    std::optional<JobState> stopped_as;
    std::optional<JobState> finished_as;
    Nanos submitted{};
    std::optional<Nanos> started;
    Nanos finished{};
  };

  Referee(const EngineOptions& options, std::string_view policy) : engine_(options) {
    for (const std::uint32_t slots : options.device_slots) slots_.emplace_back(slots);
    set_policy(policy);
  }

  void set_policy(std::string_view policy) {
    require(engine_.set_policy(policy).has_value(), "an unknown policy");
  }

  void send(Nanos now, const Event& event) {
    now_ = now;
    std::visit([&](const auto& what) { note(what); }, event);
    engine_.handle(now, event);
  }

  std::vector<Action> decide(Nanos now) {
    now_ = now;
    std::vector<Action> actions;
    engine_.decide(now, actions);
    started_now_.clear();
    for (const Action& action : actions) std::visit([&](const auto& what) { check(what); }, action);
    for (DeviceIndex device = 0; device < slots_.size(); ++device) {
      const auto free = std::ranges::count_if(slots_[device], [](const auto& s) { return !s; });
      require(std::cmp_equal(engine_.free_slots(device), free), "the count of free slots is wrong");
      for (const auto& holding : slots_[device]) {
        require(!holding || holding->revoked || !jobs_[holding->lease.job].stopped_as,
                "a stopped job keeps a slot");
      }
    }
    const auto deadline = engine_.next_deadline();
    require(!deadline || *deadline > now, "a deadline that is already due");
    require(!deadline || unfinished_ > 0, "a deadline at rest");
    return actions;
  }

  const Engine& engine() const { return engine_; }
  const std::map<JobId, Record>& jobs() const { return jobs_; }
  const Record& job(std::uint64_t id) const { return jobs_.at(JobId{id}); }
  const std::vector<std::optional<Holding>>& slots(DeviceIndex device = 0) const {
    return slots_[device];
  }
  std::size_t unfinished() const { return unfinished_; }
  std::uint64_t revocations() const { return revocations_; }
  const std::vector<std::string>& violations() const { return violations_; }

 private:
  void require(bool condition, const char* otherwise) {
    if (condition) return;
    violations_.push_back(std::string(otherwise) + " at " + std::to_string(now_.count()) + " ns");
  }

  bool is_current(const Lease& lease) const {
    if (lease.device >= slots_.size() || lease.slot >= slots_[lease.device].size()) return false;
    const auto& holding = slots_[lease.device][lease.slot];
    return holding && holding->lease == lease;
  }

  void note(const event::Submitted& event) {
    jobs_[event.job.id] = {.spec = event.job, .submitted = now_};
    ++unfinished_;
  }

  void note(const event::Stopped& event) {
    const auto found = jobs_.find(event.job);
    if (found == jobs_.end()) return;
    Record& job = found->second;
    const bool over = job.held == 0 &&
                      (job.spec.stream ? job.started.has_value() : job.reported >= job.spec.groups);
    if (!job.stopped_as && !over) job.stopped_as = event.outcome;
  }

  void note(const event::Isolated& event) {
    if (jobs_.contains(event.job)) jobs_[event.job].spec.alone = true;
  }

  void note(const event::ChunkDone& event) {
    if (is_current(event.lease)) jobs_[event.lease.job].reported += event.groups;
  }

  void note(const event::Released& event) {
    if (!is_current(event.lease)) return;
    slots_[event.lease.device][event.lease.slot].reset();
    Record& job = jobs_[event.lease.job];
    job.exhausted = --job.held > 0 && (job.exhausted || event.exhausted);
  }

  void note(const event::ModelUpdated& /*event*/) {}
  void note(const event::SlotAvoided& /*event*/) {}

  // tests/faults has books for commands and tenants.
  void note(const Event& /*event*/) { require(false, "an event that needs an arbiter"); }
  void check(const action::Launch& /*launch*/) { require(false, "a launch without a command"); }

  void check(const action::Grant& grant) {
    const Lease& lease = grant.lease;
    Record& job = jobs_.at(lease.job);
    require(!slots_.at(lease.device).at(lease.slot), "a slot in two leases");
    require(lease.device == job.spec.device, "a grant on the wrong device");
    require(epochs_.insert(lease.epoch).second, "an epoch used twice");
    require(!job.finished_as && !job.stopped_as, "a grant to a job that has ended");
    require(!job.exhausted, "a grant to an exhausted job");
    require(job.spec.max_replicas == 0 || job.held < job.spec.max_replicas, "too many replicas");
    require(job.spec.stream ? !job.started : job.held + job.reported < job.spec.groups,
            "more slots than groups left");
    if (job.held == 0) started_now_.insert(lease.job);
    require(engine_.policy() == "planner" || started_now_.contains(lease.job),
            "a rigid policy grew a running job");
    for (const auto& other : slots_[lease.device]) {
      if (!other || other->lease.job == lease.job) continue;
      require(!job.spec.alone && !jobs_[other->lease.job].spec.alone, "company for a job alone");
    }
    slots_[lease.device][lease.slot] = Holding{lease};
    job.most_held = std::max(job.most_held, ++job.held);
    if (!job.started) job.started = now_;
  }

  void check(const action::Revoke& revoke) {
    const Lease& lease = revoke.lease;
    require(is_current(lease), "a stale lease revoked");
    if (!is_current(lease)) return;
    const Record& job = jobs_[lease.job];
    require(!std::exchange(slots_[lease.device][lease.slot]->revoked, true), "revoked twice");
    require(engine_.policy() == "planner" || job.stopped_as || job.spec.stream,
            "a rigid policy shrank a running job");
    ++revocations_;
  }

  void check(const action::Finish& finish) {
    Record& job = jobs_.at(finish.job);
    require(!job.finished_as, "a job finished twice");
    require(job.held == 0, "a job finished while it held a lease");
    require(finish.state == job.stopped_as.value_or(JobState::done), "the wrong outcome");
    require(job.stopped_as || job.spec.stream || job.reported >= job.spec.groups,
            "done with groups left");
    job.finished_as = finish.state;
    job.finished = now_;
    --unfinished_;
  }

  void check(const action::Observe& observe) {
    const Observation& seen = observe.observation;
    std::set<WorkKey> works;
    for (const MixEntry& entry : seen.mix) {
      require(entry.slots > 0 && works.insert(entry.work).second, "a malformed mix");
    }
    require(works.contains(seen.work), "a mix without the work observed");
    require(seen.group_ms > 0 && seen.busy_ms >= seen.group_ms, "an impossible time");
  }

  Engine engine_;
  Nanos now_{};
  std::vector<std::vector<std::optional<Holding>>> slots_;
  std::map<JobId, Record> jobs_;
  std::set<Epoch> epochs_;
  std::set<JobId> started_now_;
  std::size_t unfinished_ = 0;
  std::uint64_t revocations_ = 0;
  std::vector<std::string> violations_;
};

}  // namespace ct::testing
