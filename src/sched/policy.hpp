// Policies choose who should hold how many slots. The engine checks each plan before acting on it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "core/predictor.hpp"
#include "core/result.hpp"
#include "core/rng.hpp"

namespace ct {

inline constexpr Nanos kNever = Nanos::max();

// For a time to come. Anything beyond some days is cut to that.
inline Nanos from_millis(double ms) {
  return Nanos(static_cast<Nanos::rep>(std::min(ms, 1e9) * 1e6));
}

// What every stream counts as in a mix.
inline constexpr WorkKey kStreamWork{~std::uint64_t{0}};

inline void add_slots(Mix& mix, WorkKey work, std::uint32_t slots) {
  if (slots == 0) return;
  const auto entry = std::ranges::find(mix, work, &MixEntry::work);
  if (entry == mix.end()) {
    mix.push_back({work, slots});
  } else {
    entry->slots += slots;
  }
}

struct JobView {
  JobId id{};
  ClientId client{};
  WorkKey work{};
  std::uint64_t groups = 1;
  std::uint64_t groups_left = 1;  // not yet reported, so some may be under way
  double groups_under_way = 0;    // an estimate of those that are done, but not yet reported
  Nanos silent{};                 // the longest that one of its slots has worked since reporting
  std::int32_t priority = 0;
  std::uint32_t replicas = 0;  // that it asked for; 0 if it did not
  Nanos submitted{};
  Nanos deadline = kNever;

  std::uint32_t slots = 0;      // that it keeps, or was promised by the last plan
  std::uint32_t min_slots = 0;  // that the plan must give it
  std::uint32_t max_slots = 0;  // that it can use
  std::uint32_t late = 0;       // that it has yet to give back, which `max_slots` leaves out
  std::uint32_t loading = 0;    // of `slots`: thought to be still loading its work

  bool stream = false;
  bool alone = false;
  bool overdue = false;  // has reached the bound on waiting

  bool client_is_new = false;        // it has had no slot since it last had no job
  Nanos client_idle_since = kNever;  // kNever while its client holds a slot

  // Above 0, since a job ends only when its last group is reported.
  double likely_groups_left() const {
    const auto left = static_cast<double>(groups_left);
    return std::max({left - groups_under_way, left / 10, 0.1});
  }
};

// All that is left of one kind of work at one priority, in the window or not.
struct Backlog {
  WorkKey work{};
  std::int32_t priority = 0;
  double groups = 0;
  double groups_due = 0;  // in jobs whose deadline has not passed
  std::size_t jobs = 0;
};

// What a device's energy meter says.
struct Metering {
  Nanos at{};
  double joules = 0;  // since any fixed time
  double idle_watts = 0;
  std::optional<double> cap_w;  // the operator's, whatever the policy's own
};

// A bounded window on one device's queue.
struct DeviceView {
  Nanos now{};
  std::uint64_t seed = 0;          // the same in every view of a device
  std::uint32_t device_slots = 0;  // all but those that commands hold, or that are drained
  std::uint32_t slots = 0;         // to plan with: all but those that are slow to come back
  std::uint32_t stream_slots = 0;  // the most that streams may have, if another is to start
  std::vector<Nanos> late_since;   // when each of the slow ones was revoked, for an elastic policy

  std::uint64_t arrivals = 0;       // jobs submitted so far
  std::size_t waiting = 0;          // jobs that hold no slot, in the window or not
  std::uint64_t model_version = 0;  // changes when the predictor does

  // From a grant until the slot works, as measured so far: if the slot last ran the same work, and
  // if it must load another.
  double move_ms = 0;
  double load_ms = 0;
  bool one_loader = false;    // loads wait for one another
  double loader_busy_ms = 0;  // until those already ordered are done

  std::optional<Metering> meter;  // the latest; empty if the device has none

  // By priority, then arrival: every running job, and the waiting ones that the policy's Outlook
  // asks for. For a policy that is not elastic, an overdue job stands first.
  std::vector<JobView> jobs;

  // For an elastic policy, of the kinds of work that its Outlook asks for.
  std::vector<Backlog> backlog;

  // The free slots that still hold the work that they last ran. A grant prefers those.
  Mix loaded;

  // What runs on the slots that commands hold.
  Mix commands;
};

struct Plan {
  std::vector<std::uint32_t> slots;  // for each job of the view
  Nanos review_at = kNever;          // when to ask again, even if nothing happens
};

// What a policy may do and must be shown. The engine keeps up only the indexes that it calls for.
struct Outlook {
  // It may change the slots of a running job. It also sees the first jobs of the clients that have
  // waited longest, and the jobs whose deadlines are nearest.
  bool elastic = false;
  // It asks the model. A simulation of any other need not train one.
  bool predicts = false;
  // It sees the head of the queue: a waiting job for each slot that it could give, and these.
  std::size_t lookahead = 0;
  // Of this many kinds of work, by priority and then the longest queued, it sees the waiting jobs
  // that have the fewest groups: enough to fill the slots that it could give, up to 16. If it is
  // elastic, it also sees those that their cap on replicas makes longest.
  std::size_t works = 0;
};

// Serves one device. It may keep what it has worked out, but equal sequences of calls give equal
// plans: effort is counted in candidates, because a timer would break replay.
class Policy {
 public:
  virtual ~Policy() = default;

  // Always the same.
  virtual Outlook outlook() const = 0;

  // `plan` arrives holding each job's present slots, so doing nothing keeps the current leases.
  virtual void propose(const DeviceView& view, const Predictor& predictor, Rng& rng,
                       Plan& plan) = 0;
};

// Makes the policy of one device.
using PolicyFactory = std::function<Result<std::unique_ptr<Policy>>(DeviceIndex)>;

}  // namespace ct
