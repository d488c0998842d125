// The groups of a job that have not been reported done.
#pragma once

#include <algorithm>
#include <vector>

#include "core/job.hpp"

namespace ct::daemon {

// Chunks are claimed in order and end nearly so, which keeps the ranges as few as are in flight.
class GroupSet {
 public:
  GroupSet() = default;
  explicit GroupSet(std::uint64_t groups) : count_(groups) {
    if (groups != 0) ranges_.push_back({0, groups});
  }

  std::uint64_t count() const { return count_; }

  // The lowest run of them.
  GroupRange front() const { return ranges_.empty() ? GroupRange{} : ranges_.front(); }

  // False, changing nothing, unless all of `done` is in the set.
  [[nodiscard]] bool remove(GroupRange done) {
    const auto holder = std::find_if(ranges_.begin(), ranges_.end(), [&](const GroupRange& range) {
      return done.first < range.end();
    });
    if (holder == ranges_.end() || done.first < holder->first || done.count == 0 ||
        done.count > holder->end() - done.first) {
      return false;
    }
    count_ -= done.count;
    const GroupRange before{holder->first, done.first - holder->first};
    *holder = {done.end(), holder->end() - done.end()};
    const auto after = holder->count == 0 ? ranges_.erase(holder) : holder;
    if (before.count != 0) ranges_.insert(after, before);
    return true;
  }

 private:
  std::uint64_t count_ = 0;
  std::vector<GroupRange> ranges_;  // ascending
};

}  // namespace ct::daemon
