// Where readings wait for the event loop. Any thread may call it, and no call waits for a sensor.
#pragma once

#include <mutex>
#include <set>

#include "os/fd.hpp"
#include "sensors/readings.hpp"

namespace ct::sensors {

class Outbox {
 public:
  // Of each sort. Beyond it a meter's last step grows longer, and other new readings are dropped.
  static constexpr std::size_t kMostPending = 4096;

  // Of `patrol`, in which a meter may give no step.
  static constexpr unsigned kSilentRounds = 7;

  explicit Outbox(os::Fd ready) : ready_(std::move(ready)) {}
  int ready_fd() const { return ready_.get(); }

  // Call it for each meter in turn, before its first step.
  void add_meter(Nanos now);

  // A step that begins within a gap that `patrol` gave becomes part of that gap.
  void post(Step step, std::optional<CpuLoad> load = {});
  void post(const CpuLoad& load);
  // Drops one that no working sensor gives.
  void post(Temperature temperature);
  void warn(std::string warning);

  // Gives a gap to each meter that hangs. It counts its calls and not the time, so that a process
  // that was stopped can still bridge that by its counters.
  void patrol(Nanos now);

  Readings take();

 private:
  struct Progress {
    Nanos end{};
    bool has_steps = false;
    unsigned silent_rounds = 0;
  };

  void append(Step step);
  void ring() const;

  os::Fd ready_;
  std::mutex mutex_;
  Readings pending_;
  std::vector<Progress> meters_;
  std::set<std::string> warned_;
};

}  // namespace ct::sensors
