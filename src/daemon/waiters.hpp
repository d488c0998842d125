// Clients that wait for jobs to end.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/id_ranges.hpp"
#include "core/job.hpp"

namespace ct::daemon {

// It counts as they end, since the first may have left the history before the last has run.
struct Waiter {
  static constexpr std::uint64_t kMostShown = 20;

  void count(JobState state, const std::function<std::string()>& describe) {
    if (state == JobState::done) {
      ++done;
    } else if (not_done++ < kMostShown) {
      shown += (shown.empty() ? "" : ",") + describe();
    }
    if (done + not_done < jobs) return;
    reply(fmt::format(R"({{"done":{},"not_done":{},"jobs":[{}]}})", done, not_done, shown));
  }

  IdRanges ids;
  std::function<void(const std::string&)> reply;
  std::uint64_t jobs = ids.size();
  std::uint64_t done = 0;
  std::uint64_t not_done = 0;
  std::string shown;  // the first that are not done, as JSON
};

class Waiters {
 public:
  // It is forgotten once its owner lets go.
  void add(const std::shared_ptr<Waiter>& waiter) {
    std::erase_if(waiters_, [](const auto& known) { return known.expired(); });
    waiters_.push_back(waiter);
  }

  void ended(JobId id, JobState state, const std::function<std::string()>& describe) {
    for (const std::weak_ptr<Waiter>& known : waiters_) {
      if (const auto waiter = known.lock(); waiter && waiter->ids.contains(id))
        waiter->count(state, describe);
    }
  }

 private:
  std::vector<std::weak_ptr<Waiter>> waiters_;
};

}  // namespace ct::daemon
