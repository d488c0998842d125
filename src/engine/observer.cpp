#include "engine/observer.hpp"

#include <algorithm>
#include <utility>

#include "core/rng.hpp"
#include "sched/policy.hpp"

namespace ct {
namespace {

constexpr std::size_t kHistory = 512;
constexpr std::uint64_t kPeriodsPerChunk = 32;  // looked at, at most
constexpr std::size_t kMaxTallies = 64;         // further mixes go unobserved until the next flush
constexpr Nanos kFlushInterval = std::chrono::milliseconds(4);

// Warming up is a small part of a chunk this long, and the next may be far off.
constexpr Nanos kLongChunk = std::chrono::milliseconds(20);

// A mix is real only some time after its grants, when the new leases have started work.
constexpr Nanos kSettling = std::chrono::milliseconds(1);
constexpr double kCleanShare = 0.8;
constexpr Nanos kCleanLasts = std::chrono::milliseconds(50);

}  // namespace

Observer::Observer(DeviceIndex device, std::uint32_t slots)
    : device_(device), slots_(slots), history_(kHistory) {
  history_.front().began = Nanos::min();
}

void Observer::lease_began(Nanos now, SlotIndex slot, WorkKey work, Nanos load) {
  admit_loaded(now, slot);
  slots_[slot] = {.work = work, .ready = now + load};
  if (load > kSettling) {
    loading_.push_back(slot);
  } else {
    change_mix(now, work, true);
  }
}

void Observer::admit_loaded(Nanos now, SlotIndex reporting) {
  std::erase_if(loading_, [&](SlotIndex slot) {
    const Slot& state = slots_[slot];
    if (slot != reporting && state.ready > now) return false;
    change_mix(std::min(state.ready, now), state.work, true);
    return true;
  });
}

void Observer::chunk_done(SlotIndex slot, std::uint64_t groups, Nanos begin, Nanos end) {
  if (!loading_.empty()) admit_loaded(end, slot);
  Slot& state = slots_[slot];
  if (state.work == kStreamWork || groups == 0 || end <= begin) return;
  const Chunk chunk{groups, begin, end};
  if (state.warm || end - begin >= kLongChunk) {
    state.cold_chunk.reset();
    tally(state.work, chunk);
  } else {
    state.cold_chunk = chunk;
  }
  state.warm = true;
}

void Observer::lease_ended(Nanos now, SlotIndex slot) {
  admit_loaded(now, slot);
  const Slot& state = slots_[slot];
  if (state.cold_chunk) tally(state.work, *state.cold_chunk);
  change_mix(now, state.work, false);
}

void Observer::change_mix(Nanos now, WorkKey work, bool grows) {
  if (const Period& last = period(newest_); now > last.began) {
    Period& next = history_[++newest_ % kHistory];
    next = last;
    next.began = now;
  }
  Period& current = history_[newest_ % kHistory];
  auto entry = std::ranges::lower_bound(current.mix, work, {}, &MixEntry::work);
  const std::uint64_t term = Rng(raw(work)).next();
  if (grows) {
    if (entry == current.mix.end() || entry->work != work) {
      entry = current.mix.insert(entry, {work, 0});
    }
    ++entry->slots;
    current.hash += term;
  } else {
    if (--entry->slots == 0) current.mix.erase(entry);
    current.hash -= term;
  }
}

// The mix that held for most of the chunk. One mix may have held several times, as when a neighbour
// runs many small jobs.
Observer::Attribution Observer::attribute(const Chunk& chunk) const {
  const std::uint64_t oldest = newest_ - std::min<std::uint64_t>(newest_, kHistory - 1);
  const Nanos lead_in = chunk.begin - kSettling;
  if (period(newest_).began <= lead_in) return {&period(newest_), true};
  if (period(oldest).began >= chunk.end) return {&period(oldest), false};

  std::uint64_t last = oldest;  // the latest period to begin before the chunk ended
  for (std::uint64_t beyond = newest_ + 1; beyond - last > 1;) {
    const std::uint64_t middle = last + (beyond - last) / 2;
    (period(middle).began < chunk.end ? last : beyond) = middle;
  }
  const auto each_overlap = [&](Nanos from, auto visit) {
    Nanos end = chunk.end;
    for (std::uint64_t n = 0; n < kPeriodsPerChunk && n <= last - oldest && end > from; ++n) {
      const Nanos begin = std::max(period(last - n).began, from);
      visit(period(last - n), end - begin);
      end = begin;
    }
  };

  // A weighted majority vote, which needs no table of the mixes met.
  const Period* leader = &period(last);
  Nanos lead{};
  each_overlap(chunk.begin, [&](const Period& met, Nanos overlap) {
    lead += met.hash == leader->hash ? overlap : -overlap;
    if (lead < Nanos::zero()) {
      leader = &met;
      lead = -lead;
    }
  });
  Nanos share{};
  each_overlap(lead_in, [&](const Period& met, Nanos overlap) {
    if (met.hash == leader->hash) share += overlap;
  });
  return {leader, to_millis(share) >= kCleanShare * to_millis(chunk.end - lead_in)};
}

Observer::Familiar& Observer::familiar(WorkKey work) {
  return familiar_[scramble(raw(work)) % familiar_.size()];
}

void Observer::tally(WorkKey work, const Chunk& chunk) {
  const Attribution found = attribute(chunk);
  auto entry = std::ranges::find_if(tallies_, [&](const Tally& other) {
    return other.work == work && other.hash == found.period->hash && other.clean == found.clean;
  });
  if (entry == tallies_.end()) {
    if (tallies_.size() == kMaxTallies) return;
    entry = tallies_.insert(entry, {work, found.period->hash, found.clean, found.period->mix});
    // The work is missing if the chunk is older than the history, or its times are off.
    const auto own = std::ranges::lower_bound(entry->mix, work, {}, &MixEntry::work);
    if (own == entry->mix.end() || own->work != work) entry->mix.insert(own, {work, 1});
    Familiar& seen = familiar(work);
    if (seen.work != work) {
      seen = {.work = work};
      next_flush_ = Nanos::min();
    }
    if (found.clean) seen.clean_until = std::max(seen.clean_until, chunk.end + kCleanLasts);
  }
  entry->groups += static_cast<double>(chunk.groups);
  entry->busy += chunk.end - chunk.begin;
}

Nanos Observer::due() const { return tallies_.empty() ? kNever : next_flush_; }

void Observer::flush(Nanos now, std::vector<Action>& actions) {
  if (now < due()) return;
  for (Tally& entry : tallies_) {
    const Familiar& seen = familiar(entry.work);
    // Chunks that straddled mixes are better than nothing, but no better than that.
    if (!entry.clean && seen.work == entry.work && now < seen.clean_until) continue;
    const double busy_ms = to_millis(entry.busy);
    actions.emplace_back(action::Observe{
        device_, {entry.work, std::move(entry.mix), busy_ms / entry.groups, busy_ms}});
  }
  tallies_.clear();
  next_flush_ = now + kFlushInterval;
}

}  // namespace ct
