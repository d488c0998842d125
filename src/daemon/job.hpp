// What the daemon keeps about a job, beside what the engine does.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "daemon/group_set.hpp"
#include "daemon/hang_ledger.hpp"
#include "daemon/placement.hpp"
#include "daemon/session.hpp"
#include "daemon/worker_pool.hpp"
#include "energy/book.hpp"

namespace ct::daemon {

// What `ps` shows, and the history keeps.
struct JobRecord {
  bool is_redundant() const { return redundancy > 1; }

  JobId id{};
  std::shared_ptr<const Identity> client;
  std::string kernel;   // empty for a stream
  std::string variant;  // its label
  DeviceIndex device = 0;
  JobState state = JobState::waiting;
  std::int32_t priority = 0;
  std::optional<Nanos> deadline;  // from submission
  std::uint32_t replicas = 0;
  std::uint32_t peak_replicas = 0;
  std::uint32_t redundancy = 1;
  std::array<std::uint64_t, kMaxRedundancy> mismatches{};  // words, by replica
  std::uint64_t groups = 0;
  std::uint64_t groups_done = 0;
  Nanos submitted{};
  Nanos started{};  // 0 until then
  Nanos finished{};
  Nanos busy{};
  std::optional<energy::Microjoules> energy;  // once a meter has had a step with it
  bool is_awaited = false;                    // by `cotenant wait`
  std::optional<Error> error;                 // set once the job has been told to stop
};

struct Job {
  struct Argument {
    std::shared_ptr<Arena> arena;
    std::uint64_t offset;
    std::uint64_t bytes;
  };

  struct Gang {
    std::vector<SlotIndex> slots;                   // of its latest turn, the leader first
    std::map<SlotIndex, std::uint64_t> mismatches;  // words, of those slots that had any
    bool disputed = false;                          // a word had no majority
  };

  bool is_stream() const { return kernel == nullptr; }

  JobRecord record;
  std::shared_ptr<Session> session;
  std::uint32_t token = 0;
  std::shared_ptr<const Kernel> kernel;
  std::unique_ptr<JobPlacement> placement;  // null for a stream
  WorkKey work{};
  std::vector<Argument> args;
  GroupsAround around{};
  WorkerKey worker;
  GroupSet undone;
  std::uint32_t cursor = 0;  // its worker's, while it has replicas
  std::uint32_t unexplained_losses = 0;
  std::uint32_t hangs = 0;
  // Few jobs have these, and many may be queued.
  std::unique_ptr<Gang> gang;  // from a redundant job's first grant
  std::unique_ptr<Resets> resets;
  Nanos ran{};            // with at least one slot, before `running_since`
  Nanos running_since{};  // while it has replicas
  Charge counted;         // among its tenant's jobs
};

}  // namespace ct::daemon
