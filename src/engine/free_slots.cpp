#include "engine/free_slots.hpp"

#include <algorithm>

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

std::span<const FreeSlots::Taken> FreeSlots::take(std::uint32_t count, WorkKey work,
                                                  std::span<const WorkKey> rivals,
                                                  std::optional<SlotIndex> avoid) {
  const bool avoids = avoid && *avoid < loaded_.size() && free_.contains(*avoid);
  if (avoids) free_.erase(*avoid);

  Taken* next = taken_.data();
  const Taken* const end = next + count;
  const auto take_slot = [&](SlotIndex index) {
    *next++ = {index, loaded_[index] != work || !used_.contains(index)};
    loaded_[index] = work;
  };
  // Returns whether that made enough.
  const auto take_those = [&](auto suitable) {
    for (std::size_t word = free_.words(); word-- > 0 && next != end;) {
      const Word found = suitable(word, free_.word(word));
      Word left = found;
      while (left != 0 && next != end) {
        const auto place = static_cast<SlotIndex>(std::bit_width(left) - 1);
        left ^= Word{1} << place;
        take_slot(static_cast<SlotIndex>(word * IndexSet::kWordBits + place));
      }
      free_.word(word) &= ~(found ^ left);
      used_.word(word) |= found ^ left;
    }
    return next == end;
  };
  const auto loaded = [&](std::size_t word, Word free) { return holding(work, word, free); };
  const auto blank = [&](std::size_t word, Word free) { return free & ~used_.word(word); };
  const auto unwanted = [&](std::size_t word, Word free) {
    for (const WorkKey rival : rivals) free &= ~holding(rival, word, free);
    return free;
  };
  const auto any = [](std::size_t /*word*/, Word free) { return free; };

  const bool enough = size_ == 1 ? take_those(any)
                                 : take_those(loaded) || take_those(blank) ||
                                       take_those(unwanted) || take_those(any);
  if (avoids) free_.insert(*avoid);
  if (!enough) take_those(any);
  size_ -= count;
  return {taken_.data(), count};
}

void FreeSlots::list_loaded(Mix& loaded) const {
  loaded.clear();
  free_.for_each([&](SlotIndex index) {
    if (!used_.contains(index)) return;
    auto entry = std::ranges::find(loaded, loaded_[index], &MixEntry::work);
    if (entry == loaded.end()) entry = loaded.insert(entry, {loaded_[index], 0});
    ++entry->slots;
  });
}

}  // namespace ct
