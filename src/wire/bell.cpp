#include "wire/bell.hpp"

#include <linux/futex.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <climits>

#include "os/clock.hpp"

namespace ct::wire {

// An atomic that took a lock would take it in one process only.
static_assert(std::atomic<std::uint32_t>::is_always_lock_free &&
              std::atomic<std::uint64_t>::is_always_lock_free);

void Bell::sleep(std::uint32_t armed, Nanos timeout) {
  // This call takes two longs, even on a 32-bit system whose timespec has grown.
  const timespec parts = os::to_timespec(timeout);
  const struct {
    long seconds, nanoseconds;
  } limit{static_cast<long>(std::min<std::time_t>(parts.tv_sec, LONG_MAX)), parts.tv_nsec};
  ::syscall(SYS_futex, &word_, FUTEX_WAIT, armed, timeout == Nanos::max() ? nullptr : &limit);
}

void Bell::wake() { ::syscall(SYS_futex, &word_, FUTEX_WAKE, INT_MAX); }

void Doorbell::ring(int event_fd) {
  if (rung_.load() == 0 && rung_.exchange(1) == 0) ::eventfd_write(event_fd, 1);
}

}  // namespace ct::wire
