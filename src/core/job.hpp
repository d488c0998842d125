// Jobs and leases, as the engine and the policies see them.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/ids.hpp"

namespace ct {

// Who shares a device with whom. Every job of one client has the same tenant.
enum class TenantId : std::uint32_t {};

// A job is `lost` if it was running when the daemon ended, so that nobody saw how far it came.
enum class JobState : std::uint8_t { waiting, running, done, failed, cancelled, lost };

constexpr bool is_final(JobState state) { return state > JobState::running; }

constexpr std::string_view name_of(JobState state) {
  constexpr std::string_view names[] = {"waiting", "running",   "done",
                                        "failed",  "cancelled", "lost"};
  return names[raw(state)];
}

struct GroupRange {
  std::uint64_t first = 0;
  std::uint64_t count = 0;

  std::uint64_t end() const { return first + count; }
  bool operator==(const GroupRange&) const = default;
};

struct JobSpec {
  JobId id{};  // rises with arrival
  ClientId client{};
  TenantId tenant{};
  DeviceIndex device = 0;
  WorkKey work{};
  std::uint64_t groups = 1;        // a job of none is done at once
  std::uint32_t max_replicas = 0;  // 0: no cap
  std::int32_t priority = 0;       // higher first
  std::optional<Nanos> deadline;   // from its submission; a wish, and no limit

  // One turn on one slot, during which the client feeds small calls to its worker directly. It has
  // no known size, teaches the model nothing, and ends when its lease is released.
  bool stream = false;

  // No other job may hold a slot of the device while this one does.
  bool alone = false;

  // It is granted this many slots at once or none, and gives all of them back together. They run
  // the same groups, so they count as one replica.
  std::uint8_t gang = 1;

  // Granted only when no other slot is free: the client itself runs there.
  std::optional<SlotIndex> avoid_slot;
};

// An ordinary program. It gets all its slots at once, and keeps them until it has ended.
struct CommandSpec {
  JobId id{};
  TenantId tenant{};
  DeviceIndex device = 0;
  std::uint32_t slots = 1;         // 0: it takes turns with all else on the device, and only memory
  std::uint64_t memory_bytes = 0;  // of the device's
  std::int32_t priority = 0;
  std::optional<WorkKey> work;  // if the model is to learn its time
  WorkKey power_work{};         // what its power is learned as, per slot and as one slot at least
};

// One job's right to one slot. A job with three replicas holds three.
struct Lease {
  JobId job{};
  DeviceIndex device = 0;
  SlotIndex slot = 0;
  Epoch epoch{};

  bool operator==(const Lease&) const = default;
};

}  // namespace ct
