#include "os/turns.hpp"

#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace ct::os {

void ask_for_turns_of(Nanos length) {
  // Linux's struct sched_attr, which glibc has declared only since 2.41.
  struct {
    std::uint32_t size, policy;
    std::uint64_t flags;
    std::int32_t nice;
    std::uint32_t priority;
    std::uint64_t runtime, deadline, period;
  } attributes{};
  constexpr std::uint64_t kResetOnFork = 1;
  // An operator's choice of another policy or a higher priority stands, and is still inherited.
  if (::syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0 ||
      attributes.policy != SCHED_OTHER || attributes.nice < 0) {
    return;
  }
  attributes.flags = kResetOnFork;
  attributes.runtime = length.count();
  ::syscall(SYS_sched_setattr, 0, &attributes, 0);
}

void Courtesy::yield(Nanos began) {
  constexpr Nanos kGap = std::chrono::microseconds(300);
  constexpr Nanos kGreedy = std::chrono::milliseconds(1);
  ::sched_yield();
  const Nanos back = now();
  // A yield can forfeit the rest of a turn, so beside a busy program it must be rare.
  next_ = back + (back - began > kGreedy ? 10 * (back - began) : kGap);
}

}  // namespace ct::os
