// A bounded queue in shared memory, for one writer and one reader that need not trust each other.
// Each keeps its own position privately and copies entries, so a peer that scribbles on the ring
// can supply wrong entries, but cannot cause a stray access or change one after it was checked.
#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "wire/bell.hpp"

namespace ct::wire {

template <typename Entry, std::uint32_t capacity>
class Ring {
  static_assert(std::has_single_bit(capacity) && std::is_trivially_copyable_v<Entry>);

 public:
  static constexpr std::uint32_t kCapacity = capacity;

  class Writer {
   public:
    explicit Writer(Ring& ring) : ring_(&ring) {}

    std::uint32_t used() const { return written_ - ring_->read_.load(); }
    bool full() const { return used() >= capacity; }

    // False if the ring is full.
    [[nodiscard]] bool push(const Entry& entry) {
      if (full()) return false;
      std::memcpy(&ring_->entries_[written_ % capacity], &entry, sizeof entry);
      ring_->written_.store(++written_);
      return true;
    }

   private:
    Ring* ring_;
    std::uint32_t written_ = 0;
  };

  class Reader {
   public:
    explicit Reader(Ring& ring) : ring_(&ring) {}

    // False if the ring is empty, or the writer's position is impossible.
    [[nodiscard]] bool pop(Entry& entry) {
      const std::uint32_t waiting = ring_->written_.load() - read_;
      if (waiting == 0 || waiting > capacity) return false;
      std::memcpy(&entry, &ring_->entries_[read_ % capacity], sizeof entry);
      ring_->read_.store(++read_);
      return true;
    }

    // Whether the writer's position is impossible.
    bool is_broken() const { return ring_->written_.load() - read_ > capacity; }

   private:
    Ring* ring_;
    std::uint32_t read_ = 0;
  };

  // A hint that any thread may take without a lock.
  bool looks_empty() const { return written_.load() == read_.load(); }

 private:
  alignas(kCacheLine) std::atomic<std::uint32_t> written_;
  alignas(kCacheLine) std::atomic<std::uint32_t> read_;
  alignas(kCacheLine) std::array<Entry, capacity> entries_;
};

}  // namespace ct::wire
