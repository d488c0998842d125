// A doubly linked list threaded through its items, so that joining and leaving allocate nothing.
#pragma once

namespace ct {

template <typename T>
struct Link {
  T** from = nullptr;  // what points at the item; null unless it is in a chain
  T* next = nullptr;
};

// Owns nothing: an item must be removed before it is destroyed.
template <typename T, Link<T> T::*kLink>
class Chain {
 public:
  Chain() = default;
  Chain(const Chain&) = delete;
  Chain& operator=(const Chain&) = delete;

  T* front() const { return front_; }
  static T* next(const T& item) { return (item.*kLink).next; }
  static bool contains(const T& item) { return (item.*kLink).from != nullptr; }

  // An item that is in the chain already moves to its back.
  void push_back(T& item) {
    remove(item);
    item.*kLink = {end_, nullptr};
    *end_ = &item;
    end_ = &(item.*kLink).next;
  }

  // Does nothing if the item is not in the chain.
  void remove(T& item) {
    Link<T>& link = item.*kLink;
    if (!link.from) return;
    *link.from = link.next;
    (link.next ? (link.next->*kLink).from : end_) = link.from;
    link = {};
  }

 private:
  T* front_ = nullptr;
  T** end_ = &front_;
};

}  // namespace ct
