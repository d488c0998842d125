// The load of the machine's processors.
#pragma once

#include <atomic>

#include "os/cpu_load.hpp"
#include "sensors/crew.hpp"

namespace ct::sensors {

class LoadCounter {
 public:
  // Since it was made, or last asked. Empty if the system has counted no time.
  std::optional<CpuLoad> take(Nanos begin, Nanos end);

 private:
  std::optional<os::CpuTicks> last_ = os::read_cpu_ticks();
};

// Reads the load while it is wanted, and otherwise sleeps.
class LoadWatch {
 public:
  explicit LoadWatch(os::Fd bell) : bell_(std::move(bell)) {}

  // Makes a system call only to wake the thread.
  void want(bool on);

  void run(Station& station);

 private:
  bool is_wanted() { return was_on_.exchange(false) || on_; }

  os::Fd bell_;
  std::atomic<bool> on_ = false;
  std::atomic<bool> was_on_ = false;  // in this step, since jobs can be far shorter than one
  std::atomic<bool> parked_ = false;
};

}  // namespace ct::sensors
