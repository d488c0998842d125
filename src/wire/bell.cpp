#include "wire/bell.hpp"

#include <linux/futex.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <climits>

#include "os/clock.hpp"

namespace ct::wire {

void Bell::sleep(std::uint32_t armed, Nanos timeout) {
  const timespec limit = os::to_timespec(timeout);
  ::syscall(SYS_futex, &word_, FUTEX_WAIT, armed, timeout == Nanos::max() ? nullptr : &limit);
}

void Bell::wake() { ::syscall(SYS_futex, &word_, FUTEX_WAKE, INT_MAX); }

void Doorbell::ring(int event_fd) {
  if (rung_.load() == 0 && rung_.exchange(1) == 0) ::eventfd_write(event_fd, 1);
}

}  // namespace ct::wire
