#include "device/cuda/timeline.hpp"

#include <algorithm>

#include "os/clock.hpp"

namespace ct::cuda {
namespace {

// About what it costs to sleep and be woken by the card's interrupt.
constexpr Nanos kSpin = std::chrono::microseconds(60);

}  // namespace

Result<void> Timeline::create_events() {
  const Driver& driver = *driver_;
  const auto create_event = [&](unsigned flags) -> Result<Owned<EventHandle>> {
    EventHandle event = nullptr;
    CT_TRY(driver.check(driver.event_create(&event, flags), "create an event"));
    return Owned<EventHandle>(event, {driver.event_destroy});
  };
  for (Marks& marks : marks_) {
    CT_ASSIGN(marks.begin, create_event(0));
    CT_ASSIGN(marks.end, create_event(kEventBlockingSync));
    CT_ASSIGN(marks.kernel_begin, create_event(0));
    CT_ASSIGN(marks.kernel_end, create_event(0));
  }
  return {};
}

Result<void> Timeline::open() {
  CT_ASSERT(closed_ - finished_ < kDepth);
  Marks& marks = marks_of(closed_);
  marks.opened = os::now();
  marks.kernel_is_marked = false;
  marks.behind_another = closed_ != finished_;
  return driver_->check(driver_->event_record(marks.begin.get(), stream_), "start a chunk");
}

Result<void> Timeline::close() {
  CT_TRY(
      driver_->check(driver_->event_record(marks_of(closed_).end.get(), stream_), "start a chunk"));
  ++closed_;
  return {};
}

Result<void> Timeline::mark_kernel_begin() {
  const Marks& marks = marks_of(closed_);
  return driver_->check(driver_->event_record(marks.kernel_begin.get(), stream_), "start a chunk");
}

Result<void> Timeline::mark_kernel_end() {
  Marks& marks = marks_of(closed_);
  marks.kernel_is_marked = true;
  return driver_->check(driver_->event_record(marks.kernel_end.get(), stream_), "start a chunk");
}

// With a chunk queued behind this one, the card loses nothing while we wake.
Code Timeline::await(EventHandle event, bool last) const {
  for (const Nanos deadline = os::now() + kSpin; last && os::now() < deadline;) {
    if (const Code code = driver_->event_query(event); code != kNotReady) return code;
  }
  return driver_->event_wait(event);
}

Result<Nanos> Timeline::between(const Owned<EventHandle>& from,
                                const Owned<EventHandle>& to) const {
  float ms = 0;
  CT_TRY(driver_->check(driver_->event_elapsed_ms(&ms, from.get(), to.get()), "time a chunk"));
  return Nanos(static_cast<std::int64_t>(std::max(static_cast<double>(ms), 0.0) * 1e6));
}

// They are only shown, so a chunk does not fail for want of them.
std::optional<Timeline::Shares> Timeline::transfers_of(const Marks& marks, Nanos duration) const {
  if (!marks.kernel_is_marked || duration == Nanos{}) return std::nullopt;
  const auto share = [&](const Result<Nanos>& part) {
    return static_cast<float>(to_seconds(part.value_or(Nanos{})) / to_seconds(duration));
  };
  return Shares{share(between(marks.begin, marks.kernel_begin)),
                share(between(marks.kernel_end, marks.end))};
}

Result<Timeline::Interval> Timeline::wait() {
  CT_ASSERT(finished_ < closed_);
  const std::uint64_t chunk = finished_++;
  const Marks& marks = marks_of(chunk);
  // If waiting fails in any way, nobody can tell when the card stops touching the buffers.
  CT_TRY(driver_->check(await(marks.end.get(), finished_ == closed_), "wait for the GPU",
                        COTENANT_DEVICE_LOST));
  const Nanos now = os::now();
  CT_ASSIGN(const Nanos duration, between(marks.begin, marks.end));
  Nanos gap{};
  if (marks.behind_another) {
    CT_ASSIGN(gap, between(marks_of(chunk - 1).end, marks.begin));
  }

  // The card's clock gives only differences. A chunk began no sooner than it was queued and ended
  // no later than now, and these bounds also keep the two clocks from drifting apart.
  const Nanos earliest = std::max(marks.opened, previous_end_);
  const Nanos end = std::min(std::max(marks.opened, previous_end_ + gap) + duration, now);
  previous_end_ = end;
  return Interval{std::max(end - duration, earliest), end, transfers_of(marks, duration)};
}

}  // namespace ct::cuda
