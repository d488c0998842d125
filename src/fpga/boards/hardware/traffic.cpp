#include "fpga/boards/hardware/traffic.hpp"

#include <algorithm>
#include <thread>

#include "fpga/contract.hpp"

namespace ct::fpga {
namespace {

// The interrupt is a pulse of one cycle, so one that is missed must cost only a delay.
constexpr Nanos kLongestListen = std::chrono::milliseconds(10);
constexpr Nanos kPollingPeriod = std::chrono::microseconds(100);

Result<void> check_offset(const AddressRange& range, std::uint32_t offset) {
  if (offset % 4 == 0 && offset < range.bytes) return {};
  return fail(COTENANT_INVALID, "{} has no word at offset {:#x}; it has {:#x} bytes", range.name,
              offset, range.bytes);
}

}  // namespace

Result<void> Traffic::enter() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return !paused_; });
  if (lost_) return fail(*lost_);
  ++under_way_;
  return {};
}

void Traffic::leave() {
  const std::lock_guard lock(mutex_);
  if (--under_way_ == 0 && paused_) changed_.notify_all();
}

void Traffic::pause() {
  std::unique_lock lock(mutex_);
  paused_ = true;
  changed_.wait(lock, [&] { return under_way_ == 0; });
}

void Traffic::resume() {
  const std::lock_guard lock(mutex_);
  paused_ = false;
  changed_.notify_all();
}

tl::unexpected<Error> Traffic::lose(std::string_view reason) {
  const std::lock_guard lock(mutex_);
  if (!lost_) lost_ = Error{COTENANT_DEVICE_LOST, std::string(reason)};
  return fail(*lost_);
}

Result<void> Traffic::check() {
  const std::lock_guard lock(mutex_);
  if (lost_) return fail(*lost_);
  return {};
}

Result<std::uint32_t> CheckedWindow::read(std::uint32_t offset) {
  CT_TRY(check_offset(range_, offset));
  return traffic_.run([&] { return window_->read(offset); });
}

Result<void> CheckedWindow::write(std::uint32_t offset, std::uint32_t value) {
  CT_TRY(check_offset(range_, offset));
  return traffic_.run([&] { return window_->write(offset, value); });
}

Result<std::uint32_t> BoardRegisters::read(std::uint32_t offset) {
  // A card that has left the bus would otherwise seem to have every slot ready.
  if (offset == control::kReady || offset == control::kSlotCount)
    return read_answering(window_, offset, range_);
  return window_.read(offset);
}

Result<void> BoardRegisters::write(std::uint32_t offset, std::uint32_t value) {
  return window_.write(offset, value);
}

std::uint64_t BoardRegisters::interrupts() {
  const std::lock_guard lock(mutex_);
  return count_;
}

void BoardRegisters::await_interrupt(std::uint64_t seen, Nanos timeout) {
  timeout = std::clamp(timeout, Nanos(0), kLongestListen);
  std::unique_lock lock(mutex_);
  if (count_ != seen) return;
  if (listening_) {
    counted_.wait_for(lock, timeout, [&] { return count_ != seen; });
    return;
  }
  listening_ = true;
  lock.unlock();
  if (!await_ || !await_(timeout)) std::this_thread::sleep_for(std::min(timeout, kPollingPeriod));
  lock.lock();
  listening_ = false;
  ++count_;
  counted_.notify_all();
}

Result<void> BoardDma::send(std::uint32_t offset, std::span<const std::uint32_t> words) {
  return transfer(offset, words.size(), [&](std::size_t first, std::size_t count) {
    return mover_->send(range_.address + offset, words.subspan(first, count));
  });
}

Result<void> BoardDma::receive(std::uint32_t offset, std::span<std::uint32_t> words) {
  return transfer(offset, words.size(), [&](std::size_t first, std::size_t count) {
    return mover_->receive(range_.address + offset, words.subspan(first, count));
  });
}

// The shuffler heeds only a transfer's first address, and then counts words. So every piece begins
// at that address, and none leaves the window.
Result<void> BoardDma::transfer(std::uint32_t offset, std::size_t words, const MovePiece& move) {
  CT_TRY(check_offset(range_, offset));
  const std::lock_guard lock(mutex_);
  const auto room = static_cast<std::size_t>((range_.bytes - offset) / 4);
  const std::size_t most = std::min(mover_->most_words(), room);
  return traffic_.run([&]() -> Result<void> {
    for (std::size_t first = 0; first < words; first += most) {
      const Result<void> moved = move(first, std::min(most, words - first));
      // It would take the next tenant's words for the rest of this transfer.
      if (!moved) return traffic_.lose("a transfer was left unfinished: " + moved.error().message);
    }
    return {};
  });
}

}  // namespace ct::fpga
