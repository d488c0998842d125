#include "worker/gang.hpp"

#include <algorithm>

#include "os/clock.hpp"
#include "worker/vote.hpp"

namespace ct::worker {
namespace {

template <typename Value>
bool loses_device(const Result<Value>& result) {
  return !result && result.error().status == COTENANT_DEVICE_LOST;
}

bool went_well(const Result<Completion>& result) { return result && result->status == 0; }

}  // namespace

Result<bool> GangSlot::gather() {
  Result<bool> all_ready = true;
  for (const SlotIndex follower : members_.subspan(1)) {
    const Result<ChunkLimits> limits = seats_[follower].readiness.take(shared_);
    if (limits) {
      max_groups_ = std::min(max_groups_, limits->max_groups);
    } else if (loses_device(limits)) {
      all_ready = fail(limits.error());
    } else if (all_ready) {
      all_ready = false;
    }
  }
  return all_ready;
}

Result<ChunkLimits> GangSlot::bind(const Work& work) {
  if (device_.votes()) {
    work_ = work;
    work_.followers = members_.subspan(1);
    return slot_->bind(work_);
  }
  CT_ASSIGN(ChunkLimits limits, seats_[members_[0]].replica.bind(device_, *slot_, work, hosts_));
  limits.max_groups = std::min(limits.max_groups, max_groups_);
  limits.depth = 1;
  return limits;
}

Result<void> GangSlot::start(GroupRange groups) {
  if (device_.votes()) return slot_->start(groups);
  started_ = groups;
  return {};
}

Result<Completion> GangSlot::reap() {
  Result<Completion> done = device_.votes() ? slot_->reap() : run_and_vote(started_);
  if (went_well(done)) cue_followers(*done);
  return done;
}

Result<Completion> GangSlot::run_and_vote(GroupRange groups) {
  const Nanos begin = os::now();
  cue_followers(groups);
  Replica& own = seats_[members_[0]].replica;
  Result<Completion> done = own.run(groups);
  for (const SlotIndex follower : members_.subspan(1)) {
    Result<Completion> other = seats_[follower].results.take(shared_);
    if (loses_device(other) || (went_well(done) && !went_well(other))) done = std::move(other);
  }
  if (!went_well(done)) return done;

  for (const Replica::Output& output : own.outputs()) {
    std::array<const std::byte*, kMaxRedundancy> copies{};
    for (std::size_t rank = 0; rank < members_.size(); ++rank) {
      copies.at(rank) = seats_[members_[rank]].replica.copy_of(output);
    }
    const std::span<std::byte> result = output.slices(groups);
    vote({copies.data(), members_.size()}, std::min<std::uint64_t>(output.stride, result.size()),
         result, *done);
  }
  done->begin = begin;
  done->end = os::now();
  return done;
}

void GangSlot::cue_followers(const Seat::Cue& cue) {
  for (const SlotIndex follower : members_.subspan(1)) seats_[follower].cues.put(cue);
}

// The daemon takes `inout` arguments to be intact only if every slot says that the device is lost.
void GangSlot::disband(const Seat::Ending& ending) {
  cue_followers(ending || loses_device(ending) ? ending : Seat::Ending(wire::ReportKind::stopped));
}

}  // namespace ct::worker
