// The parts that every shared-memory description of a job or of its end is made of.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>

#include "core/ids.hpp"
#include "core/layout.hpp"
#include "core/text.hpp"

namespace ct::wire {

struct ArgRef {
  ArenaId arena;
  std::uint64_t offset;
  std::uint64_t bytes;
};

struct Invocation {
  KernelId kernel;
  std::uint64_t groups;
  std::uint64_t arg_count;
  GroupsAround around;
  std::array<ArgRef, kMaxArgs> arg_storage;

  std::span<const ArgRef> args() const {
    return {arg_storage.data(), std::min<std::size_t>(arg_count, kMaxArgs)};
  }

  // Leaves the unused arguments alone, and so their cache lines where they are.
  void copy_from(const Invocation& other) {
    kernel = other.kernel;
    groups = other.groups;
    arg_count = other.arg_count;
    around = other.around;
    for (std::size_t i = 0; i < args().size(); ++i) arg_storage[i] = other.arg_storage[i];
  }
};

// An error's message, cut to fit.
class ShortText {
 public:
  void set(std::string_view text) {
    const std::size_t length = text.copy(bytes_.data(), bytes_.size() - 1);
    bytes_[length] = '\0';
  }
  std::string get() const {
    return printable({bytes_.data(), ::strnlen(bytes_.data(), bytes_.size())}, bytes_.size());
  }

 private:
  std::array<char, 400> bytes_;
};

// The status of a failure that a peer reported as `number`.
constexpr cotenant_status failure_status(std::uint32_t number) {
  const bool known = number > COTENANT_OK && number <= COTENANT_MISMATCH;
  return known && number != COTENANT_TIMEOUT ? static_cast<cotenant_status>(number)
                                             : COTENANT_SYSTEM;
}

// `deadline` counts from submission, and is 0 if there is none.
Result<void> check_deadline(Nanos deadline);

// 0 counts as 1.
Result<void> check_redundancy(std::uint32_t redundancy);

// Checks an invocation against its kernel, and that each argument lies within its arena.
// `arena_bytes` has each argument's arena's size.
Result<void> check_invocation(const Invocation& invocation, const Signature& signature,
                              std::span<const std::uint64_t> arena_bytes, Layout& layout);

}  // namespace ct::wire
