// Shares a Circuit between threads. It has none of its own: callers turn the clock, so that time
// passes only while somebody waits for something.
//
// A caller first runs a few cycles itself, which is enough for a register. Of those that must wait
// longer, the oldest runs the clock for all and the rest sleep. It gives way to any new caller.
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "fpga/sim/circuit.hpp"
#include "fpga/sim/fair_mutex.hpp"
#include "fpga/sim/pace.hpp"

namespace ct::fpga {

class Clockwork {
 public:
  static constexpr std::uint64_t kForever = std::uint64_t{1} << 62U;

  // `pace_hz` is as in SimulationSettings.
  Clockwork(std::unique_ptr<Circuit> circuit, double pace_hz);

  // No time passes.
  template <typename Change>
  auto with_circuit(const Change& change) {
    const std::scoped_lock turn(turn_);
    return change(*circuit_);
  }

  // Returns once `is_over` holds, or `most_cycles` have passed. Any thread may call `is_over`.
  using Condition = std::function<bool(const Circuit&)>;
  void run(const std::function<void(Circuit&)>& begin, const Condition& is_over,
           std::uint64_t most_cycles);

  std::uint64_t cycles() const { return cycles_; }
  std::uint64_t interrupts() const { return interrupts_; }

 private:
  struct Waiter {
    const Condition& is_over;
    std::uint64_t deadline = 0;
    // These change under both the turn and `sleep_`.
    bool is_released = false;
    bool leads = false;
    std::condition_variable wake;
  };

  // All of these but `sleep_until_needed` need the turn.
  void run_slice(std::uint64_t most_cycles, bool gives_way);
  void release_those_served();
  void lead(const Waiter& self, std::unique_lock<FairMutex>& turn);
  void end_turn(std::unique_lock<FairMutex>& turn);
  bool sleep_until_needed(Waiter& self);

  FairMutex turn_;
  std::unique_ptr<Circuit> circuit_;
  std::vector<Waiter*> waiters_;  // the oldest first
  std::optional<Pace> pace_;
  std::uint64_t slice_cycles_ = 4096;
  Nanos last_slice_end_{};

  std::mutex sleep_;
  std::atomic<std::uint64_t> cycles_ = 0;
  std::atomic<std::uint64_t> interrupts_ = 0;
};

}  // namespace ct::fpga
