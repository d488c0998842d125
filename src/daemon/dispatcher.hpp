// Drives the engine: clients' requests go in as events, and its actions come out as work.
#pragma once

#include <deque>
#include <map>
#include <memory>

#include "daemon/admission.hpp"
#include "daemon/executor.hpp"
#include "daemon/placer.hpp"
#include "daemon/trainer.hpp"
#include "engine/engine.hpp"

namespace ct::daemon {

class Dispatcher {
 public:
  static constexpr std::size_t kHistoryJobs = 10'000;

  struct Parts {
    os::Poller& poller;
    launch::Launcher& launcher;
    const std::vector<DeviceEntry>& devices;
    const config::Config& config;
    const Catalog& catalog;
    Trainer& trainer;
    Monitor& monitor;
  };

  Dispatcher(const Parts& parts, std::uint64_t seed);

  // Set these before the first step.
  std::function<void(const action::Launch&)> on_launch;
  std::function<void(const JobRecord&)> on_awaited_end;
  std::function<std::uint64_t(const Tenant&)> unfinished_commands;

  // Kernel jobs and commands are numbered together. Returns the first of `count` new ids.
  JobId take_ids(std::uint64_t count) {
    return JobId{std::exchange(last_job_, last_job_ + count) + 1};
  }

  Engine& engine() { return engine_; }
  Executor& executor() { return executor_; }
  const std::map<JobId, Job>& jobs() const { return jobs_; }
  const std::map<JobId, JobRecord>& history() const { return history_; }

  // In either.
  JobRecord* find(JobId id);

  // Does nothing to a job that has ended.
  void stop(JobId id, Error error);

  // An error means that the client broke the protocol, and must be dropped.
  Result<void> handle(const std::shared_ptr<Session>& session, const wire::Request& request);

  // Cancels its jobs and ends its workers.
  void drop(Session& session);

  void tell(const Event& event);

  // Acts on all that has happened since the last call.
  void step();
  std::optional<Nanos> next_deadline() const;

  // Of the kernel job before the latest. It is recent only while jobs end in quick succession.
  Nanos last_end_but_one() const { return last_end_but_one_; }

 private:
  Result<void> submit(const std::shared_ptr<Session>& session, const wire::Request& request);
  void lease_lane(const std::shared_ptr<Session>& session);
  JobId enter(Job job, Nanos submitted);
  void hand_to_engine(const Job& job);
  void cancel(JobId job);
  void act(Action& action);
  void prefetch();
  void finish(const action::Finish& finished);

  const std::vector<DeviceEntry>& devices_;
  const Catalog& catalog_;
  Trainer& trainer_;
  Monitor& monitor_;
  Engine engine_;
  bool engine_has_news_ = false;
  std::vector<Action> actions_;
  std::uint64_t last_job_ = 0;
  Nanos last_end_{};
  Nanos last_end_but_one_{};
  std::map<JobId, Job> jobs_;
  std::map<JobId, JobRecord> history_;
  std::deque<JobId> history_by_end_;
  Executor executor_;
  Placer placer_;
};

}  // namespace ct::daemon
