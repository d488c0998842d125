// Finds the jobs that must run now if they are to meet their deadlines.
#pragma once

#include <vector>

#include "sched/policy.hpp"

namespace ct {

class Deadlines {
 public:
  // `jobs` index the view, and have one priority. Moves the urgent ones to the front, the earliest
  // deadline first, and returns how many they are. A job that could not make it even so is not
  // urgent. Brings `review_at` forward to when another may become so.
  std::size_t put_urgent_first(const DeviceView& view, const Predictor& predictor,
                               std::span<std::size_t> jobs, Nanos& review_at);

 private:
  std::vector<std::size_t> due_;  // a member only to keep its memory
};

}  // namespace ct
