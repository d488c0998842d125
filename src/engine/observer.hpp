// Turns one device's leases and chunk reports into a few trustworthy observations.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "engine/events.hpp"

namespace ct {

class Observer {
 public:
  Observer(DeviceIndex device, std::uint32_t slots);

  // The work joins the mix after `load`, or when it first reports.
  void lease_began(Nanos now, SlotIndex slot, WorkKey work, Nanos load = {});
  void chunk_done(SlotIndex slot, std::uint64_t groups, Nanos begin, Nanos end);
  void lease_ended(Nanos now, SlotIndex slot);

  // When `flush` will next have something to say; kNever if nothing is gathered.
  Nanos due() const;
  void flush(Nanos now, std::vector<Action>& actions);

 private:
  struct Chunk {
    std::uint64_t groups = 0;
    Nanos begin{};
    Nanos end{};
  };

  struct Slot {
    WorkKey work{};
    Nanos ready{};
    bool warm = false;
    std::optional<Chunk> cold_chunk;  // used only if no other follows
  };

  // A mix, which held until the next period began.
  struct Period {
    Nanos began{};
    std::uint64_t hash = 0;
    Mix mix;
  };

  struct Tally {
    WorkKey work{};
    std::uint64_t hash = 0;
    bool clean = false;  // the mix had settled, and held nearly throughout its chunks
    Mix mix;
    double groups = 0;
    Nanos busy{};
  };

  struct Familiar {
    std::optional<WorkKey> work;
    Nanos clean_until = Nanos::min();  // till then, it can do without chunks that are not clean
  };

  struct Attribution {
    const Period* period = nullptr;
    bool clean = false;
  };

  const Period& period(std::uint64_t index) const { return history_[index % history_.size()]; }
  Familiar& familiar(WorkKey work);
  void admit_loaded(Nanos now, SlotIndex reporting);
  void change_mix(Nanos now, WorkKey work, bool grows);
  Attribution attribute(const Chunk& chunk) const;
  void tally(WorkKey work, const Chunk& chunk);

  DeviceIndex device_;
  std::vector<Slot> slots_;
  std::vector<SlotIndex> loading_;  // by grant
  std::vector<Period> history_;     // a ring
  std::uint64_t newest_ = 0;
  std::vector<Tally> tallies_;
  Nanos next_flush_ = Nanos::min();
  // Work observed lately, by hash. Any other is reported at once, since the planner is blind to it.
  std::array<Familiar, 256> familiar_{};
};

}  // namespace ct
