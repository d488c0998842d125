// The scheduler's state machine. It has no thread, clock or I/O: equal events give equal actions.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/result.hpp"
#include "engine/events.hpp"
#include "engine/standing.hpp"
#include "sched/policy.hpp"

namespace ct {

// Without this, all jobs count as one tenant's, there are no commands, and gangs fail.
struct SharingOptions {
  std::vector<std::uint64_t> device_memory_bytes;  // that commands may ask for; by DeviceIndex
  // A policy may favour a tenant until it is ahead of its share by this much time.
  Nanos slack = std::chrono::milliseconds(20);
};

struct EngineOptions {
  std::vector<std::uint32_t> device_slots;   // indexed by DeviceIndex
  std::vector<DeviceIndex> with_one_loader;  // that reconfigure one slot at a time
  std::uint64_t seed = 1;
  // A job that has been passed over for this long gets the next slot, whatever the policy says.
  Nanos wait_bound = std::chrono::seconds(10);
  // A stream's lease expires after this long, and is then revoked as soon as another job waits.
  Nanos stream_turn = std::chrono::milliseconds(10);
  std::optional<SharingOptions> sharing;
};

// What a slot has to say at one moment: a ChunkDone, a Released, or both in that order.
struct SlotReport {
  event::ChunkDone chunk;  // of no groups, if there is none
  bool released = false;
  bool exhausted = false;
};

// A slot that is likely to run this job next, and does not hold its work yet.
struct Preload {
  JobId job{};
  SlotIndex slot = 0;
  bool is_free = false;  // and so counts as holding that work from now on
};

class DeviceScheduler;

class Engine {
 public:
  // Starts with the policy `planner`, and no model.
  explicit Engine(const EngineOptions& options);
  ~Engine();

  // Running jobs keep their slots until the new policy says otherwise. On error nothing changes.
  // Without a factory, `spec` is that of a built-in policy.
  Result<void> set_policy(std::string_view spec, const PolicyFactory& make = {});
  std::string_view policy() const { return policy_; }
  const Outlook& outlook() const { return outlook_; }

  // Has the next `decide` ask the device's policy again, as when its answer has come from afar.
  void reconsider(DeviceIndex device);

  // A power cap is held to these readings, so one should come before each `decide`.
  void note_meter(DeviceIndex device, const std::optional<Metering>& reading);

  // While it is off, no chunk is attributed to a mix, and there is no Observe. It starts on.
  void set_observing(Nanos now, bool observing);
  bool observing() const { return observing_; }

  // Only records the event, so that a batch of them costs one decision.
  void handle(Nanos now, const Event& event);
  void handle(Nanos now, const event::Submitted& event);
  // As their events would, in order. All are about that device's slots.
  void handle(Nanos now, DeviceIndex device, std::span<const SlotReport> reports);

  // Appends what to do, in order. Cheap when nothing has changed.
  void decide(Nanos now, std::vector<Action>& actions);

  // When to call decide even if no event comes. Empty at rest.
  std::optional<Nanos> next_deadline() const {
    const Nanos deadline = deadline_or_never();
    return deadline == kNever ? std::nullopt : std::optional(deadline);
  }
  Nanos deadline_or_never() const;

  // As in EngineOptions. This and the next two need `sharing`.
  void set_patience(Nanos wait_bound, Nanos slack);

  Standing standing(DeviceIndex device, TenantId tenant) const;
  Obstacle obstacle(DeviceIndex device, JobId job) const;

  // For a device whose loads are slow, after `decide`. A job is named once for a busy slot, and
  // once for a free one.
  std::optional<Preload> take_preload(DeviceIndex device);

  // Those in service.
  std::uint32_t free_slots(DeviceIndex device) const;

  // How often a policy has been asked.
  std::uint64_t plans() const { return plans_; }

 private:
  std::vector<std::unique_ptr<DeviceScheduler>> devices_;
  std::string policy_;
  Outlook outlook_;
  bool observing_ = true;
  Nanos now_{};  // the latest time given, so that time never runs backwards
  std::uint64_t last_epoch_ = 0;
  std::uint64_t plans_ = 0;
  std::vector<JobId> homeless_;  // submitted to a device that does not exist
};

}  // namespace ct
