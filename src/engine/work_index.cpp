#include "engine/work_index.hpp"

#include <algorithm>

namespace ct {
namespace {

constexpr std::size_t kMostJobsPerWork = 16;
constexpr std::size_t kCappedJobsPerWork = 2;
constexpr std::size_t kDueJobs = 16;

// Appends waiting jobs from the front, until their `worth` adds up to `wanted`.
template <typename Jobs, typename Worth>
void take_first(const Jobs& ordered, std::size_t wanted, Worth worth, std::vector<Job*>& jobs) {
  for (auto job = ordered.begin(); job != ordered.end() && wanted > 0; ++job) {
    if ((*job)->is_active()) continue;
    jobs.push_back(*job);
    wanted -= std::min<std::size_t>(wanted, worth(**job));
  }
}

std::size_t one(const Job& /*job*/) { return 1; }

}  // namespace

bool FewestGroups::operator()(const Job* left, const Job* right) const {
  return std::pair(left->filed_groups, left->id) < std::pair(right->filed_groups, right->id);
}

bool MostGroupsPerReplica::operator()(const Job* left, const Job* right) const {
  return std::pair(right->filed_groups / right->max_replicas, left->id) <
         std::pair(left->filed_groups / left->max_replicas, right->id);
}

bool EarliestDeadline::operator()(const Job* left, const Job* right) const {
  return std::pair(left->deadline, left->id) < std::pair(right->deadline, right->id);
}

WorkIndex::Rank WorkIndex::rank_of(const WorkJobs& work) {
  return {-std::int64_t{work.totals.priority}, work.age};
}

void WorkIndex::add(Job& job) {
  WorkJobs& work = works_[{job.priority, job.work}];
  if (work.totals.jobs++ == 0) {
    work.totals.work = job.work;
    work.totals.priority = job.priority;
    work.age = ++last_age_;
    ranking_.emplace(rank_of(work), &work);
  }
  job.kind = &work;
  file(job);
  work.totals.groups += static_cast<double>(job.groups_left);
  job.due = job.deadline != kNever;
  if (job.due) {
    due_.insert(&job);
    work.totals.groups_due += static_cast<double>(job.groups_left);
  }
}

void WorkIndex::remove(Job& job) {
  WorkJobs& work = *job.kind;
  if (job.due) drop_deadline(job);
  count_done(job, job.groups_left);
  unfile(job);
  if (--work.totals.jobs > 0) return;
  ranking_.erase(rank_of(work));
  works_.erase({job.priority, job.work});
}

void WorkIndex::count_done(const Job& job, std::uint64_t groups) {
  job.kind->totals.groups -= static_cast<double>(groups);
  if (job.due) job.kind->totals.groups_due -= static_cast<double>(groups);
}

void WorkIndex::refile(Job& job) {
  if (job.filed_groups == job.groups_left || job.groups_left == 0) return;
  unfile(job);
  file(job);
}

void WorkIndex::file(Job& job) const {
  job.filed_groups = job.groups_left;
  job.kind->by_size.insert(&job);
  if (job.max_replicas > 0 && job.max_replicas < slots_) job.kind->capped.insert(&job);
}

void WorkIndex::unfile(Job& job) {
  job.kind->by_size.erase(&job);
  if (job.max_replicas > 0) job.kind->capped.erase(&job);
}

void WorkIndex::drop_deadline(Job& job) {
  due_.erase(&job);
  job.due = false;
  job.kind->totals.groups_due -= static_cast<double>(job.groups_left);
}

void WorkIndex::forget_missed_deadlines(Nanos now) {
  while (!due_.empty() && (*due_.begin())->deadline < now) drop_deadline(**due_.begin());
}

void WorkIndex::choose(const Outlook& outlook, std::size_t slots, std::vector<Job*>& jobs) const {
  slots = std::min(slots, kMostJobsPerWork);
  // One job may be able to use them all, but a second shows what comes after it.
  const auto usable = [&](const Job& job) {
    const std::uint64_t cap = job.max_replicas > 0 ? job.max_replicas : slots;
    return std::min({cap, job.groups_left, std::uint64_t{slots}});
  };
  std::size_t works = 0;
  for (const auto& [rank, work] : ranking_) {
    if (works++ == outlook.works) break;
    if (outlook.elastic) {
      take_first(work->by_size, slots + 1, usable, jobs);
      take_first(work->capped, kCappedJobsPerWork, one, jobs);
    } else {
      take_first(work->by_size, slots, one, jobs);
    }
  }
  if (outlook.elastic) take_first(due_, kDueJobs, one, jobs);
}

void WorkIndex::backlog(std::size_t works, std::vector<Backlog>& totals) const {
  for (const auto& [rank, work] : ranking_) {
    if (totals.size() == works) break;
    totals.push_back(work->totals);
  }
}

}  // namespace ct
