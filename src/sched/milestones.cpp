#include "sched/milestones.hpp"

#include <algorithm>

#include "sched/tune.hpp"

namespace ct {
namespace {

constexpr std::size_t kMostLongJobs = 12;
constexpr double kMostMilestones = 5;

// Gathers jobs into one demand for each kind.
class Gathering {
 public:
  explicit Gathering(MixProblem& problem) : problem_(problem) {
    problem.demands.clear();
    problem.milestones.clear();
  }

  void add(std::uint32_t kind, std::uint32_t cap, double groups) {
    sums_[kind] = {kind, std::min(sums_[kind].cap + cap, problem_.slots),
                   sums_[kind].groups + groups};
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
         job.span_ms() > TUNE(LONG, 0.1) * makespan_ms;
}

void aim_at_makespan(const Field& field, double makespan_ms, MixProblem& problem) {
  Gathering gathering(problem);
  // Among mixes that end the queue about equally soon, prefer one that ends a job soon.
  const Contender& shortest = field.contenders.front();
  gathering.add(shortest.kind, shortest.cap, shortest.groups);
  gathering.mark(TUNE(SHORTEST, 0.01));
  gathering.mark_all(1 - TUNE(SHORTEST, 0.01));
  add_long_jobs(field, makespan_ms, problem);
}

void aim_at_response(const Field& field, double newcomers, MixProblem& problem) {
  // A kind's unseen jobs count as all of their mean size.
  const auto mean_ms = [&](std::uint32_t k) {
    return field.unseen[k].groups / field.unseen[k].jobs * problem.kinds[k].group_ms;
  };
  std::array<std::uint32_t, kMaxKinds> order{};
  std::size_t lumps = 0;
  auto jobs = static_cast<double>(field.contenders.size());
  for (std::uint32_t k = 0; k < problem.kinds.size(); ++k) {
    if (field.unseen[k].jobs > 0) order[lumps++] = k;
    jobs += field.unseen[k].jobs;
  }
  std::ranges::stable_sort(std::span(order).first(lumps), {}, mean_ms);

  Gathering gathering(problem);
  double gathered = 0;
  double marked = 0;
  auto job = field.contenders.begin();
  for (std::size_t lump = 0;;) {
    if (job != field.contenders.end() && (lump == lumps || job->left_ms <= mean_ms(order[lump]))) {
      gathering.add(job->kind, job->cap, job->groups);
      ++job;
      ++gathered;
    } else {
      const std::uint32_t k = order[lump++];
      gathering.add(k, problem.slots, field.unseen[k].groups);
      gathered += field.unseen[k].jobs;
    }
    if (gathered >= jobs) break;
    // The first job has a milestone of its own, and the others share a few.
    if (marked > 0 && gathered - marked < jobs / kMostMilestones) continue;
    gathering.mark((gathered - marked) / (jobs + newcomers));
    marked = gathered;
  }
  gathering.mark_all(1 - marked / (jobs + newcomers));
}

}  // namespace ct
