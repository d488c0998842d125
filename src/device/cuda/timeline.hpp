// Waiting for a stream's chunks, and placing them on the host's clock.
#pragma once

#include <array>
#include <cstdint>

#include "core/ids.hpp"
#include "device/cuda/card.hpp"

namespace ct::cuda {

// One chunk runs while the next waits behind it, which hides the host's time to wake and launch.
// More would only delay handing the slot to another job.
inline constexpr std::uint32_t kDepth = 2;

// The card times each chunk with events, so a host thread that wakes late distorts nothing.
// The stream's context must be current in every call.
class Timeline {
 public:
  struct Interval {
    Nanos begin;
    Nanos end;
  };

  Timeline(const Driver& driver, StreamHandle stream) : driver_(&driver), stream_(stream) {}

  // Once, before the first chunk.
  Result<void> create_events();

  // These enclose a chunk's work. It is outstanding once `close` succeeds.
  Result<void> open();
  Result<void> close();

  // Waits for the oldest outstanding chunk, which even on error is outstanding no longer.
  Result<Interval> wait();

  std::uint64_t closed() const { return closed_; }
  std::uint64_t finished() const { return finished_; }

 private:
  struct Marks {
    Owned<EventHandle> begin;
    Owned<EventHandle> end;
    Nanos opened{};
    bool behind_another = false;
  };

  Marks& marks_of(std::uint64_t chunk) { return marks_[chunk % marks_.size()]; }
  Code await(EventHandle event, bool last) const;
  Result<Nanos> between(const Owned<EventHandle>& from, const Owned<EventHandle>& to) const;

  const Driver* driver_;
  StreamHandle stream_;
  std::array<Marks, kDepth + 1> marks_;  // one more, for the end of the chunk before the oldest
  std::uint64_t closed_ = 0;
  std::uint64_t finished_ = 0;
  Nanos previous_end_{};
};

}  // namespace ct::cuda
