#include "client/copier.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <csignal>
#include <cstring>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

#include "os/turns.hpp"

namespace ct::client {
namespace {

constexpr std::size_t kBlockBytes = std::size_t{256} << 10U;
constexpr std::size_t kLeastSharedBytes = 4 * kBlockBytes;  // waking a helper must be worth it
constexpr unsigned kMostHelpers = 7;                        // then memory is the limit

}  // namespace

struct Copier::Stretch {
  void copy() const { copy_alone(to, from, bytes); }

  Stretch take_block() {
    const Stretch block{to, from, std::min(bytes, kBlockBytes)};
    *this = {to + block.bytes, from != nullptr ? from + block.bytes : nullptr, bytes - block.bytes};
    return block;
  }

  std::byte* to = nullptr;
  const std::byte* from = nullptr;
  std::size_t bytes = 0;
};

// The caller copies too, and waits only for blocks that are begun: on busy cores, a helper may not
// get to run at all.
struct Copier::Crew {
  explicit Crew(unsigned helpers) {
    // The program's signals are for its own threads. A fault still reaches its handler.
    sigset_t all;
    sigset_t before;
    ::sigfillset(&all);
    for (const int fault : {SIGSEGV, SIGBUS}) ::sigdelset(&all, fault);
    ::pthread_sigmask(SIG_BLOCK, &all, &before);
    try {
      while (threads.size() < helpers) threads.emplace_back([this] { help(); });
    } catch (const std::system_error&) {
      // Fewer will do.
    }
    ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  }

  ~Crew() {
    {
      const std::lock_guard lock(mutex);
      is_dismissed = true;
    }
    has_work.notify_all();
    for (std::thread& thread : threads) thread.join();
  }

  void copy(Stretch whole) {
    std::unique_lock lock(mutex);
    rest = whole;
    has_work.notify_all();
    copy_blocks(lock);
    has_ended.wait(lock, [&] { return begun == 0; });
  }

  void help() {
    os::ask_for_turns_of(std::chrono::microseconds(500));
    std::unique_lock lock(mutex);
    while (!is_dismissed) {
      copy_blocks(lock);
      has_work.wait(lock, [&] { return rest.bytes != 0 || is_dismissed; });
    }
  }

  void copy_blocks(std::unique_lock<std::mutex>& lock) {
    while (rest.bytes != 0) {
      const Stretch block = rest.take_block();
      ++begun;
      lock.unlock();
      block.copy();
      lock.lock();
      if (--begun == 0 && rest.bytes == 0) has_ended.notify_one();
    }
  }

  std::mutex mutex;
  std::condition_variable has_work;
  std::condition_variable has_ended;
  Stretch rest;
  unsigned begun = 0;
  bool is_dismissed = false;
  std::vector<std::thread> threads;
};

Copier::Copier(unsigned helpers) : helpers_(helpers) {}

Copier::~Copier() {
  // The child of a fork would wait for ever on threads that it does not have.
  if (crew_ != nullptr && home_ != ::getpid()) std::ignore = crew_.release();
}

unsigned Copier::usual_helpers() {
  cpu_set_t allowed;
  if (::sched_getaffinity(0, sizeof allowed, &allowed) != 0) return kMostHelpers;  // over 1,024
  return std::min<unsigned>(std::max(CPU_COUNT(&allowed) / 2, 1) - 1, kMostHelpers);
}

void Copier::copy_alone(std::byte* to, const std::byte* from, std::size_t bytes) {
  if (bytes == 0) return;
  from != nullptr ? std::memcpy(to, from, bytes) : std::memset(to, 0, bytes);
}

void Copier::copy(std::byte* to, const std::byte* from, std::size_t bytes) {
  const Stretch whole{to, from, bytes};
  if (helpers_ == 0 || bytes < kLeastSharedBytes) return whole.copy();
  if (crew_ == nullptr) {
    home_ = ::getpid();
    crew_ = std::make_unique<Crew>(helpers_);
  }
  home_ == ::getpid() ? crew_->copy(whole) : whole.copy();
}

}  // namespace ct::client
