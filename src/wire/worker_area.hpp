// The memory that the daemon shares with a worker. Tenants' code runs in workers, so the daemon
// checks whatever it reads here.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "core/job.hpp"
#include "core/platform.hpp"
#include "wire/call.hpp"
#include "wire/ring.hpp"

namespace ct::wire {

// The descriptors that a worker starts with.
inline constexpr int kWorkerSocketFd = 3;
inline constexpr int kWorkerAreaFd = 4;
inline constexpr int kWorkerDoorbellFd = 5;
inline constexpr int kWorkerClientAreaFd = 6;  // a CPU worker only

// The groups of one running job that its replicas have not claimed yet.
struct alignas(kCacheLine) Cursor {
  std::atomic<std::uint64_t> next;
  std::atomic<std::uint64_t> end;
  std::atomic<std::uint32_t> replicas;
};

// A lease, with all that is needed to work on it: workers keep no record of jobs.
struct Order {
  Epoch epoch;
  std::uint32_t cursor;
  bool stream;     // serve the client's lane instead
  bool gives_way;  // between chunks, to the daemon, which has no core of its own
  // The slots of a redundant job, the leader first, and which of them this one is. Else all 0.
  std::uint8_t gang_size;
  std::uint8_t rank;
  std::array<SlotIndex, kMaxRedundancy> gang;
  Invocation invocation;
};

enum class ReportKind : std::uint32_t {
  chunk,
  // The others end the lease.
  exhausted,    // no group was left to claim
  stopped,      // revoked, or the lane fell idle
  failed,       // the job cannot go on
  unusable,     // the slot could not be opened, which is not the job's fault
  hung,         // the device has reset the slot, or one of its gang; `inout` arguments are intact
  device_lost,  // the worker cannot go on; `inout` arguments are intact
};

struct Report {
  Epoch epoch;
  ReportKind kind;
  std::uint32_t status;  // for `failed`
  GroupRange groups;
  Nanos begin;
  Nanos end;
  float inbound;  // as in a Completion
  float outbound;
  std::uint32_t mismatches;  // of this slot
  std::uint32_t disputed;
};

// In SlotArea::crash, for a kernel that called exit().
inline constexpr int kCalledExit = -1;

struct SlotArea {
  using Orders = Ring<Order, 1>;
  using Reports = Ring<Report, 256>;

  Bell wake;
  alignas(kCacheLine) std::atomic<Epoch> revoked;
  std::atomic<int> crash;  // the signal that this slot's thread took; it is then parked for good
  std::atomic<std::uint32_t> waits_for_gang;  // its thread waits for another slot's
  ShortText message;                          // goes with a report of failure
  Orders orders;
  Reports reports;
};

struct WorkerArea {
  Doorbell daemon;

  // How many messages the daemon has sent. An order may overtake the kernel or arena that it names.
  alignas(kCacheLine) std::atomic<std::uint64_t> messages_sent;

  // Only the pages of slots in use are ever touched.
  std::array<Cursor, kMaxSlots> cursors;
  std::array<SlotArea, kMaxSlots> slots;
};

}  // namespace ct::wire
