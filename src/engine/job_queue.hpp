// One device's unfinished jobs, indexed so that no question about them costs more as they pile up.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "engine/id_table.hpp"
#include "engine/job.hpp"
#include "engine/line.hpp"
#include "engine/work_index.hpp"

namespace ct {

struct Account;

struct ClientJobs {
  explicit ClientJobs(ClientId client) : id(client) {}

  ClientId id;
  Account* account = nullptr;  // its tenant's, if there is an arbiter
  Line<&Job::in_client> jobs;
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
  // The job must hold no lease, or only one that has just been released.
  void remove(Nanos now, Job& job);
  Job* find(JobId id) const { return jobs_.find(id); }

  void count_done(Job& job, std::uint64_t groups) {
    groups = std::min(groups, job.groups_left);
    job.groups_left -= groups;
    if (works_) WorkIndex::count_done(job, groups);
  }

  // The job must have a target.
  void add_leases(Nanos now, Job& job, std::uint32_t leases) {
    if (job.held == 0) start_running(now, job);
    job.held += leases;
  }

  void drop_lease(Nanos now, Job& job) {
    if (--job.held == 0) wait_again(now, job);
  }

  void set_target(Job& job, std::uint32_t slots) {
    targets_ += slots - job.target;
    job.target = slots;
    if (job.held > 0) return;
    if (slots == 0) {
      active_.remove(job);
    } else if (!Active::contains(job)) {
      active_.push_back(job);
    }
  }

  bool empty() const { return jobs_.size() == 0; }
  std::size_t waiting() const { return waiting_; }    // jobs that hold no lease
  std::uint32_t targets() const { return targets_; }  // of all jobs together
  bool has_ordinary_jobs() const { return jobs_.size() > streams_.size(); }
  bool has_streams() const { return !streams_.empty(); }
  Job* first_active() const { return active_.front(); }

  // Shows `visit` the jobs that hold no lease, by priority and then arrival, until it says false.
  template <typename Visit>
  void visit_waiting(Visit visit) const {
    std::size_t left = waiting_;
    if (left == 0) return;
    for (const auto& [priority, equals] : priorities_) {
      for (Job* job = equals.first_waiting(); job; job = Equals::next_waiting(*job)) {
        if (!visit(*job) || --left == 0) return;
      }
    }
  }

  // Each client has a clock, which runs for its oldest waiting job. Only one clock for each,
  // because in a long queue every job is old, and serving them all by age would overrule any
  // policy.
  Nanos longest_wait_began() const {  // kNever if no job waits
    return waiting_clients_.front() ? waiting_clients_.front()->waiting_since : kNever;
  }
  Job& longest_waiting() const { return *waiting_clients_.front()->jobs.first_waiting(); }
  void restart_wait(Nanos now, ClientJobs& client) {
    client.waiting_since = now;
    waiting_clients_.push_back(client);
  }

  // By priority, then arrival: the active jobs, those that the outlook asks for to fill `slots`,
  // and `extra`.
  void window(Nanos now, std::size_t slots, std::span<Job* const> extra, std::vector<Job*>& jobs);
  // As DeviceView::backlog.
  void backlog(std::vector<Backlog>& totals) const;

 private:
  using Equals = Line<&Job::in_priority>;
  using IdleClients = Chain<ClientJobs, &ClientJobs::in_idle>;

  Equals& equals_of(std::int32_t priority);
  void start_running(Nanos now, Job& job);
  void wait_again(Nanos now, Job& job);
  void stop_waiting(Nanos now, Job& job);
  void note_if_idle(Nanos now, ClientJobs& client);
  void choose_beyond_head(std::size_t slots);

  std::uint32_t slots_;
  Outlook outlook_;
  IdTable<Job> jobs_;
  IdTable<ClientJobs> clients_;
  std::map<std::int32_t, Equals, std::greater<>>
      priorities_;  // one may be empty, and kept for reuse
  std::map<JobId, Job*> streams_;
  std::optional<WorkIndex> works_;  // of all but the streams
  Active active_;
  IdleClients idle_clients_;                                    // by idle_since
  Chain<ClientJobs, &ClientJobs::in_waiting> waiting_clients_;  // by waiting_since
  std::size_t waiting_ = 0;
  std::uint32_t targets_ = 0;
  std::vector<Job*> chosen_;  // a member only to keep its memory
};

}  // namespace ct
