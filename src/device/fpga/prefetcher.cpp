#include "device/fpga/prefetcher.hpp"

namespace ct::fpga {

void Prefetcher::hint(std::shared_ptr<Program> program, SlotIndex slot, bool may_load) {
  const std::lock_guard lock(mutex_);
  std::erase_if(hints_, [&](const Hint& older) { return older.slot == slot; });
  hints_.push_back({std::move(program), slot, may_load, residency_.state(slot).claims});
  if (!thread_.joinable())
    thread_ = std::jthread([this](const std::stop_token& stop) { follow_hints(stop); });
  hinted_.notify_one();
}

void Prefetcher::follow_hints(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    std::unique_lock lock(mutex_);
    if (!hinted_.wait(lock, stop, [&] { return !hints_.empty(); })) return;
    const Hint next = std::move(hints_.front());
    hints_.pop_front();
    lock.unlock();
    if (next.program->staged_for(next.slot) && next.may_load)
      residency_.load_if_unclaimed(next.slot, next.program, next.claims);
  }
}

}  // namespace ct::fpga
