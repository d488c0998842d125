// One tenant on one device: what it has queued, what it holds, and what it is owed.
#pragma once

#include <algorithm>
#include <set>
#include <vector>

#include "engine/command_queue.hpp"
#include "engine/quota.hpp"

namespace ct {

struct Account {
  struct Commands {
    CommandQueue waiting;
    std::uint32_t running = 0;
    std::uint32_t slots = 0;  // of those running and promised, as are the next two
    double charge = 0;
    std::uint64_t memory_bytes = 0;
    Nanos served{};              // when one last started, or the first began to wait
    Nanos idle_since{};          // when the last that ran ended, or the first began to wait
    Nanos passed_over = kNever;  // when a later one of its own first passed the oldest
  };

  struct Kernels {
    std::set<Job*, StandsBefore> jobs;
    std::vector<Job*> overdue;  // oldest first; they get the tenant's next slots
    std::uint32_t held = 0;     // leases, revoked ones too
    std::uint32_t late = 0;     // of those
    std::uint32_t charge = 0;   // as `held`, but a job that runs alone counts the whole device
    std::uint32_t demand = 0;   // at least `held`
    std::uint32_t dealt = 0;    // what it should hold now
    Nanos served{};             // when it last held a slot, or began to wait
  };

  // They count among the commands too.
  struct Gangs {
    std::uint32_t jobs = 0;
    std::uint32_t running = 0;
    std::uint32_t running_slots = 0;
    std::uint32_t slots = 0;  // of those running and promised
    // What they have had more than its other kernel jobs, while both wanted more.
    double lead_ms = 0;
    double lead_rate = 0;
  };

  bool has_jobs() const {
    return !kernels.jobs.empty() || !commands.waiting.empty() || commands.running > 0;
  }

  // The most that its kernel jobs may hold.
  std::uint32_t kernel_limit() const {
    return quota.max_slots - std::min(quota.max_slots, commands.slots);
  }

  // How many more leases they may be given.
  std::uint32_t kernel_room() const {
    return kernel_limit() - std::min(kernel_limit(), kernels.held);
  }

  // What its commands leave of its guarantee.
  std::uint32_t kernel_guarantee() const {
    return quota.guaranteed - std::min(quota.guaranteed, commands.slots);
  }

  Quota quota;
  Commands commands;
  Kernels kernels;
  Gangs gangs;

  bool is_listed = false;  // among the arbiter's present accounts
  bool hungry = false;     // it could use more than it holds, or than it is due
  double held = 0;         // slots, by charge
  double demand = 0;
  double due = 0;

  // Slot time that it is owed, and what its commands have had more than its kernel jobs while both
  // wanted more. Each changes at its rate until the next decision.
  double lag_ms = 0;
  double lag_rate = 0;
  double lead_ms = 0;
  double lead_rate = 0;
};

}  // namespace ct
