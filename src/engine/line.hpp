// Jobs by arrival, running or not, with the first of those that wait at hand.
#pragma once

#include "engine/job.hpp"

namespace ct {

template <Link<Job> Job::*kLink>
class Line {
  using Jobs = Chain<Job, kLink>;

 public:
  Job* front() const { return jobs_.front(); }
  static Job* next(const Job& job) { return Jobs::next(job); }

  Job* first_waiting() const { return first_waiting_; }
  static Job* next_waiting(const Job& job) { return waiting_from(next(job)); }

  // A job joins waiting.
  void join(Job& job) {
    jobs_.push_back(job);
    if (!first_waiting_) first_waiting_ = &job;
  }

  void leave(Job& job) {
    stops_waiting(job);
    jobs_.remove(job);
  }

  void stops_waiting(const Job& job) {
    if (first_waiting_ == &job) first_waiting_ = next_waiting(job);
  }

  // After a job has lost its last slot.
  void one_waits_again() { first_waiting_ = waiting_from(front()); }

 private:
  static Job* waiting_from(Job* job) {
    while (job && job->held > 0) job = next(*job);
    return job;
  }

  Jobs jobs_;
  Job* first_waiting_ = nullptr;
};

}  // namespace ct
