// A device's free slots, the work that each slot last ran, and which of them a job should get.
#pragma once

#include <span>
#include <vector>

#include "core/predictor.hpp"
#include "engine/index_set.hpp"

namespace ct {

class FreeSlots {
 public:
  struct Taken {
    SlotIndex index = 0;
    bool loads = false;  // it last ran other work, or none
  };

  // All start free and blank.
  explicit FreeSlots(std::uint32_t slots);

  std::uint32_t size() const { return size_; }
  bool empty() const { return size_ == 0; }

  void put_back(SlotIndex index) {
    free_.insert(index);
    ++size_;
  }

  // The slot must be free.
  void withdraw(SlotIndex index) {
    free_.erase(index);
    --size_;
  }

  // Takes from 1 to size() slots for `work`: those that hold it already, then blank ones, then
  // those that hold none of `rivals`, then the others, and `avoid`, if there is such a slot, last.
  // Among equals, the highest comes first. The answer is valid until the next call.
  std::span<const Taken> take(std::uint32_t count, WorkKey work, std::span<const WorkKey> rivals,
                              SlotIndex avoid);

  // As DeviceView::loaded.
  void list_loaded(Mix& loaded) const;

 private:
  using Word = IndexSet::Word;

  Word holding(WorkKey work, std::size_t word, Word among) const;
  Taken take_one(SlotIndex index, WorkKey work);
  template <typename Suitable>
  std::span<Taken> fill(std::span<Taken> room, WorkKey work, bool loads, Suitable suitable);

  IndexSet free_;
  IndexSet used_;                // the slots that are not blank
  std::vector<WorkKey> loaded_;  // of those
  std::uint32_t size_;
  std::vector<Taken> taken_;
};

}  // namespace ct
