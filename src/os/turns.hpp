// Taking turns on a processor. A thread that wakes on a busy one may otherwise wait for Linux's
// next tick, which is up to 10 ms away.
#pragma once

#include "os/clock.hpp"

namespace ct::os {

// Lets this thread, and none that it starts, go before those with longer turns. Its share stays the
// same, and it needs no privilege. Linux before 6.12 ignores it.
void ask_for_turns_of(Nanos length);

// For a thread that computes without pause.
class Courtesy {
 public:
  // Lets a waiting thread run. Cheap enough to call all the time.
  void give_way(Nanos now) {
    if (now >= next_) yield(now);
  }

 private:
  void yield(Nanos began);

  Nanos next_{};
};

}  // namespace ct::os
