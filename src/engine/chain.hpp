// A doubly linked list threaded through its items, so that joining and leaving allocate nothing.
#pragma once

namespace ct {

template <typename T>
struct Link {
  T* previous = nullptr;
  T* next = nullptr;
  bool linked = false;
};

// Owns nothing: an item must be removed before it is destroyed.
template <typename T, Link<T> T::*kLink>
class Chain {
 public:
  T* front() const { return front_; }
  static T* next(const T& item) { return (item.*kLink).next; }
  static bool contains(const T& item) { return (item.*kLink).linked; }

  // An item that is in the chain already moves to its back.
  void push_back(T& item) {
    remove(item);
    item.*kLink = {back_, nullptr, true};
    (back_ ? (back_->*kLink).next : front_) = &item;
    back_ = &item;
  }

  // Does nothing if the item is not in the chain.
  void remove(T& item) {
    Link<T>& link = item.*kLink;
    if (!link.linked) return;
    (link.previous ? (link.previous->*kLink).next : front_) = link.next;
    (link.next ? (link.next->*kLink).previous : back_) = link.previous;
    link = {};
  }

 private:
  T* front_ = nullptr;
  T* back_ = nullptr;
};

}  // namespace ct
