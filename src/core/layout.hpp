// How a job's arguments divide into groups.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "core/result.hpp"
#include "core/signature.hpp"

namespace ct {

inline constexpr std::uint64_t kMaxGroups = std::uint64_t{1} << 40U;

// Stands for the size of an output that lay_out should work out.
inline constexpr std::uint64_t kUnknownBytes = ~std::uint64_t{0};

// No initialisers: a Layout is made for every call, and few of its entries are used.
struct ArgLayout {
  std::uint64_t bytes;       // of the whole argument
  std::uint64_t stride;      // bytes from one group's slice to the next; 0 for a constant
  std::uint64_t count;       // elements in a slice
  std::uint64_t last_count;  // elements in the last group's slice
};

// Where a job is one piece of a farm's work: the groups of the whole that lie outside it. Only the
// numbers that a kernel sees depend on them.
struct GroupsAround {
  std::uint64_t before;
  std::uint64_t after;
};

struct Layout {
  std::uint64_t groups;
  std::array<ArgLayout, kMaxArgs> args;  // only as many as the signature has are set
  GroupsAround around;

  std::uint64_t whole_groups() const { return around.before + groups + around.after; }
};

Result<void> check_argument_count(const Signature& signature, std::size_t count);

// Checks the arguments' number and sizes against the signature, and fills `layout`. With `groups`
// 0, takes the number of groups from the sizes, or 1 if they leave it open. Empty arguments make a
// job of no groups. Allocates only to report an error.
Result<void> lay_out(const Signature& signature, std::span<const std::uint64_t> bytes,
                     std::uint64_t groups, Layout& layout);

}  // namespace ct
