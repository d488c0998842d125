// A mutex that is taken in the order of asking. With an ordinary one, a thread that unlocks and
// locks again would keep the others out for good.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <mutex>

namespace ct::fpga {

class FairMutex {
 public:
  void lock() {
    std::unique_lock guard(mutex_);
    const std::uint32_t ticket = tickets_++;
    turn_.wait(guard, [&] { return serving_ == ticket; });
  }

  void unlock() {
    const std::scoped_lock guard(mutex_);
    ++serving_;
    turn_.notify_all();
  }

  // For its holder, and cheap.
  bool is_wanted() const { return tickets_.load(std::memory_order_relaxed) - serving_ > 1; }

 private:
  std::mutex mutex_;
  std::condition_variable turn_;
  std::atomic<std::uint32_t> tickets_ = 0;
  std::uint32_t serving_ = 0;
};

}  // namespace ct::fpga
