// What the planner must settle for one priority: how many slots each kind of work should hold.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "sched/policy.hpp"

namespace ct {

inline constexpr std::size_t kMaxKinds = 32;

// Slots for each kind of a MixProblem.
using Shares = std::array<std::uint16_t, kMaxKinds>;

struct Kind {
  WorkKey work{};
  double groups = 0;          // left to do
  double group_ms = 0;        // on one slot alone; a guess if the work is unknown
  double speed_up = 1;        // on the whole device
  bool known = false;         // to the model
  std::uint32_t slots = 0;    // at present
  std::uint32_t loaded = 0;   // free slots that last ran it
  std::uint32_t floor = 0;    // already given away
  std::uint32_t ceiling = 0;  // that its jobs can use; at least 1
};

// Groups of one kind, on which at most `cap` of its slots can work.
struct Demand {
  std::uint32_t kind = 0;
  std::uint32_t cap = 0;
  double groups = 0;
};

// A set of jobs that should all be done soon.
struct Milestone {
  double weight = 0;      // those of a problem add up to 1
  std::size_t first = 0;  // of its demands
  std::size_t count = 0;
};

struct MoveCosts {
  double move_ms = 0;
  double load_ms = 0;
  bool one_loader = false;
  double loader_busy_ms = 0;

  // From 1, where a change of mix is free, to 0. It scales the reasons for one that are only
  // hunches.
  double lightness() const { return 1 / (1 + load_ms); }

  // Until each of so many loads is done, on average.
  double wait_ms(double loads) const {
    return loader_busy_ms + load_ms * (one_loader ? (loads + 1) / 2 : 1);
  }
};

// Asks for the least weighted sum of the milestones' times, or of the energies spent until them.
struct MixProblem {
  Nanos now{};
  std::uint64_t model_version = 0;
  std::vector<Kind> kinds;  // 1 to kMaxKinds, in order of their keys, whose floors fit in `slots`
  std::uint32_t slots = 0;  // to share out: no more than the ceilings add up to
  std::uint32_t late = 0;   // of those: revoked, but still in a long group
  Mix bystanders;           // on the other slots
  MoveCosts costs;

  std::vector<Demand> demands;
  std::vector<Milestone> milestones;  // the last is of all the work
  bool for_response = false;

  // Without a meter, the last two are unset.
  Metering meter;
  bool counts_energy = false;
  std::optional<double> power_cap_w;

  bool heeds_power() const { return counts_energy || power_cap_w; }

  // Taken to be under even a cap that nothing can meet, or no timetable would exist.
  double idle_watts() const {
    return std::min(meter.idle_watts, 0.999 * power_cap_w.value_or(HUGE_VAL));
  }

  std::span<const Demand> demands_of(const Milestone& milestone) const {
    return std::span(demands).subspan(milestone.first, milestone.count);
  }
};

// A mix, with what the model expects of it.
struct Candidate {
  Shares shares{};
  std::array<float, kMaxKinds> pace{};  // groups a millisecond, on one slot
  float doubt = 0;                      // the mean, over its slots, of the model's log_sigma
  float watts = 0;                      // 0 if unknown, or of no concern
  std::uint32_t used = 0;               // slots
  std::uint64_t key = 0;                // the same in any problem
  std::uint64_t model_version = 0;

  double slowest_group_ms() const;
};

std::uint32_t total(const Shares& shares);

// What the kinds hold at present.
Shares held_shares(const MixProblem& problem);

// Makes `shares` respect the floors, the ceilings and the slots, without asking the model.
void confine(const MixProblem& problem, Shares& shares);

// How many slots would have to load other work for a change to `shares`.
std::uint32_t loads_of_move(const MixProblem& problem, const Shares& shares);

struct Move {
  std::uint32_t loads = 0;
  std::uint32_t revoked = 0;
  // How long each kind's new slots would stand idle, summed. It leaves out a kind's first load,
  // which is due sooner or later, and counts those that would bring back the work pushed out.
  std::array<double, kMaxKinds> idle_ms{};
};

Move move_to(const MixProblem& problem, const Shares& shares);

}  // namespace ct
