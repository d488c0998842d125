// The leased path: small calls that go from a client straight to its own CPU worker.
//
// A call is answered in the entry that carried it, so a round trip moves one cache line each way.
// Calls wait in the lane while the client has no lease, and survive a change of worker.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "wire/bell.hpp"
#include "wire/call.hpp"

namespace ct::wire {

// The client turns `ended` into `queued`, and may turn that into `withdrawn`. The worker turns
// those into `running` and `skipping`, and then into `ended`.
enum class CallState : std::uint32_t { ended, queued, running, withdrawn, skipping };

struct alignas(kCacheLine) Call {
  std::atomic<CallState> state;
  std::uint16_t status;
  bool pipelined;  // the client has other calls outstanding, and is not just waiting for this one
  Nanos begin;
  Nanos end;
  union {
    Invocation invocation;  // until it has ended
    ShortText message;      // then, unless the status is COTENANT_OK
  };

  // The client's. False if the worker was first.
  bool withdraw() {
    CallState seen = CallState::queued;
    return state.compare_exchange_strong(seen, CallState::withdrawn);
  }

  void finish(cotenant_status outcome, std::string_view why) {
    status = outcome;
    if (outcome != COTENANT_OK) message.set(why);
    state.store(CallState::ended);
  }
};

struct Lane {
  static constexpr std::uint32_t kCapacity = 2048;
  static constexpr int kNoCpu = 0;

  Call& at(std::uint32_t position) { return calls[position % kCapacity]; }

  // Each side finds a call's cache line in the other's core. Asking for it a few calls early hides
  // that trip, which would otherwise take longer than all the rest of a call.
  void prefetch_after(std::uint32_t position) {
    constexpr std::uint32_t kDistance = 6;
    prefetch_to_write(&at(position + kDistance));
  }

  // Takes the call at `position`, which is `next` and has not ended. False if it was withdrawn; it
  // must be finished all the same. `next` moves first, so that it never points at an ended call.
  bool take(std::uint32_t position) {
    CallState seen = CallState::queued;
    const bool wanted = at(position).state.compare_exchange_strong(seen, CallState::running);
    if (!wanted) at(position).state.store(CallState::skipping);
    next.store(position + 1, std::memory_order_release);
    return wanted;
  }

  bool has_work() { return at(next.load()).state.load() != CallState::ended; }

  // Whether a lease has been asked for or is held. Whoever raises it tells the daemon.
  alignas(kCacheLine) std::atomic<std::uint32_t> active;

  // One more than the processor that each side runs on. Spinning for a peer on one's own processor
  // would only keep it from running.
  std::atomic<int> worker_cpu;
  std::atomic<int> client_cpu;

  Bell worker;

  // The first call that no worker has taken.
  alignas(kCacheLine) std::atomic<std::uint32_t> next;

  std::array<Call, kCapacity> calls;
};

}  // namespace ct::wire
