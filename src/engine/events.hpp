// What goes into the engine, and what comes out.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "core/job.hpp"
#include "core/predictor.hpp"
#include "engine/quota.hpp"

namespace ct {

// An event about a job that has ended, or a lease that is stale, is ignored.
namespace event {

struct Submitted {
  JobSpec job;
};

// Revokes the job's leases, and ends it once all are released. The first outcome given stands.
struct Stopped {
  JobId job{};
  JobState outcome = JobState::cancelled;  // or failed
};

// From its next grant on, the job runs as if it had been submitted with `alone`.
struct Isolated {
  JobId job{};
};

// From now on, as if the job had been submitted with this `avoid_slot`.
struct SlotAvoided {
  JobId job{};
  SlotIndex slot = 0;
};

// May come some 20 ms after `end`, in a batch, but before the lease's Released. Only one lease of a
// gang reports each chunk.
struct ChunkDone {
  Lease lease;
  std::uint64_t groups = 0;
  Nanos begin{};
  Nanos end{};
};

// The slot has stopped working for the lease, whether or not that was revoked.
struct Released {
  Lease lease;
  // No group was left to claim, so the job gets no more slots while it holds others. If groups are
  // still not done when it holds none (a fault lost them), it waits for slots again.
  bool exhausted = false;
};

struct ModelUpdated {
  DeviceIndex device = 0;
  std::uint64_t version = 0;  // one that is not newer than the last is ignored
  std::shared_ptr<const Predictor> predictor;
};

// The rest need EngineOptions::sharing, as gangs do.

struct CommandQueued {
  CommandSpec command;
};

// It waits no longer, or none of its processes is left. The engine forgets it, with no Finish.
struct CommandLeft {
  DeviceIndex device = 0;
  JobId job{};
  std::optional<Nanos> took;  // if it succeeded: how long it ran, until now
};

// Commands that run keep their slots. Kernel jobs give back theirs as the policy allows.
struct QuotaSet {
  DeviceIndex device = 0;
  TenantId tenant{};
  Quota quota;
};

// A slot out of service is given to nobody. A job that can move leaves it, and others end there.
struct ServiceSet {
  DeviceIndex device = 0;
  SlotIndex slot = 0;
  bool in_service = true;
};

// Commands then start only while the model expects them to fit under the cap together, or alone.
struct PowerSet {
  DeviceIndex device = 0;
  std::optional<double> cap_w;
  // That kernel jobs may hold with the commands, and give back as the policy allows. With 0 the
  // device rests, and no command starts either.
  std::uint32_t slots = kMaxSlots;

  bool operator==(const PowerSet&) const = default;
};

}  // namespace event

using Event =
    std::variant<event::Submitted, event::Stopped, event::Isolated, event::SlotAvoided,
                 event::ChunkDone, event::Released, event::ModelUpdated, event::CommandQueued,
                 event::CommandLeft, event::QuotaSet, event::ServiceSet, event::PowerSet>;

namespace action {

// The slot is free: its previous lease has been released. The driver owes one Released.
// A gang's grants come one after another, and so do its revocations.
struct Grant {
  Lease lease;
};

// Stop after the chunks in hand. Sent at most once for a lease.
struct Revoke {
  Lease lease;
};

// Sent once for each job, when it holds no lease. The engine then forgets the job.
struct Finish {
  JobId job{};
  JobState state = JobState::done;
};

// For the device's model to learn.
struct Observe {
  DeviceIndex device = 0;
  Observation observation;
};

// The command has these slots until its CommandLeft.
struct Launch {
  JobId job{};
  std::vector<SlotIndex> slots;
};

}  // namespace action

using Action =
    std::variant<action::Grant, action::Revoke, action::Finish, action::Observe, action::Launch>;

}  // namespace ct
