// The latest stints and their authors, in a fixed amount of memory.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "trace/ring.hpp"
#include "trace/stint.hpp"

namespace ct::trace {

// Authors have a ring of their own. When one leaves it, so do all stints up to its last.
class StintLog {
 public:
  static constexpr std::size_t kMaxNameBytes = 64;  // the rest is cut off

  explicit StintLog(std::size_t bytes);
  void resize(std::size_t bytes);

  // `key` spares hashing the names: any number that is usually the same for one author, and differs
  // between authors.
  void add(const Stint& stint, const Author& author, std::uint64_t key);
  void add(const Stint& stint, const Author& author);

  const Ring<Stint>& stints() const { return stints_; }

  // The views last until the next change.
  Author author_of(const Stint& stint) const;

  // No stint that has left the log ended later.
  Nanos lost_until() const;

 private:
  struct Name {
    std::string_view view() const { return {letters.data(), size}; }

    std::array<char, kMaxNameBytes> letters;
    std::size_t size;
  };

  struct Entry {
    Owner owner{};
    std::uint64_t last_stint = 0;
    Name tenant{};
    Name name{};
  };

  std::uint64_t find_or_enter(const Author& author, std::uint64_t key);
  void make_room_for_authors(std::size_t staying);

  Ring<Stint> stints_;
  Ring<Entry> authors_;
  std::vector<std::uint64_t> by_key_;  // numbers in `authors_`, plus one; a cache
  Nanos horizon_{};
};

}  // namespace ct::trace
