// How the benchmark directs a tenant process, over its standard input and output. The peers and
// cotenant's tenants share this loop, so they are started and timed alike.
//
//   to the tenant:    GROUPS WINDOW_NS STREAMS BATCH
//   from it:          ready
//   to it:            START_NS
//   from it:          GROUPS END_NS
//
// Times are on CLOCK_MONOTONIC. A tenant exits when its input ends.
#pragma once

#include <chrono>
#include <cstdint>
#include <iostream>
#include <thread>

namespace ct::bench {

using Clock = std::chrono::steady_clock;

// The most streams that bench_gpu_sharing asks a peer to use.
inline constexpr std::uint32_t kMaxStreams = 4;

struct Order {
  std::uint64_t groups = 0;
  std::int64_t window_ns = 0;  // not 0: stop after this long, however many groups are left
  std::uint32_t streams = 1;   // for cotenant, how many jobs share the groups
  std::uint64_t batch = 1;     // a peer's groups from one event to the next
};

struct Outcome {
  std::uint64_t groups = 0;  // finished by `end`
  Clock::time_point end;
};

// `tenant.prepare(order)` is not timed. `tenant.run(order, deadline)` returns an Outcome.
template <typename Tenant>
void serve_orders(Tenant& tenant) {
  Order order;
  while (std::cin >> order.groups >> order.window_ns >> order.streams >> order.batch) {
    tenant.prepare(order);
    std::cout << "ready\n" << std::flush;
    std::int64_t start_ns = 0;
    if (!(std::cin >> start_ns)) return;
    const Clock::time_point start{std::chrono::nanoseconds(start_ns)};
    std::this_thread::sleep_until(start);
    const Outcome outcome =
        tenant.run(order, order.window_ns == 0 ? Clock::time_point::max()
                                               : start + std::chrono::nanoseconds(order.window_ns));
    std::cout << outcome.groups << ' ' << outcome.end.time_since_epoch().count() << '\n'
              << std::flush;
  }
}

}  // namespace ct::bench
