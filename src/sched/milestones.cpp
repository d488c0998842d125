#include "sched/milestones.hpp"

#include <algorithm>
#include <tuple>

namespace ct {
namespace {

constexpr double kShortestWeight = 0.01;
constexpr double kLongShare = 0.1;  // of the makespan
constexpr std::size_t kMostLongJobs = 12;
constexpr double kMostMilestones = 5;

// Gathers jobs into one demand for each kind.
class Gathering {
 public:
  explicit Gathering(MixProblem& problem) : problem_(problem) {
    problem.demands.clear();
    problem.milestones.clear();
  }

  void add(const Demand& demand) {
    Demand& sum = sums_[demand.kind];
    sum = {demand.kind, std::min(sum.cap + demand.cap, problem_.slots), sum.groups + demand.groups};
  }

  void mark(double weight) {
    Milestone milestone{weight, problem_.demands.size()};
    for (std::size_t k = 0; k < problem_.kinds.size(); ++k) {
      if (sums_[k].cap > 0) problem_.demands.push_back(sums_[k]);
    }
    milestone.count = problem_.demands.size() - milestone.first;
    problem_.milestones.push_back(milestone);
  }

  void mark_all(double weight) {
    for (std::uint32_t k = 0; k < problem_.kinds.size(); ++k) {
      sums_[k] = {k, problem_.slots, problem_.kinds[k].groups};
    }
    mark(weight);
  }

 private:
  MixProblem& problem_;
  std::array<Demand, kMaxKinds> sums_{};
};

// The N longest jobs of a kind can use only so many slots together, for each N.
void add_long_jobs(const Field& field, double makespan_ms, MixProblem& problem) {
  std::array<const Contender*, kMostLongJobs> longest{};
  std::size_t count = 0;
  for (auto job = field.contenders.rbegin(); job != field.contenders.rend(); ++job) {
    if (is_long_and_narrow(*job, makespan_ms, problem) && count < longest.size())
      longest[count++] = &*job;
  }
  const auto found = std::span(longest).first(count);
  std::ranges::stable_sort(found, std::greater(), &Contender::span_ms);
  std::array<Demand, kMaxKinds> sums{};
  for (const Contender* job : found) {
    Demand& sum = sums[job->kind];
    sum = {job->kind, sum.cap + job->cap, sum.groups + job->groups};
    if (sum.cap >= std::min(problem.slots, problem.kinds[job->kind].ceiling)) continue;
    problem.demands.push_back(sum);
    ++problem.milestones.back().count;
  }
}

}  // namespace

bool is_long_and_narrow(const Contender& job, double makespan_ms, const MixProblem& problem) {
  return job.cap < std::min(problem.slots, problem.kinds[job.kind].ceiling) &&
         job.span_ms() > kLongShare * makespan_ms;
}

void aim_at_makespan(const Field& field, double makespan_ms, MixProblem& problem) {
  Gathering gathering(problem);
  // Among mixes that end the queue about equally soon, prefer one that ends a job soon.
  const Contender& shortest = field.contenders.front();
  gathering.add({shortest.kind, shortest.cap, shortest.groups});
  gathering.mark(kShortestWeight);
  gathering.mark_all(1 - kShortestWeight);
  add_long_jobs(field, makespan_ms, problem);
}

void aim_at_response(const Field& field, double newcomers, MixProblem& problem) {
  struct Lot {
    double least_ms = 0;  // of each job, with the device to itself
    double jobs = 0;
    Demand demand;
  };
  std::vector<Lot> lots;
  lots.reserve(field.contenders.size() + problem.kinds.size());
  const auto add = [&](double jobs, const Demand& demand) {
    const Kind& kind = problem.kinds[demand.kind];
    const double speed_up = std::min<double>(demand.cap, kind.speed_up);
    lots.push_back({demand.groups / jobs * kind.group_ms / speed_up, jobs, demand});
  };
  auto jobs = static_cast<double>(field.contenders.size());
  for (const Contender& job : field.contenders) add(1, {job.kind, job.cap, job.groups});
  // A kind's unseen jobs count as all of their mean size.
  for (std::uint32_t k = 0; k < problem.kinds.size(); ++k) {
    const Unseen& unseen = field.unseen[k];
    if (unseen.jobs > 0) add(unseen.jobs, {k, problem.slots, unseen.groups});
    jobs += unseen.jobs;
  }
  std::ranges::sort(lots, {}, [](const Lot& lot) {
    return std::tuple(lot.least_ms, lot.demand.kind, lot.demand.cap, lot.jobs);
  });

  Gathering gathering(problem);
  double gathered = 0;
  double marked = 0;
  for (const Lot& lot : std::span(lots).first(lots.size() - 1)) {
    gathering.add(lot.demand);
    gathered += lot.jobs;
    // The first job has a milestone of its own, and the others share a few.
    if (marked > 0 && gathered - marked < jobs / kMostMilestones) continue;
    gathering.mark((gathered - marked) / (jobs + newcomers));
    marked = gathered;
  }
  gathering.mark_all(1 - marked / (jobs + newcomers));
}

}  // namespace ct
