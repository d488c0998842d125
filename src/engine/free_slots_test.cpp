#include "engine/free_slots.hpp"

#include <gmock/gmock.h>

#include "core/rng.hpp"
#include "engine/job.hpp"

namespace ct {
namespace {

// The rule of `take`, written out slot by slot.
TEST(FreeSlots, TakesSlotsInTheStatedOrder) {
  for (const std::uint32_t slots : {1U, 5U, 64U, 150U}) {
    Rng rng(slots);
    FreeSlots free(slots);
    std::vector<std::optional<WorkKey>> loaded(slots);
    std::vector<bool> held(slots);
    for (int step = 0; step < 500; ++step) {
      std::vector<SlotIndex> expected;
      for (SlotIndex slot = slots; slot-- > 0;) {
        if (held[slot] && rng.below(3) == 0) {
          free.put_back(slot);
          held[slot] = false;
        }
        if (!held[slot]) expected.push_back(slot);
      }
      ASSERT_EQ(free.size(), expected.size());
      if (expected.empty()) continue;

      const WorkKey work{rng.below(4)};
      const WorkKey rival{(raw(work) + 1) % 4};
      const auto avoid = rng.below(2) == 0 ? kNoSlot : static_cast<SlotIndex>(rng.below(slots));
      std::ranges::stable_sort(expected, {}, [&](SlotIndex slot) {
        return std::tuple(slot == avoid, loaded[slot] != work, loaded[slot].has_value(),
                          loaded[slot] == rival);
      });
      expected.resize(1 + rng.below(expected.size()));
      const auto taken = free.take(expected.size(), work, {&rival, 1}, avoid);
      ASSERT_EQ(taken.size(), expected.size());
      for (std::size_t i = 0; i < taken.size(); ++i) {
        ASSERT_EQ(taken[i].index, expected[i]) << slots << " slots, step " << step;
        ASSERT_EQ(taken[i].loads, std::exchange(loaded[expected[i]], work) != work);
        held[expected[i]] = true;
      }
    }
  }
}

}  // namespace
}  // namespace ct
