// A kernel's parameter list, such as "const f32 a, in f32 x[n<=4096], out f32 y[n]".
#pragma once

#include <cotenant/kernel.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/result.hpp"

namespace ct {

inline constexpr std::size_t kMaxArgs = COTENANT_MAX_ARGS;

enum class ElementType : std::uint8_t { i8, u8, i16, u16, i32, u32, i64, u64, f32, f64 };

std::string_view name_of(ElementType type);

constexpr std::uint64_t size_of(ElementType type) {
  constexpr std::uint8_t sizes[] = {1, 1, 2, 2, 4, 4, 8, 8, 4, 8};
  return sizes[static_cast<std::size_t>(type)];
}

enum class Access : std::uint8_t {
  // Each group has a slice of its own.
  in,
  out,
  inout,
  // All groups read all of it.
  constant,
  // The runtime's memory, one for each slot, zeroed once and kept between groups and jobs.
  scratch,
  // Scratch with a pinned twin on the host, copied from it before, or to it after, every group.
  // They let a probe load the bus. Where the device works on host memory they are plain scratch.
  scratch_up,
  scratch_down,
};

std::string_view name_of(Access access);

constexpr bool is_sliced(Access access) { return access <= Access::inout; }
constexpr bool is_written(Access access) {
  return access == Access::out || access == Access::inout;
}

struct Parameter {
  Access access = Access::in;
  ElementType type = ElementType::u8;
  std::string name;

  // The first dimension may be left to the caller: `[n]`, `[n<=4096]` or `[]`. Parameters with one
  // `extent` agree on it. It indexes Signature::extents; -1 if every dimension is fixed.
  int extent = -1;
  std::vector<std::uint64_t> dimensions;  // the fixed ones
  std::uint64_t row_elements = 1;         // their product

  std::uint64_t row_bytes() const { return row_elements * size_of(type); }
  bool operator==(const Parameter&) const = default;
};

struct Extent {
  std::string name;  // empty for `[]`
  // Not 0: the rows are dealt out to as many groups as it takes, this many each, the last one
  // short.
  std::uint64_t capacity = 0;

  bool operator==(const Extent&) const = default;
};

struct Signature {
  std::vector<Parameter> parameters;  // what a caller passes
  std::vector<Extent> extents;

  bool has(Access access) const;
  bool operator==(const Signature&) const = default;
};

// Scratch parameters follow the caller's, and belong to one variant.
struct ParameterList {
  Signature signature;
  std::vector<Parameter> scratch;
};

Result<ParameterList> parse_parameters(std::string_view text);

// Text that parses back to the same.
std::string to_string(const Signature& signature);
std::string to_string(const Signature& signature, const Parameter& parameter);

}  // namespace ct
