// Policies choose who should hold how many slots. The engine checks each plan before acting on it.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "core/predictor.hpp"
#include "core/result.hpp"
#include "core/rng.hpp"

namespace ct {

inline constexpr Nanos kNever = Nanos::max();

// What every stream counts as in a mix.
inline constexpr WorkKey kStreamWork{~std::uint64_t{0}};

struct JobView {
  JobId id{};
  ClientId client{};
  WorkKey work{};
  std::uint64_t groups = 1;
  std::uint64_t groups_left = 1;  // not yet reported, so some may be under way
  std::int32_t priority = 0;

  std::uint32_t slots = 0;      // that it keeps, or was promised by the last plan
  std::uint32_t min_slots = 0;  // that the plan must give it
  std::uint32_t max_slots = 0;  // that it can use

  bool stream = false;
  bool alone = false;
  bool overdue = false;  // has reached the bound on waiting

  bool client_is_new = false;        // it has had no slot since it last had no job
  Nanos client_idle_since = kNever;  // kNever while its client holds a slot
};

struct Backlog {
  WorkKey work{};
  double groups = 0;
};

// A bounded window on one device's queue.
struct DeviceView {
  Nanos now{};
  std::uint64_t seed = 0;  // the same in every view of a device
  std::uint32_t device_slots = 0;
  std::uint32_t slots = 0;         // to plan with: all but those that are slow to come back
  std::uint32_t stream_slots = 0;  // the most that streams may have, if another is to start

  // By priority, then arrival: every running job, and the head of the queue. An elastic policy also
  // sees the first few jobs of each kind of work and of the clients that have waited longest. For
  // any other, an overdue job stands first.
  std::vector<JobView> jobs;

  // For an elastic policy: all that is left of each kind of work, in the window or not. Empty while
  // jobs differ in priority, because the totals would then mix what may run with what may not.
  std::vector<Backlog> backlog;
};

struct Plan {
  std::vector<std::uint32_t> slots;  // for each job of the view
  Nanos review_at = kNever;          // when to ask again, even if nothing happens
};

// Serves one device. It may keep what it has worked out, but equal sequences of calls give equal
// plans: effort is counted in candidates, because a timer would break replay.
class Policy {
 public:
  virtual ~Policy() = default;

  // Whether it may change the slots of a running job.
  virtual bool elastic() const = 0;

  // `plan` arrives holding each job's present slots, so doing nothing keeps the current leases.
  virtual void propose(const DeviceView& view, const Predictor& predictor, Rng& rng,
                       Plan& plan) = 0;
};

// The default comes first.
std::span<const std::string_view> policy_names();

Result<std::unique_ptr<Policy>> make_policy(std::string_view name);

}  // namespace ct
