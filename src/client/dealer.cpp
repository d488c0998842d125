#include "client/dealer.hpp"

#include <algorithm>
#include <cmath>

namespace ct::client {
namespace {

// One piece is being copied in, one runs, and one is being copied out.
constexpr std::uint32_t kPiecesUnderWay = 3;

// A piece takes this much of what is still due to its device. So pieces shrink towards the end, and
// a wrong speed can be made up for. Smaller ones cost a GPU more than that is worth.
constexpr double kPartOfDue = 0.8;

// If a slower device ends late, the fastest idles too. So it aims at this part of the time that is
// left, less what a job takes to start and end.
constexpr double kSlowerAim = 0.95;
constexpr double kSlowerMarginS = 0.001;

// A shorter piece is mostly the cost of a job. A longer one is a long bet on a speed, which only a
// long run can afford.
constexpr double kShortestPieceS = 0.002;
constexpr double kLongestPieceS = 0.02;
constexpr double kLongestPartOfRun = 0.125;

constexpr double kFading = 0.75;
// A speed that is known at the start weighs as much as a run of this length. A small piece may end
// before a large one that shared the device with it, and would alone make the device seem slow.
constexpr double kKnownSpeedS = 0.02;

// A device has stalled when it has been this many times as long as expected, and then some.
constexpr double kStallFactor = 3;
constexpr double kStallSlackS = 0.02;
constexpr int kRestPerWait = 8;

}  // namespace

// Counting whole pieces would make the end seem far off just before it comes, and a slower device
// would take work that the fastest then waits for.
double Dealer::Device::groups_left(Nanos now) const {
  return std::max(static_cast<double>(groups) - speed * to_seconds(now - waited_since), 0.0);
}

void Dealer::add_device(std::uint32_t slots, double speed) {
  const double known_s = speed == 0 ? 0 : kKnownSpeedS;
  devices_.push_back({.slots = std::max(slots, 1U),
                      .speed = speed,
                      .recent_groups = speed * known_s,
                      .recent_s = known_s});
}

std::uint64_t Dealer::offer(std::size_t device, std::uint64_t undealt, Nanos now) const {
  const Device& own = devices_[device];
  if (!own.is_open(now) || (own.pieces >= kPiecesUnderWay && own.groups >= 2 * own.slots)) return 0;

  if (devices_.size() == 1) return undealt;
  // A first piece only finds the speed.
  if (own.speed == 0) return std::min(undealt, own.slots - std::min(own.slots, own.groups));

  double speeds = 0;
  double fastest = 0;
  auto unfinished = static_cast<double>(undealt);
  for (const Device& other : devices_) {
    if (!other.is_open(now) || other.speed == 0) continue;
    speeds += other.speed;
    fastest = std::max(fastest, other.speed);
    unfinished += other.groups_left(now);
  }
  const auto share_of_slower = [&](const Device& one) {
    const auto slots = static_cast<double>(one.slots);
    const double aim_s = std::max(unfinished / speeds * kSlowerAim - kSlowerMarginS, 0.0);
    return std::floor(aim_s * one.speed / slots) * slots;  // whole rounds of its slots
  };
  double share = own.speed < fastest ? share_of_slower(own) : unfinished;
  for (const Device& other : devices_) {
    if (own.speed < fastest || &other == &own || !other.is_open(now)) continue;
    const double its =
        other.speed < fastest ? share_of_slower(other) : unfinished * fastest / speeds;
    share -= std::max(its, other.groups_left(now));
  }
  const double due = share - own.groups_left(now);
  // A third is for small pieces, which are copied while the others run.
  if (own.pieces >= 2 && own.groups >= 2 * own.slots && static_cast<double>(own.groups) >= due)
    return 0;
  // Even one group takes a slot's time, in which the others might have done everything.
  const double one_group_s = static_cast<double>(own.slots) / own.speed;
  const bool would_end_last = due < 0.5 || one_group_s * (speeds - own.speed) > unfinished;
  if (would_end_last && (own.speed < fastest || own.pieces != 0)) return 0;

  const double run_s = is_idle() ? 0 : to_seconds(now - working_since_);
  const double longest = own.speed * std::max(kLongestPieceS, run_s * kLongestPartOfRun);
  const double least = std::max(static_cast<double>(own.slots), own.speed * kShortestPieceS);
  const double groups = std::max(std::min(due * kPartOfDue, longest), std::min(least, due));
  return std::min(undealt, static_cast<std::uint64_t>(std::max(std::round(groups), 1.0)));
}

void Dealer::dealt(std::size_t device, std::uint64_t groups, Nanos now) {
  if (is_idle()) working_since_ = now;
  Device& own = devices_[device];
  if (own.pieces++ == 0) own.waited_since = now;
  own.groups += groups;
}

void Dealer::done(std::size_t device, std::uint64_t groups, Nanos busy, Nanos now) {
  Device& own = devices_[device];
  undone(device, groups);
  // The first piece also waited for a worker to start and the code to load.
  const double taken_s = own.speed == 0 ? to_seconds(busy) / static_cast<double>(own.slots)
                                        : to_seconds(now - own.waited_since);
  own.waited_since = now;
  own.recent_groups = own.recent_groups * kFading + static_cast<double>(groups);
  own.recent_s = own.recent_s * kFading + std::max(taken_s, 1e-6);
  own.speed = own.recent_groups / own.recent_s;
}

void Dealer::undone(std::size_t device, std::uint64_t groups) {
  --devices_[device].pieces;
  devices_[device].groups -= groups;
}

std::optional<std::size_t> Dealer::find_stalled(Nanos now) {
  const Device* helper = nullptr;
  for (const Device& one : devices_) {
    if (one.pieces == 0 && one.is_open(now) && (helper == nullptr || one.speed > helper->speed))
      helper = &one;
  }
  if (helper == nullptr) return std::nullopt;
  const auto expected_s = [](const Device& one, std::uint64_t groups) {
    return one.speed == 0 ? 0 : static_cast<double>(std::max(groups, one.slots)) / one.speed;
  };
  for (Device& own : devices_) {
    if (own.pieces == 0 || !own.is_open(now)) continue;
    const Nanos waited = now - own.waited_since;
    const double fair_s = std::max(expected_s(own, own.groups), expected_s(*helper, own.groups));
    if (to_seconds(waited) < kStallFactor * fair_s + kStallSlackS) continue;
    // With no speed to go by, the helper is only asked once the other has had a good while.
    if (fair_s == 0 && waited < std::chrono::seconds(1)) continue;
    own.rests_until = now + waited * kRestPerWait;
    return static_cast<std::size_t>(&own - devices_.data());
  }
  return std::nullopt;
}

bool Dealer::is_idle() const {
  return std::ranges::all_of(devices_, [](const Device& one) { return one.pieces == 0; });
}

bool Dealer::exclude(std::size_t device) {
  if (devices_[device].excluded) return true;
  if (std::ranges::count(devices_, false, &Device::excluded) == 1) return false;
  devices_[device].excluded = true;
  for (Device& one : devices_) one.rests_until = {};
  return true;
}

void Dealer::include_all() {
  for (Device& one : devices_) one.excluded = false;
}

}  // namespace ct::client
