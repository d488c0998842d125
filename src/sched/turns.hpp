// Keeps every client progressing, whatever mix would be best.
#pragma once

#include <span>
#include <vector>

#include "sched/policy.hpp"

namespace ct {

// A client that has just arrived, or has held no slot for a while, is owed a brief turn on one.
// Turns take at most a quarter of the slots, and from 1 to 16.
class Turns {
 public:
  // Of the view's jobs in [first, end), those whose turn it is, the earliest turn first. Valid
  // until the next call. Brings `review_at` forward to when the answer will change.
  std::span<const std::size_t> update(const DeviceView& view, std::size_t first, std::size_t end,
                                      Nanos& review_at);

 private:
  struct Turn {
    JobId job{};
    ClientId client{};
    Nanos until{};
  };

  std::vector<Turn> turns_;
  std::vector<std::size_t> jobs_;
  std::vector<std::size_t> owed_;
};

}  // namespace ct
