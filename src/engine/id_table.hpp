// Records found by their `id`. They never move, and their memory is used again.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include "core/ids.hpp"

namespace ct {

template <typename T>
class IdTable {
  static_assert(std::is_trivially_destructible_v<T>);

 public:
  using Id = decltype(T::id);

  std::size_t size() const { return size_; }
  std::size_t capacity() const { return blocks_.size() * kBlockCells; }

  T* find(Id id) const {
    Cell* cell = buckets_[bucket_of(id)];
    while (cell && cell->record.id != id) cell = cell->next;
    return cell ? &cell->record : nullptr;
  }

  // The new record's id must not be in use.
  template <typename... Args>
  T& emplace(const Args&... args) {
    if (size_ == capacity()) grow();
    // With none spare, every cell that was ever used holds a record.
    Cell& cell =
        spare_ ? *std::exchange(spare_, spare_->next) : (*blocks_.back())[size_ % kBlockCells];
    std::construct_at(&cell.record, args...);
    file(cell);
    ++size_;
    return cell.record;
  }

  // The memory that a burst took goes back with the last record.
  void erase(const T& record) {
    Cell** link = &buckets_[bucket_of(record.id)];
    while (&(*link)->record != &record) link = &(*link)->next;
    Cell& cell = *std::exchange(*link, (*link)->next);
    cell.next = std::exchange(spare_, &cell);
    if (--size_ == 0 && blocks_.size() > kBlocksKept) *this = {};
  }

 private:
  static constexpr unsigned kFirstBits = 8;
  static constexpr std::size_t kBlockCells = std::size_t{1} << kFirstBits;
  static constexpr std::size_t kBlocksKept = 16;

  struct Cell {
    Cell() {}    // NOLINT(modernize-use-equals-default): leaves the record unmade
    Cell* next;  // in its bucket, or among the spare
    union {
      T record;
    };
  };

  // Ids are mostly consecutive, and then so are their buckets, which suits the processor's cache.
  std::size_t bucket_of(Id id) const {
    const std::uint64_t offset = (raw(id) >> bits_) * 0x9e3779b97f4a7c15ULL >> 32U;
    return (raw(id) + offset) & ((std::size_t{1} << bits_) - 1);
  }

  void file(Cell& cell) { cell.next = std::exchange(buckets_[bucket_of(cell.record.id)], &cell); }

  // No cell is spare, so every one holds a record.
  [[gnu::noinline]] void grow() {
    if (capacity() == buckets_.size()) {
      bits_ += 2;
      buckets_.assign(std::size_t{1} << bits_, nullptr);
      for (const auto& block : blocks_) {
        for (Cell& cell : *block) file(cell);
      }
    }
    blocks_.push_back(std::make_unique_for_overwrite<Block>());
  }

  using Block = std::array<Cell, kBlockCells>;

  unsigned bits_ = kFirstBits;
  std::vector<Cell*> buckets_ = std::vector<Cell*>(kBlockCells);
  std::vector<std::unique_ptr<Block>> blocks_;
  Cell* spare_ = nullptr;  // whose records have been erased
  std::size_t size_ = 0;
};

}  // namespace ct
