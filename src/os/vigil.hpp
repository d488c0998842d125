// Keeps a core awake between short jobs. Waking one that has gone idle can take longer than all
// else that such a job needs, above all in a virtual machine.
#pragma once

#include <sched.h>

#include <utility>

#include "os/clock.hpp"

namespace ct::os {

class Vigil {
 public:
  // After work that began then. Returns whether news came in time; if not, the caller sleeps.
  template <typename Condition>
  bool keep(Nanos work_began, const Condition& has_news) {
    Nanos time = now();
    if (time < next_ || time - work_began > kLength) return false;
    for (const Nanos until = time + kLength; time < until;) {
      if (has_news()) return true;
      // Whoever is to bring the news may need this core.
      ::sched_yield();
      const Nanos before = std::exchange(time, now());
      // Beside a busy program, a yield forfeits the turn that a sleeper would get on waking.
      if (time - before > kGreedy) next_ = time + kAbstinence * (time - before);
    }
    return false;
  }

 private:
  static constexpr Nanos kLength = std::chrono::microseconds(200);
  static constexpr Nanos kGreedy = std::chrono::milliseconds(1);
  static constexpr int kAbstinence = 20;

  Nanos next_{};
};

}  // namespace ct::os
