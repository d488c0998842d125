// The latest items of an endless sequence, each under its number in that sequence.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

namespace ct::trace {

// Its memory is allocated at once, but touched only as it fills.
template <typename Item>
class Ring {
 public:
  explicit Ring(std::size_t capacity) : capacity_(capacity) { items_.reserve(capacity); }

  std::size_t capacity() const { return capacity_; }
  std::uint64_t first() const { return first_; }
  std::uint64_t next() const { return next_; }
  std::size_t size() const { return next_ - first_; }

  // From `first` until before `next`.
  Item& operator[](std::uint64_t number) { return items_[place_of(number)]; }
  const Item& operator[](std::uint64_t number) const { return items_[place_of(number)]; }

  // When it is full, the oldest goes.
  Item& push(const Item& item) {
    if (size() == capacity_) ++first_;
    ++next_;
    if (head_ == capacity_) head_ = 0;
    if (head_++ == items_.size()) return items_.emplace_back(item);
    return items_[head_ - 1] = item;
  }

  void drop_before(std::uint64_t number) { first_ = std::max(first_, number); }

  // The latest stay, and keep their numbers.
  void resize(std::size_t capacity) {
    if (capacity == capacity_) return;
    Ring resized(capacity);
    resized.first_ = resized.next_ = next_ - std::min(size(), capacity);
    while (resized.next_ < next_) resized.push((*this)[resized.next_]);
    *this = std::move(resized);
  }

 private:
  std::size_t place_of(std::uint64_t number) const {
    const std::size_t age = next_ - number;
    return age <= head_ ? head_ - age : head_ + capacity_ - age;
  }

  std::size_t capacity_;
  std::vector<Item> items_;
  std::size_t head_ = 0;  // just after the latest
  std::uint64_t first_ = 0;
  std::uint64_t next_ = 0;
};

}  // namespace ct::trace
