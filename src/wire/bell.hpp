// Waking another process. Both kinds live in shared memory and start as zeros. Ringing costs a
// system call only when the other side may be asleep. Publish with a sequentially consistent store
// before ringing, or the news and the sleeper can miss each other.
#pragma once

#include <atomic>
#include <cstdint>

#include "os/clock.hpp"

namespace ct::wire {

inline constexpr std::size_t kCacheLine = 64;

// For threads that sleep on a futex: arm, look for news, and sleep only if there is none.
class alignas(kCacheLine) Bell {
 public:
  std::uint32_t arm() { return word_.fetch_or(kArmed) | kArmed; }

  // Returns at once if it has rung since `arm`, and may return early.
  void sleep(std::uint32_t armed, Nanos timeout = Nanos::max());

  // Wakes every sleeper. Never blocks.
  void ring() {
    std::uint32_t word = word_.load();
    // Adding one clears the flag and changes the count above it.
    if ((word & kArmed) != 0 && word_.compare_exchange_strong(word, word + 1)) wake();
  }

 private:
  static constexpr std::uint32_t kArmed = 1;
  void wake();
  std::atomic<std::uint32_t> word_;
};

// For the daemon, which waits in epoll. It watches the eventfd for edges and never reads it, since
// whoever shares an eventfd can make reads block.
class alignas(kCacheLine) Doorbell {
 public:
  // Safe in a signal handler.
  void ring(int event_fd);

  // Call before looking for news.
  void answer() { rung_.store(0); }

 private:
  std::atomic<std::uint32_t> rung_;
};

inline void relax_cpu() {
#if defined(__x86_64__) || defined(__i386__)
  __builtin_ia32_pause();
#elif defined(__aarch64__) || defined(__arm__)
  asm volatile("yield");
#endif
}

inline void prefetch_to_write(const void* address) {
#if defined(__x86_64__)
  // The builtin asks only to read, unless the whole program is built for a newer processor.
  asm volatile("prefetchw (%0)" : : "r"(address));
#else
  __builtin_prefetch(address, 1);
#endif
}

// Polls for about as long as sleeping and being woken would take. Only for a thread whose core the
// peer does not need.
template <typename Condition>
bool spin_until(const Condition& condition) {
  constexpr Nanos limit = std::chrono::microseconds(50);
  Nanos deadline{};
  while (true) {
    for (int polls = 0; polls < 32; ++polls) {
      if (condition()) return true;
      relax_cpu();
    }
    const Nanos time = os::now();
    if (deadline == Nanos{}) deadline = time + limit;
    if (time >= deadline) return false;
  }
}

}  // namespace ct::wire
