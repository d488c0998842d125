// Waiting for a stream's chunks, and placing them on the host's clock.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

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
  // Of a chunk's time, before and after its kernel.
  struct Shares {
    float inbound = 0;
    float outbound = 0;
  };

  struct Interval {
    Nanos begin;
    Nanos end;
    std::optional<Shares> transfers;  // if its kernel was marked
  };

  Timeline(const Driver& driver, StreamHandle stream) : driver_(&driver), stream_(stream) {}

  // Once, before the first chunk.
  Result<void> create_events();

  // These enclose a chunk's work. It is outstanding once `close` succeeds.
  Result<void> open();
  Result<void> close();

  // These may enclose the open chunk's kernel, at the cost of two more events.
  Result<void> mark_kernel_begin();
  Result<void> mark_kernel_end();

  // Waits for the oldest outstanding chunk, which even on error is outstanding no longer.
  Result<Interval> wait();

  std::uint64_t closed() const { return closed_; }
  std::uint64_t finished() const { return finished_; }

 private:
  struct Marks {
    Owned<EventHandle> begin;
    Owned<EventHandle> end;
    Owned<EventHandle> kernel_begin;
    Owned<EventHandle> kernel_end;
    Nanos opened{};
    bool kernel_is_marked = false;
    bool behind_another = false;
  };

  Marks& marks_of(std::uint64_t chunk) { return marks_[chunk % marks_.size()]; }
  Code await(EventHandle event, bool last) const;
  Result<Nanos> between(const Owned<EventHandle>& from, const Owned<EventHandle>& to) const;
  std::optional<Shares> transfers_of(const Marks& marks, Nanos duration) const;

  const Driver* driver_;
  StreamHandle stream_;
  std::array<Marks, kDepth + 1> marks_;  // one more, for the end of the chunk before the oldest
  std::uint64_t closed_ = 0;
  std::uint64_t finished_ = 0;
  Nanos previous_end_{};
};

}  // namespace ct::cuda
