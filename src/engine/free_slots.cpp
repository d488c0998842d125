#include "engine/free_slots.hpp"

#include <utility>

#include "sched/policy.hpp"

namespace ct {

FreeSlots::FreeSlots(std::uint32_t slots)
    : free_(slots), used_(slots), loaded_(slots), size_(slots), taken_(slots) {
  for (SlotIndex index = 0; index < slots; ++index) free_.insert(index);
}

inline FreeSlots::Word FreeSlots::holding(WorkKey work, std::size_t word, Word among) const {
  Word found = 0;
  IndexSet::for_each_in(word, among & used_.word(word), [&](SlotIndex index) {
    found |= Word{loaded_[index] == work} << (index % IndexSet::kWordBits);
  });
  return found;
}

inline FreeSlots::Taken FreeSlots::take_one(SlotIndex index, WorkKey work) {
  const bool loads = std::exchange(loaded_[index], work) != work || !used_.contains(index);
  free_.erase(index);
  used_.insert(index);
  return {index, loads};
}

// Takes the slots that `suitable` picks from each word of the free ones. Returns the room left.
template <typename Suitable>
inline std::span<FreeSlots::Taken> FreeSlots::fill(std::span<Taken> room, WorkKey work, bool loads,
                                                   Suitable suitable) {
  for (std::size_t word = free_.words(); word-- > 0 && !room.empty();) {
    const Word found = suitable(word, free_.word(word));
    Word left = found;
    for (; left != 0 && !room.empty(); room = room.subspan(1)) {
      const SlotIndex index = IndexSet::highest_in(word, left);
      left ^= IndexSet::bit(index);
      room.front() = {index, loads};
      loaded_[index] = work;
    }
    free_.word(word) ^= found ^ left;
    used_.word(word) |= found ^ left;
  }
  return room;
}

std::span<const FreeSlots::Taken> FreeSlots::take(std::uint32_t count, WorkKey work,
                                                  std::span<const WorkKey> rivals,
                                                  SlotIndex avoid) {
  const std::span<Taken> taken(taken_.data(), count);
  if (std::exchange(size_, size_ - count) == 1) {
    taken.front() = take_one(free_.lowest(), work);
    return taken;
  }
  const bool avoids = avoid < loaded_.size() && free_.contains(avoid);
  if (avoids) free_.erase(avoid);

  std::span<Taken> room = fill(
      taken, work, false, [&](std::size_t word, Word free) { return holding(work, word, free); });
  room =
      fill(room, work, true, [&](std::size_t word, Word free) { return free & ~used_.word(word); });
  if (!rivals.empty()) {
    room = fill(room, work, true, [&](std::size_t word, Word free) {
      for (const WorkKey rival : rivals) free &= ~holding(rival, word, free);
      return free;
    });
  }
  room = fill(room, work, true, [](std::size_t /*word*/, Word free) { return free; });

  if (avoids) free_.insert(avoid);
  if (!room.empty()) room.front() = take_one(avoid, work);
  return taken;
}

void FreeSlots::list_loaded(Mix& loaded) const {
  loaded.clear();
  free_.for_each([&](SlotIndex index) {
    if (used_.contains(index)) add_slots(loaded, loaded_[index], 1);
  });
}

}  // namespace ct
