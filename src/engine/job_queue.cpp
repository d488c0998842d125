#include "engine/job_queue.hpp"

#include <algorithm>
#include <utility>

namespace ct {
namespace {

constexpr std::size_t kWindowWorks = 16;
constexpr std::size_t kJobsPerWork = 3;
constexpr std::size_t kWindowClients = 16;
constexpr std::size_t kJobsPerClient = 2;

Job* oldest_waiting(const ClientJobs& client) {
  Job* job = client.jobs.front();
  while (job && job->held > 0) job = job->in_client.next;
  return job;
}

}  // namespace

bool QueueOrder::operator()(const Job* left, const Job* right) const {
  if (left->spec.priority != right->spec.priority) {
    return left->spec.priority > right->spec.priority;
  }
  return left->spec.id < right->spec.id;
}

Job* JobQueue::add(Nanos now, const JobSpec& spec) {
  const auto [entry, added] = jobs_.try_emplace(spec.id);
  if (!added) return nullptr;
  Job& job = entry->second;
  job.spec = spec;
  if (spec.stream) {
    job.spec.work = kStreamWork;
    job.spec.groups = 1;
    ++streams_;
  }
  job.groups_left = job.spec.groups;
  job.place = order_.insert(order_.end(), &job);

  WorkJobs& work = works_[job.spec.work];
  if (work.jobs.empty()) {
    work.key = job.spec.work;
    works_by_age_.push_back(work);
  }
  job.work = &work;
  job.place_in_work = work.jobs.insert(work.jobs.end(), &job);
  work.groups += static_cast<double>(job.groups_left);

  job.client = &clients_[spec.client];
  job.client->jobs.push_back(job);
  start_waiting(now, job);
  return &job;
}

void JobQueue::remove(Nanos now, Job& job) {
  stop_waiting(now, job);
  active_.remove(job);
  order_.erase(job.place);
  if (job.spec.stream) --streams_;

  count_done(job, job.groups_left);
  job.work->jobs.erase(job.place_in_work);
  if (job.work->jobs.empty()) {
    works_by_age_.remove(*job.work);
    works_.erase(job.spec.work);
  }

  job.client->jobs.remove(job);
  if (!job.client->jobs.front()) {
    idle_clients_.remove(*job.client);
    clients_.erase(job.spec.client);
  }
  const JobId id = job.spec.id;
  jobs_.erase(id);
}

Job* JobQueue::find(JobId id) {
  const auto entry = jobs_.find(id);
  return entry == jobs_.end() ? nullptr : &entry->second;
}

void JobQueue::count_done(Job& job, std::uint64_t groups) {
  groups = std::min(groups, job.groups_left);
  job.groups_left -= groups;
  job.work->groups -= static_cast<double>(groups);
}

void JobQueue::add_lease(Nanos now, Job& job) {
  if (job.held == 0) {
    stop_waiting(now, job);
    ClientJobs& client = *job.client;
    ++client.running;
    client.is_new = false;
    client.idle_since = kNever;
    idle_clients_.remove(client);
  }
  ++job.held;
  update_active(job);
}

void JobQueue::drop_lease(Nanos now, Job& job) {
  if (--job.held == 0) {
    --job.client->running;
    start_waiting(now, job);
  }
  update_active(job);
}

void JobQueue::set_target(Job& job, std::uint32_t slots) {
  job.target = slots;
  update_active(job);
}

void JobQueue::update_active(Job& job) {
  if (job.held == 0 && job.target == 0) {
    active_.remove(job);
  } else if (!Active::contains(job)) {
    active_.push_back(job);
  }
}

void JobQueue::start_waiting(Nanos now, Job& job) {
  ClientJobs& client = *job.client;
  ++waiting_;
  if (client.waiting++ == 0) restart_wait(now, client);
  if (client.running == 0 && !IdleClients::contains(client)) {
    client.idle_since = now;
    idle_clients_.push_back(client);
  }
}

void JobQueue::stop_waiting(Nanos now, Job& job) {
  ClientJobs& client = *job.client;
  --waiting_;
  if (--client.waiting == 0) {
    waiting_clients_.remove(client);
  } else if (oldest_waiting(client) == &job) {
    restart_wait(now, client);
  }
}

Nanos JobQueue::longest_wait_began() const {
  return waiting_clients_.front() ? waiting_clients_.front()->waiting_since : kNever;
}

Job& JobQueue::longest_waiting() const { return *oldest_waiting(*waiting_clients_.front()); }

void JobQueue::restart_wait(Nanos now, ClientJobs& client) {
  client.waiting_since = now;
  waiting_clients_.push_back(client);
}

void JobQueue::window(std::size_t head, bool wide, Job* extra, std::vector<Job*>& jobs) {
  ++windows_;
  jobs.clear();
  const auto include = [&](Job* job) {
    if (std::exchange(job->last_window, windows_) != windows_) jobs.push_back(job);
  };
  const auto include_first = [&](const OrderedJobs& ordered, std::size_t count) {
    for (auto job = ordered.begin(); job != ordered.end() && count > 0; ++job) {
      include(*job);
      if (!Active::contains(**job)) --count;
    }
  };

  include_first(order_, head);
  if (jobs.size() == jobs_.size()) return;
  const auto in_order = static_cast<std::ptrdiff_t>(jobs.size());

  for (Job* job = active_.front(); job; job = Active::next(*job)) include(job);
  if (extra) include(extra);
  if (wide) {
    if (streams_ > 0) include_first(works_.at(kStreamWork).jobs, head);
    const WorkJobs* work = works_by_age_.front();
    for (std::size_t n = 0; work && n < kWindowWorks; ++n, work = Works::next(*work)) {
      include_first(work->jobs, kJobsPerWork);
    }
    const ClientJobs* client = idle_clients_.front();
    for (std::size_t n = 0; client && n < kWindowClients; ++n) {
      Job* job = client->jobs.front();
      for (std::size_t i = 0; job && i < kJobsPerClient; ++i, job = job->in_client.next) {
        include(job);
      }
      client = IdleClients::next(*client);
    }
  }
  std::sort(jobs.begin() + in_order, jobs.end(), QueueOrder());
}

void JobQueue::backlog(std::vector<Backlog>& totals) const {
  totals.clear();
  if (order_.empty() || (*order_.begin())->spec.priority != (*order_.rbegin())->spec.priority) {
    return;
  }
  for (const WorkJobs* work = works_by_age_.front(); work && totals.size() < kWindowWorks;
       work = Works::next(*work)) {
    totals.push_back({work->key, work->groups});
  }
}

}  // namespace ct
