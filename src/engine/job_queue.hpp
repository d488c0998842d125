// One device's unfinished jobs, indexed so that no question about them costs more as they pile up.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <unordered_map>
#include <vector>

#include "core/job.hpp"
#include "engine/chain.hpp"
#include "sched/policy.hpp"

namespace ct {

struct Job;
struct ClientJobs;
struct WorkJobs;

// Higher priority first, then earlier arrival.
struct QueueOrder {
  bool operator()(const Job* left, const Job* right) const;
};
using OrderedJobs = std::set<Job*, QueueOrder>;

// A job keeps its place in every index while it runs, so one that loses its slots loses nothing
// else.
struct Job {
  JobSpec spec;
  std::uint64_t groups_left = 0;

  std::uint32_t held = 0;     // leases
  std::uint32_t revoked = 0;  // of those held
  std::uint32_t late = 0;     // of those revoked
  std::uint32_t target = 0;   // slots in the standing plan

  bool exhausted = false;
  std::optional<JobState> outcome;       // set once it is to end, whatever groups are left
  Nanos protected_until = Nanos::min();  // it was overdue, and keeps a slot until then

  std::uint32_t kept() const { return held - revoked; }

  // The queue's own.
  ClientJobs* client = nullptr;
  WorkJobs* work = nullptr;
  OrderedJobs::iterator place;
  OrderedJobs::iterator place_in_work;
  Link<Job> in_client;
  Link<Job> in_active;
  std::uint64_t last_window = 0;
};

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

struct WorkJobs {
  WorkKey key{};
  OrderedJobs jobs;
  double groups = 0;  // left in all of them; many large jobs would overflow an integer
  Link<WorkJobs> in_works;
};

class JobQueue {
 public:
  // The jobs that hold a slot or have been promised one.
  using Active = Chain<Job, &Job::in_active>;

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
  bool has_ordinary_jobs() const { return jobs_.size() > streams_; }
  Job* first_active() const { return active_.front(); }

  // Each client has a clock, which runs for its oldest waiting job. Only one clock for each,
  // because in a long queue every job is old, and serving them all by age would overrule any
  // policy.
  Nanos longest_wait_began() const;  // kNever if no job waits
  Job& longest_waiting() const;
  void restart_wait(Nanos now, ClientJobs& client);

  // The active jobs and the first `head` others, in QueueOrder. A `wide` window adds the first few
  // of each kind of work and of the longest idle clients. `extra` is included unless null.
  void window(std::size_t head, bool wide, Job* extra, std::vector<Job*>& jobs);
  // As DeviceView::backlog.
  void backlog(std::vector<Backlog>& totals) const;

 private:
  using Works = Chain<WorkJobs, &WorkJobs::in_works>;
  using IdleClients = Chain<ClientJobs, &ClientJobs::in_idle>;

  void start_waiting(Nanos now, Job& job);
  void stop_waiting(Nanos now, Job& job);
  void update_active(Job& job);

  std::unordered_map<JobId, Job> jobs_;
  std::unordered_map<ClientId, ClientJobs> clients_;
  std::unordered_map<WorkKey, WorkJobs> works_;
  OrderedJobs order_;
  Active active_;
  Works works_by_age_;
  IdleClients idle_clients_;                                    // by idle_since
  Chain<ClientJobs, &ClientJobs::in_waiting> waiting_clients_;  // by waiting_since
  std::size_t waiting_ = 0;
  std::size_t streams_ = 0;
  std::uint64_t windows_ = 0;
};

}  // namespace ct
