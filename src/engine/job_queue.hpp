// One device's unfinished jobs, indexed so that no question about them costs more as they pile up.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "engine/job.hpp"
#include "engine/work_index.hpp"

namespace ct {

struct ClientJobs {
  Chain<Job, &Job::in_client> jobs;  // by arrival
  std::size_t waiting = 0;
  std::size_t running = 0;
  bool is_new = true;
  Nanos idle_since = kNever;
  Nanos waiting_since{};  // when its oldest waiting job became that
  Link<ClientJobs> in_idle;
  Link<ClientJobs> in_waiting;
};

class JobQueue {
 public:
  // The jobs that hold a slot or have been promised one.
  using Active = Chain<Job, &Job::in_active>;

  explicit JobQueue(std::uint32_t slots) : slots_(slots) {}

  // Builds or drops the indexes that only some policies need.
  void set_outlook(const Outlook& outlook);

  // Null if the id is in use.
  Job* add(Nanos now, const JobSpec& spec);
  // The job must hold no lease.
  void remove(Nanos now, Job& job);
  Job* find(JobId id);

  void count_done(Job& job, std::uint64_t groups);
  void add_lease(Nanos now, Job& job);
  void drop_lease(Nanos now, Job& job);
  void set_target(Job& job, std::uint32_t slots);

  bool empty() const { return jobs_.empty(); }
  std::size_t waiting() const { return waiting_; }  // jobs that hold no lease
  bool has_ordinary_jobs() const { return jobs_.size() > streams_.size(); }
  Job* first_active() const { return active_.front(); }

  // Each client has a clock, which runs for its oldest waiting job. Only one clock for each,
  // because in a long queue every job is old, and serving them all by age would overrule any
  // policy.
  Nanos longest_wait_began() const;  // kNever if no job waits
  Job& longest_waiting() const;
  void restart_wait(Nanos now, ClientJobs& client);

  // By priority, then arrival: the active jobs, those that the outlook asks for to fill `slots`,
  // and `extra` unless it is null.
  void window(Nanos now, std::size_t slots, Job* extra, std::vector<Job*>& jobs);
  // As DeviceView::backlog.
  void backlog(std::vector<Backlog>& totals) const;

 private:
  using Equals = Chain<Job, &Job::in_priority>;  // by arrival
  using IdleClients = Chain<ClientJobs, &ClientJobs::in_idle>;

  void start_waiting(Nanos now, Job& job);
  void stop_waiting(Nanos now, Job& job);
  void update_active(Job& job);
  void choose_beyond_head(std::size_t slots);

  std::uint32_t slots_;
  Outlook outlook_;
  std::unordered_map<JobId, Job> jobs_;
  std::unordered_map<ClientId, ClientJobs> clients_;
  std::map<std::int32_t, Equals, std::greater<>> priorities_;
  std::map<JobId, Job*> streams_;
  std::optional<WorkIndex> works_;  // of all but the streams
  Active active_;
  IdleClients idle_clients_;                                    // by idle_since
  Chain<ClientJobs, &ClientJobs::in_waiting> waiting_clients_;  // by waiting_since
  std::size_t waiting_ = 0;
  std::uint64_t windows_ = 0;
  std::vector<Job*> chosen_;  // a member only to keep its memory
};

}  // namespace ct
