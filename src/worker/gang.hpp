// How the slots of a redundant job work together. Each has an order of its own. The first leads: it
// claims the chunks, cues the others, and settles the results. All report each chunk, and leave
// together.
#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <variant>

#include "wire/worker_area.hpp"
#include "worker/replica.hpp"

namespace ct::worker {

template <typename Letter>
class Mailbox {
 public:
  void put(Letter letter) {
    const std::lock_guard lock(mutex_);
    letters_.push_back(std::move(letter));
    arrived_.notify_one();
  }

  // Blocks, and meanwhile shows the daemon that `reader` is not the slot which hangs.
  Letter take(wire::SlotArea& reader) {
    std::unique_lock lock(mutex_);
    reader.waits_for_gang.store(1);
    arrived_.wait(lock, [&] { return !letters_.empty(); });
    reader.waits_for_gang.store(0);
    Letter letter = std::move(letters_.front());
    letters_.pop_front();
    return letter;
  }

 private:
  std::mutex mutex_;
  std::condition_variable arrived_;
  std::deque<Letter> letters_;
};

// Where a leader meets one slot. Its mailboxes are empty between leases.
struct Seat {
  using Ending = Result<wire::ReportKind>;
  // A chunk to run, one to report, or the end of the lease.
  using Cue = std::variant<GroupRange, Completion, Ending>;

  Mailbox<Result<ChunkLimits>> readiness;  // once, and first
  Mailbox<Cue> cues;
  Mailbox<Result<Completion>> results;
  Replica replica;  // the leader reads it between a result and its next cue
};

// The leader's slot and its followers', as one.
class GangSlot final : public Slot {
 public:
  // `seats` has one for each slot of the device, and `members` begins with the leader.
  GangSlot(Device& device, std::span<Seat> seats, std::span<const SlotIndex> members,
           wire::SlotArea& shared)
      : device_(device), seats_(seats), members_(members), shared_(shared) {}

  // Waits for every follower. False if one cannot work, which it reports itself.
  Result<bool> gather();

  // Call it before `bind`. `hosts` is as in Replica::bind.
  void lead_with(Slot& slot, std::span<std::byte* const> hosts) {
    slot_ = &slot;
    hosts_ = hosts;
  }

  Result<ChunkLimits> bind(const Work& work) override;
  Result<void> start(GroupRange groups) override;
  Result<Completion> reap() override;

  // The followers are owed this, whatever has happened since `gather`.
  void disband(const Seat::Ending& ending);

 private:
  Result<Completion> run_and_vote(GroupRange groups);
  void cue_followers(const Seat::Cue& cue);

  Device& device_;
  std::span<Seat> seats_;
  std::span<const SlotIndex> members_;
  wire::SlotArea& shared_;
  Slot* slot_ = nullptr;
  std::span<std::byte* const> hosts_;
  Work work_{};
  std::uint64_t max_groups_ = kMaxGroups;  // that every follower can take
  GroupRange started_;
};

}  // namespace ct::worker
