// bench_gpu_probes [GROUPS_PER_CHUNK]: the time that one slot takes for a group of each probe, with
// 1, 2, 4 and all slots running it. It drives the device directly, without a daemon, and prints
// CSV.
//
//   group_ms   by the host's clock, with everything between chunks
//   timed_ms   by the chunks' completion times, from which the scheduler learns
//   cores      the processor time that one slot's thread uses
#include <algorithm>
#include <cstdio>
#include <latch>
#include <thread>
#include <vector>

#include "core/text.hpp"
#include "device/cuda/cuda.hpp"
#include "os/clock.hpp"
#include "os/memory.hpp"
#include "samples/samples.hpp"

namespace ct::bench {
namespace {

constexpr Nanos kWindow = std::chrono::milliseconds(100);
constexpr Nanos kChunkTime = std::chrono::microseconds(750);
constexpr std::uint64_t kGroups = 128;
constexpr std::array<std::uint64_t, 2> kArgBytes{kGroups * 4, kGroups * 64};

struct Tally {
  std::uint64_t groups = 0;
  Nanos elapsed{};
  Nanos timed{};
  Nanos processor{};
};

Nanos thread_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + Nanos(time.tv_nsec);
}

// Repeats the job's first groups, with chunks queued ahead, for `window`.
Result<Tally> keep_busy(Slot& slot, const Work& work, std::uint64_t chunk_groups, Nanos window) {
  CT_ASSIGN(const ChunkLimits limits, slot.bind(work));
  Tally tally;
  const Nanos start = os::now();
  const Nanos processor_start = thread_time();
  std::uint32_t outstanding = 0;
  std::uint64_t groups = std::max<std::uint64_t>(chunk_groups, 1);
  while (true) {
    for (; outstanding < limits.depth && os::now() - start < window; ++outstanding) {
      CT_TRY(slot.start({0, std::min({groups, limits.max_groups, kGroups})}));
    }
    if (outstanding == 0) break;
    CT_ASSIGN(const Completion done, slot.reap());
    --outstanding;
    tally.groups += done.groups.count;
    tally.timed += done.end - done.begin;
    if (chunk_groups == 0) groups = kChunkTime * tally.groups / (tally.timed + Nanos(1)) + 1;
  }
  tally.elapsed = os::now() - start;
  tally.processor = thread_time() - processor_start;
  return tally;
}

Result<Tally> measure_slot(Device& device, LoadedKernel& kernel, SlotIndex index,
                           std::uint64_t chunk_groups, std::latch& ready, std::latch& finished) {
  // Setting up and tearing down stall other slots, so all of that stays outside the window.
  os::Mapping host;
  std::unique_ptr<Memory> memory;
  std::unique_ptr<Slot> slot;
  Work work{&kernel};
  const auto prepared = [&]() -> Result<void> {
    CT_ASSIGN(host, os::Mapping::anonymous(kArgBytes[0] + kArgBytes[1]));
    CT_ASSIGN(memory, device.attach(host.bytes(), Residence::host));
    work.args = {{{memory.get(), 0}, {memory.get(), kArgBytes[0]}}};
    CT_TRY(lay_out(kernel.declaration().signature, kArgBytes, 0, work.layout));
    CT_ASSIGN(slot, device.open(index));
    CT_TRY(keep_busy(*slot, work, chunk_groups, kWindow / 10));
    return {};
  }();
  ready.arrive_and_wait();
  auto tally = prepared.and_then([&] { return keep_busy(*slot, work, chunk_groups, kWindow); });
  finished.arrive_and_wait();
  return tally;
}

Result<void> measure(Device& device, LoadedKernel& kernel, std::uint32_t slots,
                     std::uint64_t chunk_groups) {
  std::vector<Result<Tally>> tallies(slots);
  std::latch ready(slots);
  std::latch finished(slots);
  {
    std::vector<std::jthread> threads(slots);
    for (SlotIndex i = 0; i < slots; ++i) {
      threads[i] = std::jthread(
          [&, i] { tallies[i] = measure_slot(device, kernel, i, chunk_groups, ready, finished); });
    }
  }
  Tally sum;
  for (const auto& tally : tallies) {
    CT_TRY(tally);
    sum = {sum.groups + tally->groups, sum.elapsed + tally->elapsed, sum.timed + tally->timed,
           sum.processor + tally->processor};
  }
  const auto groups = static_cast<double>(sum.groups);
  fmt::print("{},{},{:.4f},{:.4f},{:.2f}\n", kernel.declaration().name, slots,
             to_millis(sum.elapsed) / groups, to_millis(sum.timed) / groups,
             to_seconds(sum.processor) / to_seconds(sum.elapsed));
  return {};
}

Result<void> measure_all(std::uint64_t chunk_groups) {
  const Nanos start = os::now();
  CT_ASSIGN(const auto device, cuda::open_device(0, 0));
  const DeviceInfo& info = device->info();
  fmt::print(stderr, "{}: {} slots of {}, opened in {:.2f} s\n", info.model, info.slots,
             info.slot_description, to_seconds(os::now() - start));
  fmt::print("kernel,slots,group_ms,timed_ms,cores\n");
  for (const std::string_view name : samples::probe_kernels()) {
    CT_ASSIGN(const auto kernel, device->load({std::string(name), ""}));
    for (std::uint32_t slots = 1; slots < info.slots; slots *= 2) {
      CT_TRY(measure(*device, *kernel, slots, chunk_groups));
    }
    CT_TRY(measure(*device, *kernel, info.slots, chunk_groups));
  }
  return {};
}

}  // namespace
}  // namespace ct::bench

int main(int argc, char** argv) {
  const auto chunk_groups = ct::parse_unsigned(argc > 1 ? argv[1] : "0");
  if (!chunk_groups || argc > 2) {
    fmt::print(stderr, "usage: bench_gpu_probes [GROUPS_PER_CHUNK]\n");
    return 2;
  }
  const auto measured = ct::bench::measure_all(*chunk_groups);
  if (!measured) fmt::print(stderr, "bench_gpu_probes: {}\n", measured.error().message);
  return measured ? 0 : 1;
}
