#include "engine/job_queue.hpp"

#include <algorithm>
#include <utility>

namespace ct {
namespace {

constexpr std::size_t kWindowClients = 16;
constexpr std::size_t kJobsPerClient = 2;

}  // namespace

void JobQueue::set_outlook(const Outlook& outlook) {
  outlook_ = outlook;
  if (!outlook.elastic && outlook.works == 0) {
    works_.reset();
  } else if (!works_) {
    works_.emplace(slots_);
    for (const auto& [priority, equals] : priorities_) {
      for (Job* job = equals.front(); job; job = Equals::next(*job)) {
        if (!job->stream) works_->add(*job);
      }
    }
  }
}

inline JobQueue::Equals& JobQueue::equals_of(std::int32_t priority) {
  const auto highest = priorities_.begin();
  if (highest != priorities_.end() && highest->first == priority) return highest->second;
  return priorities_[priority];
}

inline void JobQueue::note_if_idle(Nanos now, ClientJobs& client) {
  if (client.running > 0 || IdleClients::contains(client)) return;
  client.idle_since = now;
  idle_clients_.push_back(client);
}

inline void JobQueue::stop_waiting(Nanos now, Job& job) {
  --waiting_;
  ClientJobs& client = *job.client;
  if (client.jobs.first_waiting() != &job) return;
  client.jobs.stops_waiting(job);
  if (client.jobs.first_waiting()) {
    restart_wait(now, client);
  } else {
    waiting_clients_.remove(client);
  }
}

Job* JobQueue::add(Nanos now, const JobSpec& spec) {
  if (jobs_.find(spec.id)) return nullptr;
  Job& job = jobs_.emplace(spec, now);
  equals_of(job.priority).join(job);
  if (job.stream) {
    streams_.emplace(job.id, &job);
  } else if (works_) {
    works_->add(job);
  }

  job.client = clients_.find(spec.client);
  if (!job.client) job.client = &clients_.emplace(spec.client);
  ClientJobs& client = *job.client;
  if (!client.jobs.first_waiting()) restart_wait(now, client);
  client.jobs.join(job);
  ++waiting_;
  note_if_idle(now, client);
  return &job;
}

void JobQueue::remove(Nanos now, Job& job) {
  ClientJobs& client = *job.client;
  if (job.held == 0) {
    stop_waiting(now, job);
  } else {
    --client.running;
    // A client's clock starts again when an earlier job of its own ends.
    const Job* waiting = client.jobs.first_waiting();
    if (waiting && job.id < waiting->id) restart_wait(now, client);
  }
  client.jobs.leave(job);
  if (client.jobs.front()) {
    note_if_idle(now, client);
  } else {
    idle_clients_.remove(client);
    clients_.erase(client);
  }

  targets_ -= job.target;
  active_.remove(job);
  Equals& equals = equals_of(job.priority);
  equals.leave(job);
  if (priorities_.size() > 1 && !equals.front()) priorities_.erase(job.priority);
  if (job.stream) {
    streams_.erase(job.id);
  } else if (works_) {
    works_->remove(job);
  }
  jobs_.erase(job);
}

void JobQueue::start_running(Nanos now, Job& job) {
  stop_waiting(now, job);
  equals_of(job.priority).stops_waiting(job);
  ClientJobs& client = *job.client;
  ++client.running;
  client.is_new = false;
  client.idle_since = kNever;
  idle_clients_.remove(client);
}

void JobQueue::wait_again(Nanos now, Job& job) {
  ClientJobs& client = *job.client;
  --client.running;
  ++waiting_;
  if (!client.jobs.first_waiting()) restart_wait(now, client);
  client.jobs.one_waits_again();
  equals_of(job.priority).one_waits_again();
  note_if_idle(now, client);
  if (works_ && !job.stream) works_->refile(job);
  if (job.target == 0) active_.remove(job);
}

void JobQueue::window(Nanos now, std::size_t slots, std::span<Job* const> extra,
                      std::vector<Job*>& jobs) {
  jobs.clear();
  const auto include = [&](Job* job) {
    if (std::exchange(job->place, 0) == Job::kNotShown) jobs.push_back(job);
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
  for (Job* job : extra) include(job);
  choose_beyond_head(slots);
  for (Job* job : chosen_) include(job);
  std::sort(jobs.begin() + in_order, jobs.end(), StandsBefore());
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
