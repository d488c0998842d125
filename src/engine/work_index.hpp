// A queue's jobs by kind of work, size and deadline, for the policies that look past its head.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "engine/job.hpp"

namespace ct {

struct FewestGroups {
  bool operator()(const Job* left, const Job* right) const;
};
struct MostGroupsPerReplica {
  bool operator()(const Job* left, const Job* right) const;
};
struct EarliestDeadline {
  bool operator()(const Job* left, const Job* right) const;
};

struct WorkJobs {
  Backlog totals;
  std::uint64_t age = 0;
  std::set<Job*, FewestGroups> by_size;
  std::set<Job*, MostGroupsPerReplica> capped;
};

class WorkIndex {
 public:
  explicit WorkIndex(std::uint32_t slots) : slots_(slots) {}

  void add(Job& job);
  void remove(Job& job);

  // After the job's `groups_left` has fallen by `groups`.
  static void count_done(const Job& job, std::uint64_t groups);
  // Moves a job to where the groups that it has left belong.
  void refile(Job& job);
  void forget_missed_deadlines(Nanos now);

  // Appends the waiting jobs that `outlook` asks for, to fill `slots`. Some may come twice.
  void choose(const Outlook& outlook, std::size_t slots, std::vector<Job*>& jobs) const;
  void backlog(std::size_t works, std::vector<Backlog>& totals) const;

 private:
  using Rank = std::pair<std::int64_t, std::uint64_t>;  // by priority, then age

  static Rank rank_of(const WorkJobs& work);
  void file(Job& job) const;
  static void unfile(Job& job);
  void drop_deadline(Job& job);

  std::uint32_t slots_;
  std::map<std::pair<std::int32_t, WorkKey>, WorkJobs> works_;
  std::map<Rank, const WorkJobs*> ranking_;
  std::set<Job*, EarliestDeadline> due_;
  std::uint64_t last_age_ = 0;
};

}  // namespace ct
