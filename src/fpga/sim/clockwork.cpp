#include "fpga/sim/clockwork.hpp"

#include <algorithm>
#include <thread>

#include "os/clock.hpp"

namespace ct::fpga {
namespace {

// More than any access to one register takes.
constexpr std::uint64_t kOwnCycles = 32;

}  // namespace

Clockwork::Clockwork(std::unique_ptr<Circuit> circuit, double pace_hz)
    : circuit_(std::move(circuit)) {
  if (pace_hz == 0) return;
  pace_.emplace(pace_hz);
  slice_cycles_ = std::min(slice_cycles_, pace_->cycles_in_a_grain());
}

void Clockwork::run(const std::function<void(Circuit&)>& begin, const Condition& is_over,
                    std::uint64_t most_cycles) {
  std::unique_lock turn(turn_);
  if (pace_ && waiters_.empty()) pace_->rested(last_slice_end_, os::now());
  if (begin) begin(*circuit_);
  Waiter self{is_over, circuit_->cycles() + std::min(most_cycles, kForever)};
  waiters_.push_back(&self);
  release_those_served();

  const std::uint64_t own_end = circuit_->cycles() + kOwnCycles;
  while (!self.is_released && circuit_->cycles() < own_end)
    run_slice(own_end - circuit_->cycles(), false);

  if (!self.is_released && !self.leads) {
    turn.unlock();
    if (!sleep_until_needed(self)) return;
    turn.lock();
  }
  lead(self, turn);
  end_turn(turn);
}

void Clockwork::lead(const Waiter& self, std::unique_lock<FairMutex>& turn) {
  while (!self.is_released) {
    run_slice(slice_cycles_, true);
    if (self.is_released) return;
    end_turn(turn);
    turn.lock();
  }
}

void Clockwork::run_slice(std::uint64_t most_cycles, bool gives_way) {
  const std::uint64_t begin = circuit_->cycles();
  std::uint64_t end = begin + most_cycles;
  for (const Waiter* waiter : waiters_) end = std::min(end, waiter->deadline);
  while (!circuit_->tick() && circuit_->cycles() < end && !(gives_way && turn_.is_wanted())) {
  }
  cycles_ = circuit_->cycles();
  interrupts_ = circuit_->interrupts();
  if (pace_) {
    last_slice_end_ = os::now();
    pace_->ran(circuit_->cycles() - begin, last_slice_end_);
  }
  release_those_served();
}

// A waiter may be gone as soon as `sleep_` is unlocked.
void Clockwork::release_those_served() {
  const std::scoped_lock guard(sleep_);
  std::erase_if(waiters_, [&](Waiter* waiter) {
    waiter->is_released = circuit_->cycles() >= waiter->deadline || waiter->is_over(*circuit_);
    if (waiter->is_released) waiter->wake.notify_one();
    return waiter->is_released;
  });
  if (!waiters_.empty() && !std::exchange(waiters_.front()->leads, true))
    waiters_.front()->wake.notify_one();
}

void Clockwork::end_turn(std::unique_lock<FairMutex>& turn) {
  const Nanos sleep = pace_ ? pace_->sleep_at(os::now()) : Nanos{};
  turn.unlock();
  if (sleep > Nanos{}) std::this_thread::sleep_for(sleep);
}

// True if it is to lead.
bool Clockwork::sleep_until_needed(Waiter& self) {
  std::unique_lock guard(sleep_);
  self.wake.wait(guard, [&] { return self.is_released || self.leads; });
  return !self.is_released;
}

}  // namespace ct::fpga
