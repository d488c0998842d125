// Drives the engine: clients' requests go in as events, and its actions come out as work.
#pragma once

#include <deque>
#include <memory>
#include <unordered_map>

#include "daemon/admission.hpp"
#include "daemon/executor.hpp"
#include "daemon/trainer.hpp"
#include "engine/engine.hpp"

namespace ct::daemon {

class Dispatcher {
 public:
  static constexpr std::size_t kHistoryJobs = 10'000;

  Dispatcher(os::Poller& poller, const std::vector<DeviceEntry>& devices, const Catalog& catalog,
             Trainer& trainer, std::uint64_t seed);

  Engine& engine() { return engine_; }
  Executor& executor() { return executor_; }
  const std::unordered_map<JobId, Job>& jobs() const { return jobs_; }
  const std::deque<JobRecord>& history() const { return history_; }

  // An error means that the client broke the protocol, and must be dropped.
  Result<void> handle(const std::shared_ptr<Session>& session, const wire::Request& request);

  // Cancels its jobs and ends its workers.
  void drop(Session& session);

  void tell(const Event& event);

  // Acts on all that has happened since the last call.
  void step();
  std::optional<Nanos> next_deadline() const;

 private:
  Result<void> submit(const std::shared_ptr<Session>& session, const wire::Request& request);
  void lease_lane(const std::shared_ptr<Session>& session);
  JobId enter(Admitted admitted, Nanos submitted);
  void cancel(JobId job);
  void act(Action& action);
  void finish(const action::Finish& finished);

  const std::vector<DeviceEntry>& devices_;
  const Catalog& catalog_;
  Trainer& trainer_;
  Engine engine_;
  bool engine_has_news_ = false;
  std::vector<Action> actions_;
  std::uint64_t last_job_ = 0;
  std::unordered_map<JobId, Job> jobs_;
  std::vector<std::size_t> jobs_by_device_;
  std::deque<JobRecord> history_;
  Executor executor_;
};

}  // namespace ct::daemon
