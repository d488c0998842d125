// A GPU's energy, from the counter in NVIDIA's management library.
#pragma once

#include <optional>

#include "core/ids.hpp"
#include "core/result.hpp"
#include "os/library.hpp"

namespace ct::bench {

// The counter moves in steps, some 100 ms apart. Only at a step is its value that of a known time.
struct Step {
  Nanos time{};
  double joules = 0;
};

class EnergyCounter {
 public:
  // Of the only GPU, or of the one that CUDA_VISIBLE_DEVICES names by its UUID.
  static Result<EnergyCounter> open();

  // The first step after `time`. It sleeps until then, since a read takes the driver milliseconds.
  Result<Step> step_after(Nanos time) const;

 private:
  explicit EnergyCounter(os::Library library) : library_(std::move(library)) {}

  Result<double> joules() const;

  os::Library library_;
  void* device_ = nullptr;
  int (*read_)(void*, unsigned long long*) = nullptr;
};

// Says on stderr why there is none.
std::optional<EnergyCounter> open_counter_or_warn();

// The energy of one run, on a card that idles before and after it. The counter is not read
// meanwhile.
class EnergyWindow {
 public:
  // Waits for a step. Without a counter, there is no wait and no energy.
  static Result<EnergyWindow> open(const EnergyCounter* counter);

  // When the run must start: a few milliseconds after `open` returns.
  Nanos start() const { return start_; }

  // Counts whole steps around the run, and takes off the idle power for the time outside it.
  Result<std::optional<double>> close(Nanos end) const;

 private:
  const EnergyCounter* counter_ = nullptr;
  Step first_;
  Nanos start_{};
};

}  // namespace ct::bench
