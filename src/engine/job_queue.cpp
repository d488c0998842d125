#include "engine/job_queue.hpp"

#include <algorithm>
#include <utility>

namespace ct {
namespace {

constexpr std::size_t kWindowClients = 16;
constexpr std::size_t kJobsPerClient = 2;

Job* oldest_waiting(const ClientJobs& client) {
  Job* job = client.jobs.front();
  while (job && job->held > 0) job = job->in_client.next;
  return job;
}

bool stands_before(const Job* left, const Job* right) {
  if (left->spec.priority != right->spec.priority) {
    return left->spec.priority > right->spec.priority;
  }
  return left->spec.id < right->spec.id;
}

}  // namespace

void JobQueue::set_outlook(const Outlook& outlook) {
  outlook_ = outlook;
  if (!outlook.elastic && outlook.works == 0) {
    works_.reset();
  } else if (!works_) {
    works_.emplace(slots_);
    for (const auto& [priority, equals] : priorities_) {
      for (Job* job = equals.front(); job; job = Equals::next(*job)) {
        if (!job->spec.stream) works_->add(*job);
      }
    }
  }
}

Job* JobQueue::add(Nanos now, const JobSpec& spec) {
  const auto [entry, added] = jobs_.try_emplace(spec.id);
  if (!added) return nullptr;
  Job& job = entry->second;
  job.spec = spec;
  if (spec.stream) {
    job.spec.work = kStreamWork;
    job.spec.groups = 1;
    streams_.emplace(spec.id, &job);
  }
  job.groups_left = job.spec.groups;
  job.submitted = now;
  if (spec.deadline && *spec.deadline < kNever - std::max(now, Nanos{})) {
    job.deadline = now + std::max(*spec.deadline, Nanos{});
  }
  priorities_[spec.priority].push_back(job);
  if (works_ && !spec.stream) works_->add(job);

  job.client = &clients_[spec.client];
  job.client->jobs.push_back(job);
  start_waiting(now, job);
  return &job;
}

void JobQueue::remove(Nanos now, Job& job) {
  stop_waiting(now, job);
  active_.remove(job);
  const auto equals = priorities_.find(job.spec.priority);
  equals->second.remove(job);
  if (!equals->second.front()) priorities_.erase(equals);
  if (job.spec.stream) {
    streams_.erase(job.spec.id);
  } else if (works_) {
    works_->remove(job);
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
  if (works_) WorkIndex::count_done(job, groups);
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
    if (works_ && !job.spec.stream) works_->refile(job);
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

void JobQueue::window(Nanos now, std::size_t slots, Job* extra, std::vector<Job*>& jobs) {
  ++windows_;
  jobs.clear();
  const auto include = [&](Job* job) {
    if (std::exchange(job->last_window, windows_) != windows_) jobs.push_back(job);
  };

  std::size_t head = slots + outlook_.lookahead;
  for (auto equals = priorities_.begin(); equals != priorities_.end() && head > 0; ++equals) {
    for (Job* job = equals->second.front(); job && head > 0; job = Equals::next(*job)) {
      include(job);
      if (!job->is_active()) --head;
    }
  }
  if (works_) works_->forget_missed_deadlines(now);
  if (jobs.size() == jobs_.size()) return;
  const auto in_order = static_cast<std::ptrdiff_t>(jobs.size());

  for (Job* job = active_.front(); job; job = Active::next(*job)) include(job);
  if (extra) include(extra);
  choose_beyond_head(slots);
  for (Job* job : chosen_) include(job);
  std::sort(jobs.begin() + in_order, jobs.end(), stands_before);
}

void JobQueue::choose_beyond_head(std::size_t slots) {
  chosen_.clear();
  if (outlook_.elastic) {
    for (auto stream = streams_.begin(); stream != streams_.end() && chosen_.size() < slots;
         ++stream) {
      if (!stream->second->is_active()) chosen_.push_back(stream->second);
    }
    const ClientJobs* client = idle_clients_.front();
    for (std::size_t n = 0; client && n < kWindowClients; ++n) {
      Job* job = client->jobs.front();
      for (std::size_t i = 0; job && i < kJobsPerClient; ++i, job = job->in_client.next) {
        chosen_.push_back(job);
      }
      client = IdleClients::next(*client);
    }
  }
  if (works_) works_->choose(outlook_, slots, chosen_);
}

void JobQueue::backlog(std::vector<Backlog>& totals) const {
  totals.clear();
  if (outlook_.elastic) works_->backlog(outlook_.works, totals);
}

}  // namespace ct
